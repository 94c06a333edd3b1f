"""How long the dashboard takes to open and to answer keys, in a real pseudo-terminal, on a large made-up store.

python -m benchmarks.dashboard [--folder DIR] [--rounds N] [--size 160x50] [--sixel]
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pexpect

from scenecli import Project
from scenecli.images.sample import write_sample
from scenecli.results import as_json
from scenecli.tui.graphics.probe import ASK_ATTRIBUTES
from store import evaluations, images, jobs, runs
from store.database import Store
from store.datasets import Dataset, Source

RUNS, CLASSES, PHOTOS = 1000, 100, 100_000
DOWN, RIGHT, PAGE_UP = "\x1b[B", "\x1b[C", "\x1b[5~"
# What is timed, the keys, and what the terminal must have been sent by the end.
STEPS = [
    ("Runs, first opening", "3", "1,001 runs"),
    ("Runs, next row", DOWN, "Run 1000:"),
    ("Runs, reverse the order", "S", "Run↑"),
    ("Runs, last row", "G", "Run 1001:"),
    ("A run's 100 × 100 heat map", "\r", " of the class"),
    ("Heat map, next cell", RIGHT, " of the class"),
    ("The photos behind a cell", "g\r", "▀"),
    ("Photos, first opening", "4", ".jpg"),
    ("Photos, next photo", RIGHT, "2 of 100,000"),
    ("Photos, the last of 100,000", "G", "0999.jpg"),
    ("Photos, a page up", PAGE_UP, "▀"),
    ("Photos, next class", "]", "1 of 1,000  class"),
    ("Train, first opening", "2", "--method"),
    ("Back to the overview", "1", "Leaderboard"),
]
# Characters of 8 × 16 pixels, and Sixel, in answer to each of the two rounds of questions.
SIXEL_ANSWERS = "\x1b[6;16;8t" + 2 * "\x1b[?63;4c"
EMPTY_APP = "from textual.app import App; from textual.widgets import Label; app = App(); app.compose = lambda: [Label('Leaderboard')]; app.run()"  # noqa: E501


def fill(folder: Path) -> None:
    """One real run on the drawn sample, and copies of it and of its photos under many names."""
    draw = random.Random(0)
    classes = [f"class-{number:03}" for number in range(CLASSES)]
    with Project(folder) as project:
        evaluation = project.evaluate(project.train(write_sample(folder / "sample", range(20)), method="color").run)
        hashes = [row.hash for row in project.images()]
        store = Store(project.store_path)
    (real,) = runs.where(store)
    photos = [
        images.Photo(0, f"{folder}/large/{name}/{number:04}.jpg", draw.choice(hashes), label=name, split=split)
        for name in classes
        for number, split in enumerate(["test"] * 200 + ["train"] * (PHOTOS // CLASSES - 200))
    ]
    dataset = images.save(store, Dataset(0, "large", 0, {}, [Source(f"{folder}/large")]), photos)
    per_class = dict.fromkeys(classes, next(iter(real.details["classifier"]["per_class"].values())))
    details = real.details | {"classes": classes, "classifier": {"per_class": per_class}}
    same = {key: getattr(real, key) for key in ("origin", "method", "classifier", "request", "settings", "seconds")}
    with jobs.running(store, "train", "copies") as job:
        for seed in range(RUNS):
            scores = {"status": "finished", "validation_accuracy": draw.random(), "training_error": 0.0}
            run = runs.begin(store, job, dataset_id=dataset.id, seed=seed, details=details, **same, **scores)

    confusion, made = [[0] * CLASSES for _ in classes], []
    for photo in (photo for photo in photos if photo.split == "test"):
        true = classes.index(photo.label or "")
        predicted = true if draw.random() < 0.7 else draw.randrange(CLASSES)
        confusion[true][predicted] += 1
        made.append(evaluations.Prediction(photo.path, photo.hash, classes[true], classes[predicted], 0.5, False))
    scored = [replace(evaluation.per_class[0], class_=name) for name in classes]
    summary = as_json(replace(evaluation, run=run, classes=classes, confusion=confusion, per_class=scored))
    right = [each.label == each.predicted for each in made]
    evaluations.save(store, run, evaluations.Target("test", None, False), summary, made, right)
    store.close()


def session(folder: Path, columns: int, lines: int, sixel: bool) -> dict[str, float]:
    environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    seconds = {}

    def opened(name: str, *arguments: str) -> pexpect.spawn:
        start = time.perf_counter()
        terminal = pexpect.spawn(
            sys.executable, list(arguments), cwd=folder, env=environment, dimensions=(lines, columns), maxread=1 << 16
        )
        terminal.delaybeforesend = terminal.delayafterread = None
        if sixel and "dash" in arguments:
            terminal.expect_exact(ASK_ATTRIBUTES)
            terminal.send(SIXEL_ANSWERS)
        terminal.expect_exact("Leaderboard" if "-c" in arguments else "Leaderboard of")
        seconds[name] = time.perf_counter() - start
        return terminal

    def settle() -> None:
        while terminal.expect([pexpect.TIMEOUT, rb"(?s).+"], timeout=0.3):
            pass

    opened("An empty Textual app opens", "-c", EMPTY_APP).close(force=True)
    terminal = opened("The dashboard opens", "-m", "scenecli", "dash")
    for name, keys, awaited in STEPS:
        settle()
        start = time.perf_counter()
        terminal.send(keys)
        terminal.expect_exact(awaited.encode())
        seconds[name] = time.perf_counter() - start

    if sixel:
        settle()
        start = time.perf_counter()
        terminal.send("4]")
        terminal.expect_exact("\x1bP")
        seconds["Photos, next class, to the first picture"] = time.perf_counter() - start
        settle()
        terminal.send("1")
        terminal.expect_exact("Leaderboard")

    store = Store(Project(folder).store_path)
    # The dashboard looks at the store four times a second, and a job may start at any point between two looks.
    time.sleep(random.uniform(0, 0.3))
    start = time.perf_counter()
    with jobs.running(store, "extract", "elsewhere") as job:
        terminal.expect_exact("Starting")
        seconds["Another process's new job shows"] = time.perf_counter() - start
        waits = []
        for done in range(1, 6):
            time.sleep(random.uniform(0, 0.3))
            start = time.perf_counter()
            jobs.report(store, job, done=done, total=77)
            terminal.expect_exact(f"{done}/77")
            waits.append(time.perf_counter() - start)
        seconds["Its progress shows, slowest of five"] = max(waits)
    store.close()
    terminal.send("q")
    terminal.expect(pexpect.EOF)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="where to keep the made-up store, for another time")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--size", default="160x50")
    parser.add_argument("--sixel", action="store_true", help="play a terminal that has Sixel graphics")
    given = parser.parse_args()
    columns, lines = map(int, given.size.split("x"))
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.folder or Path(scratch)).resolve()
        if not (folder / ".scenes").exists():
            (folder / ".scenes").mkdir(parents=True)
            (folder / "scenes.toml").touch()
            fill(folder)
        times = defaultdict(list)
        for _ in range(given.rounds):
            for name, seconds in session(folder, columns, lines, given.sixel).items():
                times[name].append(seconds)
    for name, own in times.items():
        print(f"{name}: {statistics.median(own) * 1000:,.0f} ms")


if __name__ == "__main__":
    main()
