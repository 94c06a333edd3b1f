"""What `audit` finds in scene15, and what `label --suggest` saves.

python -m benchmarks.labels DATA flips      75 training labels flipped at random, among the first 75 suspects
python -m benchmarks.labels DATA copies     the leaks that scene15 has, and planted copies
python -m benchmarks.labels DATA suggest    accuracy from suggested photos against random ones, label for label
python -m benchmarks.labels DATA scale      time and memory of `audit`, `similar` and `--suggest` on 100,000 photos
"""

import os
import subprocess
import sys
import time

import numpy as np
from PIL import Image

from benchmarks import scene15

FLIPS = 75
DRAWS = 5
PLANTED = 30
# Scale and JPEG quality.
COPIES = {"half size": (0.5, 75), "quarter size": (0.25, 75), "enlarged": (1.5, 75), "quality 15": (1, 15)}
ROUNDS, PER_ROUND = 3, 30
MANY = 100_000


def flips(bench):
    train, test = bench.rows("train"), bench.rows("test")
    classes, found = sorted({row.label for row in train}), {"train": [], None: []}
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        truth = {train[row].path: train[row].label for row in rng.choice(len(train), FLIPS, replace=False)}
        rows = [
            row._replace(label=rng.choice([name for name in classes if name != row.label]))
            if row.path in truth
            else row
            for row in train
        ]
        with bench.dataset(rows + test):
            for split, counts in found.items():
                first = bench.project.audit(method=bench.method, split=split).suspect_labels[:FLIPS]
                counts.append(
                    [sum(s.path in truth for s in first), sum(truth.get(s.path) == s.suggested for s in first)]
                )
    for split, counts in found.items():
        caught, mended = np.transpose(counts)
        print(
            f"Auditing {split or 'train and test'}: {caught.mean() / FLIPS:.1%} of the flips are among the first "
            f"{FLIPS} suspects ({caught.tolist()}), {mended.sum() / caught.sum():.1%} of them with the right suggestion"
        )


def copies(bench):
    rows = bench.rows("train", "test")
    with bench.dataset(rows):
        audit = bench.project.audit(method=bench.method)
    findings = ("duplicates", "near_duplicates", "leaks", "near_leaks", "conflicts", "suspect_labels", "outliers")
    print("As it comes:", ", ".join(f"{len(getattr(audit, name))} {name}" for name in findings))

    test, planted = bench.rows("test"), {}
    chosen = np.random.default_rng(0).choice(len(test), (len(COPIES), PLANTED), replace=False)
    for (kind, (factor, quality)), numbers in zip(COPIES.items(), chosen, strict=True):
        for number in numbers:
            copy = test[number]._replace(path=str(bench.project.folder / f"{number}.jpg"), split="train")
            with Image.open(test[number].path) as image:
                image.resize([round(side * factor) for side in image.size]).save(copy.path, quality=quality)
            planted[copy] = kind, test[number].path
    with bench.dataset(rows + list(planted)):
        leaks = [set(each.paths) for each in bench.project.audit(method=bench.method).near_leaks]
    for kind in COPIES:
        pairs = [{copy.path, original} for copy, (own, original) in planted.items() if own == kind]
        print(f"Planted, {kind}: {sum(any(pair <= leak for leak in leaks) for pair in pairs)} of {PLANTED} found")


def suggest(bench):
    """Each draw hides the labels of a random two thirds of train, and reveals them as they are asked for."""
    project, train, accuracies = bench.project, bench.rows("train"), {"suggested": [], "random": []}
    truth = {row.path: row.label for row in train}
    for seed in range(DRAWS):
        pool = list(np.random.default_rng(seed).permutation(list(truth))[:1000])
        for way, own in accuracies.items():
            with bench.dataset(bench.rows("test")):
                name = project.datasets()[0].dataset
                (listed := project.folder / "pool.txt").write_text("\n".join(pool))
                project.add(listed, dataset=name, unlabelled=True)
                paths = []
                for done in range(0, ROUNDS * PER_ROUND, PER_ROUND):
                    if way == "random":
                        paths += pool[done : done + PER_ROUND]
                    else:
                        paths += [
                            each.path for each in project.suggest(PER_ROUND, method=None if done else bench.method)
                        ]
                    (listed := project.folder / "train.txt").write_text("\n".join(f"{p}\t{truth[p]}" for p in paths))
                    project.train(listed, dataset=name, method=bench.method)
                    own.append(project.evaluate().mean_class_accuracy)
    for way, own in accuracies.items():
        means = np.reshape(own, (DRAWS, ROUNDS)).mean(axis=0)
        print(f"{way}:", ", ".join(f"{mean:.1%} from {PER_ROUND * n} labels" for n, mean in enumerate(means, 1)))


def scale(bench):
    """Small crops stand in for photos, and `tiny` at 28 × 28 for a backbone: its vectors are as long as DINOv2's, and
    quick to make. Descriptors are cached before the clock starts. One photo in five is unlabelled."""
    project, train, rng = bench.project, bench.rows("train"), np.random.default_rng(0)
    for number, row in enumerate(train):
        with Image.open(row.path) as image:
            small = image.resize((96, 96))
        for crop in range(number, MANY, len(train)):
            left, top, side = *rng.integers(48, size=2), rng.integers(32, 48)
            folder = project.folder / ("many/" + row.label if crop // len(train) % 5 else "pool")
            folder.mkdir(parents=True, exist_ok=True)
            small.crop((left, top, left + side, top + side)).save(folder / f"{crop}.jpg")
    name = project.add(project.folder / "many").dataset
    project.add(project.folder / "pool", dataset=name, unlabelled=True)
    project.extract(method="tiny", settings={"size": 28})
    project.train(method="tiny", classifier="logistic", settings={"size": 28}, per_class=100)
    for command in (["audit"], ["similar", train[0].path], ["label", "--suggest", "50"]):
        start = time.perf_counter()
        line = [sys.executable, "-m", "scenecli", *command, "--json", "--store", project.store_path]
        child = subprocess.Popen(line, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        # A child's peak starts from its parent's size, so a small figure is only a bound.
        seconds, megabytes = time.perf_counter() - start, usage.ru_maxrss >> 10
        print(f"{command[0]} on {MANY:,} photos: {seconds:.1f} s, at most {megabytes} MB")
    project.remove(datasets=[name])


if __name__ == "__main__":
    scene15.run(__doc__, {"flips": flips, "copies": copies, "suggest": suggest, "scale": scale})
