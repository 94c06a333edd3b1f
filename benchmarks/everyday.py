"""Built-in scenes and unknown photos on places100, through the `scene` command.

python -m benchmarks.everyday DATA builtin         where the true scene ranks, and what becomes of non-scenes
python -m benchmarks.everyday DATA scores          what a threshold on the score of a label in words keeps
python -m benchmarks.everyday DATA none-of-these   a few examples, and a library that is mostly something else
python -m benchmarks.everyday DATA all-classes     how many photos a model of all 100 classes calls unknown
"""

import argparse
import shutil
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.commands import scene
from benchmarks.unrelated import unrelated_pictures
from scenecli.analysis.metrics import calibration_error
from scenecli.model.builtin import scene_groups

RENAMED = tomllib.loads(Path(__file__).with_name("places100.toml").read_text())
EXAMPLES = 5
# For each photo of the known classes, the library holds this many others.
STRANGERS = 9


@dataclass(frozen=True)
class Bench:
    options: argparse.Namespace
    scratch: Path

    def photos(self, split):
        return sorted((self.options.data.resolve() / self.options.set / split).glob("*/*.jpg"))

    def scene(self, *arguments):
        store = (self.options.store or self.scratch / "scenes.db").resolve()
        return scene(self.scratch, *arguments, "--store", store, "--json").json


def scene_of(photo):
    return RENAMED.get(photo.parent.name, photo.parent.name.replace("_", " "))


def builtin(bench):
    photos, groups = bench.photos(bench.options.split), scene_groups()
    answers = bench.scene("classify", *photos, "--builtin", "--top", 5)
    truths = list(map(scene_of, photos))
    hits = np.array([[g["label"] == true for g in each["top"]] for each, true in zip(answers, truths, strict=True)])
    in_group = np.mean([each["group"] == groups[true] for each, true in zip(answers, truths, strict=True)])
    error = calibration_error(np.array([each["confidence"] for each in answers]), hits[:, 0])
    unknown = np.mean([each["unfamiliar"] for each in answers])
    print(
        f"Among {len(groups)} scenes: first {hits[:, 0].mean():.1%}, in the first five {hits.any(1).mean():.1%}, right "
        f"group {in_group:.1%}, calibration error {error:.3f}, unknown {unknown:.1%}"
    )
    for kind, pictures in unrelated_pictures().items():
        (folder := bench.scratch / kind).mkdir()
        for number, picture in enumerate(pictures):
            picture.save(folder / f"{number}.png")
        answers = bench.scene("classify", folder, "--builtin")
        print(f"{kind}: {sum(each['unfamiliar'] for each in answers)} of {len(answers)} unknown")


def scores(bench):
    photos = bench.photos(bench.options.split)
    names = sorted(set(map(scene_of, photos)))
    (listed := bench.scratch / "labels.txt").write_text("\n".join(names))
    answers = bench.scene("classify", *photos, "--labels-file", listed, "--top", len(names))
    pairs = [(g["score"], g["label"] == scene_of(Path(each["path"]))) for each in answers for g in each["top"]]
    values, true = map(np.array, zip(*pairs, strict=True))
    for least in (0.22, 0.24, 0.26, 0.28, 0.30):
        kept = values >= least
        print(f"{least:.2f} or more: {kept[true].mean():.1%} of true labels, {kept[~true].mean():.2%} of other labels")


def none_of_these(bench):
    options, train, pool = bench.options, bench.photos("train"), bench.photos(bench.options.split)
    method = ["--method", options.method] if options.method else []
    counts = []
    for seed in range(options.draws):
        rng = np.random.default_rng(seed)
        known = set(rng.choice(sorted({photo.parent.name for photo in train}), options.classes, replace=False))
        examples = {name: _drawn(rng, [p for p in train if p.parent.name == name], EXAMPLES) for name in sorted(known)}
        examples["other"] = _drawn(rng, [p for p in train if p.parent.name not in known], options.other)
        used, folder = set(), bench.scratch / f"draw-{seed}"
        for name, own in examples.items():
            for number, photo in enumerate(own):
                (folder / name).mkdir(parents=True, exist_ok=True)
                shutil.copy(photo, folder / name / f"{number}.jpg")
                used.add(photo)
        members = [photo for photo in pool if photo.parent.name in known and photo not in used]
        strangers = [photo for photo in pool if photo.parent.name not in known and photo not in used]
        members = _drawn(rng, members, len(strangers) // STRANGERS)
        library = members + _drawn(rng, strangers, STRANGERS * len(members))

        run = bench.scene("train", folder, *method, *(["--all"] if options.all else []))
        answers = bench.scene("classify", *library, "--run", run["run"])
        bench.scene("rm", "dataset", run["dataset"], "--yes")
        shutil.rmtree(folder)
        named = [each for each in answers if each["accepted"] and each["label"] in known]
        counts.append(
            [sum(each["label"] == Path(each["path"]).parent.name for each in named), len(named), len(members)]
        )
    right, named, wanted = np.transpose(counts)
    print(
        f"{options.draws} draws of {options.classes} classes: mean precision {np.mean(right / named.clip(1)):.1%} "
        f"({right.sum() / named.sum():.1%} pooled), mean recall {np.mean(right / wanted):.1%}"
    )


def _drawn(rng, photos, count):
    return [photos[row] for row in rng.permutation(len(photos))[:count]]


def all_classes(bench):
    run = bench.scene("train", bench.options.data.resolve() / bench.options.set)
    scored = bench.scene("evaluate", run["run"])
    print(f"{run['method']}: {1 - scored['unfamiliar'] / scored['images']:.1%} of the test photos are not unknown")


def main():
    measures = {"builtin": builtin, "scores": scores, "none-of-these": none_of_these, "all-classes": all_classes}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="+", choices=measures)
    parser.add_argument("--store", type=Path, help="A store, to keep descriptors in from one call to the next.")
    parser.add_argument("--split", default="test", help="The photos to classify. Use train while choosing a design.")
    draws = parser.add_argument_group("none-of-these")
    draws.add_argument("--set", default="places100", help="Another folder of DATA, such as aerial21.")
    draws.add_argument("--method", help="The default method unless given.")
    draws.add_argument("--draws", type=int, default=20)
    draws.add_argument("--classes", type=int, default=3)
    draws.add_argument("--other", type=int, default=0, help="Add a class `other`, with this many photos.")
    draws.add_argument("--all", action="store_true", help="Train on all five examples; else `add` keeps one for test.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.measures:
            measures[name](Bench(options, Path(scratch)))


if __name__ == "__main__":
    main()
