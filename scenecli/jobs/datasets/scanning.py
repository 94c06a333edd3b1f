"""Looking at what a source holds now."""

import os
from pathlib import Path
from typing import NamedTuple

from scenecli.jobs.job import Job
from scenecli.results.datasets import Skipped
from scenecli.sources.scan import Entry, scan
from scenecli.sources.sorted_folder import with_guesses
from store.datasets import Source


class Scanned(NamedTuple):
    # With its reading settled.
    source: Source
    # By absolute path.
    entries: dict[str, Entry]


def scan_source(job: Job, source: Source, unpack_into: Path) -> Scanned:
    found = scan(Path(source.path), unpack_into, source.labelled)
    for note in found.notes:
        job.note(note)
    root = os.path.join(found.root, "")

    def absolute(path: str) -> str:
        return (
            os.path.normpath(os.path.join(root, path)) if path.startswith("..") or os.path.isabs(path) else root + path
        )

    job.skip([Skipped(absolute(path), reason) for path, reason in found.skipped])
    return Scanned(source, with_guesses(source.path, {absolute(entry.path): entry for entry in found.entries}))
