"""Whole `scene train` commands with each solver and with a library in its place.

python -m benchmarks.solvers DATA [--only logistic sift] [--keep FOLDER]

The peer keeps the grid of C, the folds, the shared Gram matrix and both cores. LogisticRegression runs with tol=1e-5,
because with a looser one tuning picks a C that is several times off.

A solver is written in this project only if it makes a real command at least twice as fast. L-BFGS stays because with
SciPy's, no logistic command would be twice as fast as scikit-learn's. k-means is no faster than scikit-learn's, but
that adds up its threads' sums in no fixed order, so a seed would not settle the vocabulary.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.commands import SCENE, measure, scene
from benchmarks.timing import race, report

ROOT = Path(__file__).parents[1]


class Case(NamedTuple):
    photos: str
    method: str
    classifier: str
    peers: list[str]
    augment: int = 0
    cached: bool = True


CASES = [
    Case("scene15", "dinov2", "logistic", ["LogisticRegression", "L-BFGS-B"]),
    Case("places100", "dinov2", "logistic", ["LogisticRegression", "L-BFGS-B"]),
    Case("places100", "dinov2", "logistic", ["LogisticRegression", "L-BFGS-B"], augment=3),
    Case("scene15", "sift", "logistic", ["LogisticRegression", "L-BFGS-B"]),
    Case("scene15", "dinov2", "svm", ["SVC", "LinearSVC"]),
    Case("places100", "dinov2", "svm", ["SVC"]),
    Case("scene15", "sift", "svm", ["SVC"]),
    Case("scene15", "spm", "svm-intersection", ["SVC", "SVC+cdist"]),
    Case("scene15", "sift", "svm", ["KMeans"], cached=False),
]


def compare(case, data, folder, rounds):
    """The first round is not measured. It caches the descriptors, unless each command is to have a new store."""
    photos = (data / case.photos / "train").resolve()
    options = ["--method", case.method, "--classifier", case.classifier, "--set", f"augment={case.augment}", "--json"]
    programs = {"scene": [SCENE]}
    programs |= {peer: [sys.executable, "-m", "benchmarks.stock_solvers", peer] for peer in case.peers}
    kept = folder / case.photos / "scenes.db"
    scene(ROOT, "--store", kept, "add", photos, "--split", "train")
    runs = {}

    def train(name):
        with tempfile.TemporaryDirectory() as empty:
            source = [kept, "train"] if case.cached else [Path(empty, "scenes.db"), "train", photos]
            runs[name] = measure([*programs[name], "--store", *map(str, source), *options], ROOT).json

    seconds = race({name: partial(train, name) for name in programs}, rounds)
    report(f"{case.classifier} on {case.method}, {case.photos}, augment={case.augment}", seconds)
    for name, run in runs.items():
        print(f"    {name}: {run['validation_accuracy']:.1%} on the folds, C={run['settings']['C']}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds scene15 and places100")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the descriptors between runs")
    parser.add_argument("--only", nargs="+", default=[], help="only the cases with all of these names")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for case in CASES:
            if set(arguments.only) <= {case.photos, case.method, case.classifier, *case.peers}:
                compare(case, arguments.data, Path(arguments.keep or scratch).resolve(), arguments.rounds)


if __name__ == "__main__":
    main()
