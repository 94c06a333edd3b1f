"""Run every benchmark, one after another: python -m benchmarks DATA [NAME]...

DATA holds the sets of photos that docs/measurements.md describes. All of it takes hours on two cores.
"""

import argparse
import subprocess
import sys

SUITE = {
    "word_map": ["DATA"],
    "dense_sift": ["DATA"],
    "color": ["DATA"],
    "backbones": ["DATA speed", "DATA accuracy", "DATA equality", "DATA engines"],
    "classifiers": ["DATA", "--large"],
    "solvers": ["DATA"],
    "end_to_end": ["DATA train", "DATA builtin", "DATA cold"],
    "exported": ["DATA speed", "DATA agreement"],
    "accuracy": ["DATA"],
    "finetuning": [
        "DATA accuracy aerial21",
        "DATA accuracy backgrounds5 --per-class 400",
        "DATA accuracy places100",
        "DATA speed aerial21",
    ],
    "sweeps": ["DATA"],
    "answers": ["DATA calibration", "DATA unfamiliar", "DATA explain", "DATA zero-shot"],
    "everyday": ["DATA builtin", "DATA scores", "DATA none-of-these", "DATA all-classes"],
    "precision": ["DATA/scene15 70 0.98 0.99", "DATA/places100 12 0.9 0.95"],
    "keywords": ["DATA right", "DATA again", "DATA read"],
    "search": [""],
    "labels": ["DATA flips", "DATA suggest"],
    "relatives": ["DATA planted", "DATA found", "DATA videos", "DATA add", "DATA scale"],
    "interfaces": ["DATA"],
    "dashboard": [""],
    "pixels": ["DATA deep", "DATA memory"],
    "scanning": [""],
    "scale": ["DATA --size 28", "DATA --images 100 1000"],
    "faults": ["DATA/sun8"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SUITE))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(SUITE):
        parser.error(f"there is no benchmark called {', '.join(sorted(unknown))}")
    failed = []
    for name in arguments.names or SUITE:
        for line in SUITE[name]:
            print(f"\n## {name} {line}", flush=True)
            words = [word.replace("DATA", arguments.data) for word in line.split()]
            if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *words]).returncode:
                failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
