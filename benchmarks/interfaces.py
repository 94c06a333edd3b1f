"""Start-up against its peer, and the quick commands through the CLI, the shell and `Project`, with 1,000 runs.

python -m benchmarks.interfaces DATA
"""

import argparse
import os
import shlex
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pexpect

from benchmarks.commands import SCENE, measure, scene
from benchmarks.derived import derive
from benchmarks.timing import race, report
from scenecli import Project

RUNS = 1000


def filled_project(scene15: Path, folder: Path) -> Project:
    project = Project(folder)
    project.add(derive(scene15, folder / "photos", 100, classes=10))
    for seed in range(RUNS - 2):
        project.train(method="tiny", settings={"k": 1}, per_class=2, seed=seed)
    for classifier in ("knn", "logistic"):
        project.evaluate(project.train(classifier=classifier).run)
    return project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    scene15 = parser.parse_args().data.resolve() / "scene15"
    unseen = iter(sorted(scene15.glob("test/*/*.jpg")))
    with tempfile.TemporaryDirectory() as name, filled_project(scene15, folder := Path(name)) as project:
        peer = [sys.executable, "-c", "import typer, rich.table, sqlalchemy.orm"]
        for line in ("--help", "runs", "runs --json", "show"):
            ours = [SCENE, *line.split()]
            contenders = {"scene": ours, "the three imports": peer}
            report(line, race({key: lambda own=own: measure(own, folder) for key, own in contenders.items()}, rounds=9))

        quiet = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "XDG_STATE_HOME": name}
        shell = pexpect.spawn(SCENE, cwd=folder, env=quiet, encoding="utf-8", timeout=120)
        shell.delaybeforesend = None
        # The shell turns bracketed paste on each time that it waits for a line.
        waiting = "\x1b[?2004h"
        shell.expect_exact(waiting)

        def in_shell(arguments: list[str]) -> None:
            shell.sendline(shlex.join(arguments))
            shell.expect_exact(waiting)
            assert "Error" not in shell.before, shell.before

        # Each classify gets a photo that is not in the cache.
        calls: dict[str, tuple[Callable[[], list[str]], Callable[[], object]]] = {
            "runs": (lambda: ["runs"], project.runs),
            "show": (lambda: ["show"], project.show),
            "compare": (lambda: ["compare", str(RUNS - 1), str(RUNS)], lambda: project.compare([RUNS - 1, RUNS])),
            "mistakes": (lambda: ["mistakes"], project.mistakes),
            "datasets": (lambda: ["datasets"], project.datasets),
            "evaluate, cached": (lambda: ["evaluate"], project.evaluate),
            "classify one photo": (lambda: ["classify", str(next(unseen))], lambda: project.classify(next(unseen))),
            "train, cached": (lambda: ["train"], project.train),
        }
        print("| Command | CLI | Shell | `Project` |\n| --- | --- | --- | --- |")
        for work, (line, call) in calls.items():
            seconds = race(
                {
                    "CLI": lambda line=line: scene(folder, *line()),
                    "shell": lambda line=line: in_shell(line()),
                    "API": call,
                }
            )
            print(f"| `{work}` | {' | '.join(f'{each:.3f} s' for each in seconds.values())} |", flush=True)
        shell.close()


if __name__ == "__main__":
    main()
