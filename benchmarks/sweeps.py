"""A ten-value sweep against one training, each from an empty store; and the queries with 1,000 runs.

python -m benchmarks.sweeps DATA [tiny] [sift-C] [sift-k] [queries] [--rounds N]
"""

import argparse
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.timing import race, report

TEN_K = "k=1,3,5,7,9,11,15,21,31,51"
SWEEPS = {
    "tiny": (["--method", "tiny"], TEN_K),
    "sift-C": (["--method", "sift"], "C=0.01,0.03,0.1,0.3,1,3,10,30,100,1000"),
    "sift-k": (["--method", "sift", "--classifier", "knn"], TEN_K),
}
RUNS = 1000


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def scene(folder: str, *arguments: object) -> None:
    python("-m", "scenecli", "--store", Path(folder, "scenes.db"), *arguments)


def sweep_against_training(photos: Path, name: str, rounds: int) -> None:
    recipe, grid = SWEEPS[name]

    def train() -> None:
        with tempfile.TemporaryDirectory() as folder:
            scene(folder, "train", photos, *recipe)

    def sweep() -> None:
        with tempfile.TemporaryDirectory() as folder:
            scene(folder, "add", photos)
            scene(folder, "sweep", *recipe, "--grid", grid)

    report(name, race({"cold training": train, "add and sweep": sweep}, rounds))


def queries(photos: Path, rounds: int) -> None:
    """One real run's record, copied with other settings until there are RUNS."""
    with tempfile.TemporaryDirectory() as folder:
        scene(folder, "train", photos, "--method", "sift", "--per-class", 2, "--set", "words=20")
        with closing(sqlite3.connect(Path(folder, "scenes.db"))) as connection, connection:
            columns = [row[1] for row in connection.execute("PRAGMA table_info(runs)") if row[1] != "id"]
            varied = {
                "settings": "json_set(settings, '$.words', ?1)",
                "request": "json_set(request, '$.settings.words', ?1)",
            }
            values = ", ".join(varied.get(column, column) for column in columns)
            copy = f"INSERT INTO runs ({', '.join(columns)}) SELECT {values} FROM runs WHERE id = 1"
            connection.executemany(copy, [(words,) for words in range(1, RUNS)])
        contenders = {
            "imports": lambda: python("-c", "import typer, rich.table, sqlalchemy.orm"),
            "runs": lambda: scene(folder, "runs"),
            "runs --json": lambda: scene(folder, "runs", "--json"),
            "show": lambda: scene(folder, "show", 1),
        }
        report(f"{RUNS:,} runs", race(contenders, rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", nargs="*", default=[*SWEEPS, "queries"])
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    for name in given.work:
        if name == "queries":
            queries(given.data / "scene15", given.rounds)
        else:
            sweep_against_training(given.data / "scene15", name, given.rounds)


if __name__ == "__main__":
    main()
