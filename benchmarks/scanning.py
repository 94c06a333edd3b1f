"""Scanning a large folder against `find`, and splitting it. Usage: python -m benchmarks.scanning [FILES]"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import race, report
from scenecli.sources.scan import scan
from scenecli.sources.split import assign_splits

CLASSES = 100


def main(files: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for label in range(CLASSES):
            (root / f"class{label}").mkdir()
        for number in range(files):
            (root / f"class{number % CLASSES}" / f"photo_{number:06}.jpg").touch()
        find = ["find", scratch, "-printf", "%s %T@\n"]
        contenders = {
            "scan": lambda: scan(root, root / ".unpacked"),
            "find": lambda: subprocess.run(find, stdout=subprocess.DEVNULL, check=True),
        }
        report(f"{files:,} files", race(contenders))

    def split(count: int) -> None:
        labels, nothing = [str(row % CLASSES) for row in range(count)], [None] * count
        assign_splits(labels, [str(row) for row in range(count)], nothing, nothing, 0, {"train": 0.8, "test": 0.2})

    report("Splitting", race({"a tenth": lambda: split(files // 10), "all": lambda: split(files)}, rounds=3))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
