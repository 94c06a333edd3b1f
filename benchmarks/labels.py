"""What `audit` finds in scene15, and what `label --suggest` saves.

python -m benchmarks.labels DATA flips      75 training labels flipped at random, among the first 75 suspects
python -m benchmarks.labels DATA suggest    accuracy from suggested photos against random ones, label for label
"""

import numpy as np

from benchmarks import scene15

FLIPS = 75
DRAWS = 5
ROUNDS, PER_ROUND = 3, 30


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


if __name__ == "__main__":
    scene15.run(__doc__, {"flips": flips, "suggest": suggest})
