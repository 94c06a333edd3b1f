"""Deep samples and large photos, through the real commands. Usage: python -m benchmarks.pixels DATA deep|memory"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image

import scenecli
from scenecli.parallel import parallel_map

# How many photos, of what size, and for which methods.
LARGE = [(80, (4000, 3000), ["color", "dinov2", "sift"]), (24, (60_000, 760), ["tiny", "color", "dinov2"])]


def scene(folder: Path, *arguments: str) -> tuple[Any, float]:
    """A command's JSON, and its peak resident memory in MB."""
    command = [sys.executable, "-m", "scenecli", *arguments, "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"scene {' '.join(arguments)} failed")
    return json.loads(printed), usage.ru_maxrss * 1024 / 1e6


def deep(data: Path, scratch: Path) -> None:
    """The twelve-bit copy has noise in its low bits, and fills only 80% of their range, as a sensor's would."""
    rng = np.random.default_rng(0)
    for path in sorted((data / "aerial21").glob("*/*/*.jpg")):
        levels = np.asarray(Image.open(path).convert("RGB"))
        target = (scratch / "deep" / path.relative_to(data / "aerial21")).with_suffix(".tif")
        target.parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(target, ((levels + rng.random(levels.shape)) * 0.8 * 16).astype("u2"), photometric="rgb")
    for source in data / "aerial21", scratch / "deep":
        scene(scratch, "train", str(source), "--method", "dinov2")
        print(f"{source.name}: {scene(scratch, 'evaluate')[0]['accuracy']:.2%}", flush=True)
    scene(scratch, "export", "2", "deep.scene")
    tiles = sorted(map(str, (scratch / "deep/test").glob("*/*.tif")))
    stored = {each["path"]: each["label"] for each in scene(scratch, "classify", "deep/test")[0]}
    exported = scenecli.load(scratch / "deep.scene").classify(tiles)
    same = sum(stored[os.path.relpath(each.path, scratch)] == each.label for each in exported)
    print(f"The exported model agrees with its run on {same} of {len(tiles)} test tiles.")


def memory(data: Path, scratch: Path) -> None:
    for count, size, methods in LARGE:
        photos = scratch / "x".join(map(str, size))
        subprocess.run([sys.executable, "-c", _WRITE.format((str(data), str(photos), count, size))], check=True)
        for method in methods:
            (home := scratch / f"{photos.name}-{method}").mkdir()
            _, peak = scene(home, "train", str(photos), "--method", method)
            print(f"{method} on {count} photos of {size[0]:,} × {size[1]:,}: {peak:,.0f} MB", flush=True)


# In a process of its own, since a child's peak starts from its parent's.
_WRITE = "from benchmarks.pixels import write_large; write_large(*{!r})"


def write_large(data: str, folder: str, count: int, size: tuple[int, int]) -> None:
    def write(number: int) -> None:
        kind = ("desert", "kitchen")[number % 2]
        (Path(folder) / kind).mkdir(parents=True, exist_ok=True)
        with Image.open(sorted(Path(data, "sun8", kind).iterdir())[number]) as photo:
            photo.convert("RGB").resize(size, Image.Resampling.BILINEAR).save(Path(folder, kind, f"{number}.jpg"))

    list(parallel_map(write, range(count)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("what", choices=["deep", "memory"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        {"deep": deep, "memory": memory}[given.what](given.data.resolve(), Path(temporary))
