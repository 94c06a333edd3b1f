"""Time and peak memory of each command as the photos grow, with 100 classes; and on 12-megapixel photos.

    python -m benchmarks.scale DATA [--images 100 10000 100000] [--size 168] [--keep DIR]

The network costs the same for every photo, and at the default size that hides all else. A small --size shows the rest.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.commands import Measured, measure, scene
from benchmarks.derived import derive
from benchmarks.timing import race, report

LARGE_PHOTOS = 60


def commands(photos: Path, project: Path, size: int) -> dict[str, Measured]:
    """In order, from an empty store."""
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir(parents=True)
    one, sized = next(photos.glob("*/*.jpg")), ["--set", f"size={size}"]
    lines = {
        "add": ["add", photos],
        "add again": ["add", photos],
        "extract": ["extract", *sized],
        "train, cached": ["train", *sized],
        "evaluate, cached": ["evaluate"],
        "classify, cached": ["classify", photos, "--jsonl"],
        "export": ["export", 1, "model.scene"],
        "classify --model": ["classify", photos, "--jsonl", "--model", "model.scene"],
        "audit": ["audit", "--json"],
        "similar": ["similar", one],
        "images": ["images"],
        "mistakes": ["mistakes"],
        "report": ["report", 1, "--out", "report.html"],
        "status": ["status"],
        "gc": ["gc", "--yes"],
    }
    measured = {}
    for name, arguments in lines.items():
        measured[name] = scene(project, *arguments)._replace(out="")
        print(f"{photos.name}: {name} {measured[name].seconds:.2f} s, {measured[name].megabytes:,.0f} MB", flush=True)
    peer = ["find", str(photos), "-printf", "%s %T@\\n"]
    again = {"add": lambda: scene(project, "add", photos), "find": lambda: measure(peer, project)}
    report(f"{photos.name}: add again", race(again))
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=int, nargs="*", default=[100, 10_000, 100_000])
    parser.add_argument("--size", type=int, default=168)
    parser.add_argument("--large", action=argparse.BooleanOptionalAction, default=True, help="12-megapixel photos")
    parser.add_argument("--keep", type=Path, help="keep the photos and stores here")
    arguments = parser.parse_args()
    scene15, columns = arguments.data.resolve() / "scene15", {}
    # A command would inherit the peak memory of this process, so another one makes the photos.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as maker:
        home = (arguments.keep or Path(scratch)).resolve()
        for count in arguments.images:
            photos = maker.submit(derive, scene15, home / f"photos-{count}", count, min(100, count // 10)).result()
            columns[f"{count:,}"] = commands(photos, home / f"project-{count}", arguments.size)
        if arguments.large:
            photos = maker.submit(derive, scene15, home / "photos-12mp", LARGE_PHOTOS, 3, (4000, 3000)).result()
            columns[f"{LARGE_PHOTOS} of 12 MP"] = commands(photos, home / "project-12mp", arguments.size)
    print(f"| Command | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for name in next(iter(columns.values())):
        cells = [f"{own[name].seconds:.2f} s, {own[name].megabytes:,.0f} MB" for own in columns.values()]
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
