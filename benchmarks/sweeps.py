"""A ten-value sweep against one training, each from an empty store.

python -m benchmarks.sweeps DATA [tiny] [sift-C] [sift-k] [--rounds N]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.commands import scene
from benchmarks.timing import race, report

TEN_K = "k=1,3,5,7,9,11,15,21,31,51"
SWEEPS = {
    "tiny": (["--method", "tiny"], TEN_K),
    "sift-C": (["--method", "sift"], "C=0.01,0.03,0.1,0.3,1,3,10,30,100,1000"),
    "sift-k": (["--method", "sift", "--classifier", "knn"], TEN_K),
}


def sweep_against_training(photos: Path, name: str, rounds: int) -> None:
    recipe, grid = SWEEPS[name]

    def train() -> None:
        with tempfile.TemporaryDirectory() as folder:
            scene(Path(folder), "train", photos, *recipe)

    def sweep() -> None:
        with tempfile.TemporaryDirectory() as folder:
            scene(Path(folder), "add", photos)
            scene(Path(folder), "sweep", *recipe, "--grid", grid)

    report(name, race({"cold training": train, "add and sweep": sweep}, rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", nargs="*", default=list(SWEEPS))
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    for name in given.work:
        sweep_against_training(given.data.resolve() / "scene15", name, given.rounds)


if __name__ == "__main__":
    main()
