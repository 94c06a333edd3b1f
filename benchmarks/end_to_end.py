"""The default `train` and `evaluate` on 15-Scene from an empty store, against the stock timm script; then what follows
once the descriptors are cached.

    python -m benchmarks.end_to_end DATA [--rounds N]
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import measure, scene
from benchmarks.timing import race, report


def after_training(folder: Path, photos: list[Path]) -> None:
    for classifier in ("logistic", "svm", "knn"):
        runs = [scene(folder, "train", "--classifier", classifier, "--json") for _ in range(3)]
        seconds = statistics.median(run.seconds for run in runs)
        print(f"{classifier} on cached descriptors: {seconds:.1f} s, {runs[0].json['computed']} computed", flush=True)
    scene(folder, "export", 1, "model.scene")
    # A model file has no cache, so the network runs every time.
    cold = {
        "scene classify": lambda: scene(folder, "classify", photos[0], "--model", "model.scene"),
        "import timm": lambda: measure([sys.executable, "-c", "import timm"], folder),
    }
    report("cold classify of one photo", race(cold))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    scene15 = arguments.data.resolve() / "scene15"
    ours, theirs = [], []
    for number in range(arguments.rounds):
        with tempfile.TemporaryDirectory() as name:
            trained, scored = scene(Path(name), "train", scene15), scene(Path(name), "evaluate", "--json")
            ours.append(trained.seconds + scored.seconds)
            print(
                f"scene: {ours[-1]:.0f} s, {scored.json['mean_class_accuracy']:.2%}, {trained.megabytes:.0f} MB",
                flush=True,
            )
            stock = measure([sys.executable, str(Path(__file__).with_name("stock_timm.py")), str(scene15)], Path(name))
            theirs.append(stock.seconds)
            print(
                f"stock: {stock.seconds:.0f} s, {stock.json['mean_class_accuracy']:.2%}, {stock.megabytes:.0f} MB",
                flush=True,
            )
            if number == 0:
                after_training(Path(name), sorted(scene15.glob("test/*/*")))
    print(f"ratio of medians: {statistics.median(theirs) / statistics.median(ours):.2f}×")


if __name__ == "__main__":
    main()
