"""How long `search` takes in a large dataset, and in the same photos as a plain folder.

    python -m benchmarks.search [--images 100000] [--keep DIR]

The photos are tiny drawings, and their descriptors are random: a search reads neither for its meaning. Every timed
search has a text of its own, so each runs the text tower.
"""

import argparse
import contextlib
import io
import itertools
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.commands import scene
from benchmarks.timing import race
from scenecli import Project
from scenecli.cli.app import run_command
from scenecli.cli.call import Session
from scenecli.config.methods import TEXT_METHOD
from scenecli.features.unit import unit_rows
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.embedding import chosen_embedding
from scenecli.parallel import batched
from store import cache

FOLDERS = 100


def fill(home: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    with Project(home) as project:
        if not project.exists:
            for number in range(count):
                (folder := home / "photos" / f"album{number % FOLDERS}").mkdir(parents=True, exist_ok=True)
                Image.fromarray(rng.integers(256, size=(16, 16, 3), dtype=np.uint8)).save(folder / f"{number}.jpg")
            project.add(home / "photos", unlabelled=True)
        with project.job("benchmark", "search") as job:
            (extractor,) = chosen_embedding(project, None, TEXT_METHOD, None).extractors
            (number,), length = Descriptors(job, [extractor]).ids, extractor.feature.length()
            for photos in batched(project.images(), 5000):
                rows = unit_rows(rng.standard_normal((len(photos), length), np.float32))
                data = {photo.hash: row.tobytes() for photo, row in zip(photos, rows, strict=True)}
                cache.save_descriptors(job.store, number, cache.Layout(rows.dtype.str, [length]), data)


def measure(home: Path) -> None:
    texts, session = (f"a foggy harbour, number {each}" for each in itertools.count(os.getpid())), Session()

    def in_shell(*place: str) -> None:
        with (
            contextlib.chdir(home),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            assert run_command(["search", next(texts), *place], session) == 0

    for title, place in (("Dataset", []), ("Folder", ["photos"])):
        os.utime(home / "photos")
        time.sleep(2)
        print(f"{title}, after a change: {scene(home, 'search', next(texts), *place).seconds:.2f} s")
        contenders = {
            "in a new process": lambda place=place: scene(home, "search", next(texts), *place),
            "in the shell": lambda place=place: in_shell(*place),
        }
        elapsed, used = race(contenders), race(contenders, rounds=3, clock=lambda: sum(os.times()[:4]))
        for name in contenders:
            print(f"{title}, again {name}: {elapsed[name]:.2f} s; {used[name]:.2f} s of processor time", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="keep the photos and the store here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (home := (arguments.keep or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        os.environ["SCENE_CACHE"] = str(home / "cache")
        fill(home, arguments.images)
        measure(home)


if __name__ == "__main__":
    main()
