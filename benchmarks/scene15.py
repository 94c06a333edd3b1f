"""What the benchmarks of answers and labels share: their arguments, and scene15 or a part of it as a dataset."""

import argparse
import csv
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from scenecli import Project


class Row(NamedTuple):
    path: str
    label: str
    split: str


def run(description, measures):
    """Parse the command line, and call each measure that it names with a `Bench`."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="+", choices=measures)
    parser.add_argument("--store", type=Path, help="A scratch store, to keep descriptors in from one call to the next.")
    parser.add_argument("--method", help="The default method unless given.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Project(scratch, store=_store(arguments, scratch)) as project:
        for name in arguments.measures:
            measures[name](Bench(project, arguments.data.resolve() / "scene15", arguments.method))


def _store(arguments, scratch):
    return (arguments.store or Path(scratch, "scenes.db")).resolve()


class Bench(NamedTuple):
    project: Project
    folder: Path
    method: str | None

    def rows(self, *splits):
        paths = [path for split in splits for path in sorted((self.folder / split).glob("*/*.jpg"))]
        return [Row(str(path), path.parent.name, path.parent.parent.name) for path in paths]

    @contextmanager
    def dataset(self, rows):
        """These rows as the current dataset, which is removed afterwards."""
        listed = self.project.folder / "benchmark.csv"
        with listed.open("w", newline="") as file:
            csv.writer(file).writerows([Row._fields, *rows])
        name = self.project.add(listed).dataset
        try:
            yield
        finally:
            self.project.remove(datasets=[name])
