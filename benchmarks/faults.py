"""Kill commands at random moments and run them out of disk. Each time, the store must pass its check, and running
the command again must give what an undisturbed run gives.

    python -m benchmarks.faults PHOTOS [--kills 100] [--small-disk DIR]

The disk is filled by a limit on file size. With --small-disk, an empty file system of about 20 MB, it is really filled.
"""

import argparse
import contextlib
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from scenecli import Project
from scenecli.cli.app import run_command
from scenecli.cli.call import Session

TRIES = 20
METHOD = ["--method", "spm", "--set", "words=20", "--set", "scales=[1,2]", "--set", "alpha=50"]


@dataclass
class Case:
    """A command, the store that it starts from, and what it should leave."""

    arguments: list[str]
    before: Path | None
    seconds: float
    expected: object


def start(arguments: list[str], store: Path, file_limit: int | None = None) -> subprocess.Popen[str]:
    def limit() -> None:
        if file_limit is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

    command = [sys.executable, "-m", "scenecli", *arguments, "--store", str(store)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=limit)


def state(store: Path, probes: list[str]) -> object:
    """All that a user could tell two stores apart by, less ids and times."""
    with Project(store=store) as project:
        status = project.status(check=True)
        assert status.problems == [], status.problems
        cached = {each.what: each.items for each in status.space if each.what != "models"}
        images = project.images() if status.datasets else []
        if not any(run.status == "finished" for run in project.runs()):
            return cached, images
        return cached, images, [(each.label, each.confidence) for each in project.model().classify(probes)]


def prepare(photos: Path, scratch: Path) -> tuple[list[Case], list[str]]:
    added, model = scratch / "add.db", scratch / "model.scene"
    plans = [
        (["add", str(photos)], None),
        (["extract", *METHOD], added),
        (["train", *METHOD], added),
        (["import", str(model)], None),
    ]
    cases: list[Case] = []
    for arguments, before in plans:
        store = scratch / f"{arguments[0]}.db"
        if before:
            shutil.copy(before, store)
        started = time.monotonic()
        errors = (process := start(arguments, store)).communicate()[1]
        assert process.returncode == 0, errors
        seconds = time.monotonic() - started
        with Project(store=store) as project:
            if not cases:
                probes = [image.path for image in project.images(split="test")[::3]]
            if arguments[0] == "train":
                project.export(1, model)
        cases.append(Case(arguments, before, seconds, state(store, probes)))
    return cases, probes


def disturb(case: Case, probes: list[str], folder: Path, fault: str, draw: random.Random) -> bool:
    """One disturbed run and one rerun, in an empty folder. Returns whether the fault struck before the end."""
    store, ballast = folder / "scenes.db", folder / "ballast"
    if case.before:
        shutil.copy(case.before, store)
    room = draw.randint(1, 300_000)
    if fault == "full disk":
        ballast.write_bytes(bytes(max(0, shutil.disk_usage(folder).free - room)))
    process = start(case.arguments, store, room if fault == "file limit" else None)
    if fault in ("SIGKILL", "SIGINT"):
        # The first tenth of a second is the interpreter's own start.
        time.sleep(draw.uniform(0.1, case.seconds))
        process.send_signal(getattr(signal, fault))
    errors = process.communicate()[1]
    assert "Traceback" not in errors, errors
    ballast.unlink(missing_ok=True)

    if store.exists():
        with Project(store=store) as project:
            status = project.status(check=True)
            assert (status.problems, status.running_jobs) == ([], 0), status
            assert all(run.status != "running" for run in project.runs())
    session = Session(str(store))
    assert run_command([*case.arguments, "--json"], session) == 0
    for project in session.projects.values():
        project.close()
    assert state(store, probes) == case.expected, f"{case.arguments[0]} differs after {fault}"
    return process.returncode != 0


def torment(photos: Path, faults: list[str], small_disk: Path | None = None, seed: int = 0) -> Counter[str]:
    """Each fault strikes the next command in turn. Counts those that struck before the command ended."""
    draw, struck = random.Random(seed), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        cases, probes = prepare(photos.resolve(), Path(scratch))
        for number, fault in enumerate(faults):
            # A fault that came too late to strike is drawn again.
            for _ in range(TRIES):
                with tempfile.TemporaryDirectory(dir=small_disk if fault == "full disk" else scratch) as folder:
                    if disturb(cases[number % len(cases)], probes, Path(folder), fault, draw):
                        struck[fault] += 1
                        break
    return struck


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--small-disk", type=Path)
    arguments = parser.parse_args()
    full = "full disk" if arguments.small_disk else "file limit"
    faults = ["SIGKILL"] * arguments.kills + ["SIGINT"] * (arguments.kills // 5) + [full] * (arguments.kills // 5)
    with open(os.devnull, "w") as quiet, contextlib.redirect_stdout(quiet):
        struck = torment(arguments.photos, faults, arguments.small_disk)
    for fault, count in Counter(faults).items():
        print(f"{fault}: {struck[fault]} of {count} struck; every store whole, every rerun the same")


if __name__ == "__main__":
    main()
