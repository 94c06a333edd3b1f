"""Which dataset a table from Python belongs to. It is kept as a list beside the store, where every command finds it."""

import itertools
import os
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.files import replacing
from scenecli.jobs.arguments import check_named
from scenecli.jobs.datasets.add import Addition, add
from scenecli.jobs.datasets.scanning import Scanned
from scenecli.jobs.job import Job
from scenecli.results.datasets import Skipped
from scenecli.sources.entries import Entry
from scenecli.sources.from_python import FOLDER, GivenTable, is_given_table
from scenecli.sources.reading import AUTO, Reading
from store import datasets, images
from store.database import Store
from store.datasets import Dataset
from store.locks import locked

# A table that leaves more than this share of an earlier one's rows as they were is that table, corrected or extended.
# Folds and halves of one frame have less in common, so each is a dataset of its own, and keeps its test photos.
SAME_ROWS = 0.8
_UNNAMED = re.compile(r"table(-\d+)?")


def add_table(job: Job, table: GivenTable, name: str | None) -> Dataset:
    """It takes the place of the named dataset's table, or else of an earlier form of itself. If it is refused, that
    one stays as it was."""
    check_named(dataset=name)
    store = job.store
    with locked(store.beside("locks") / "tables", store.notify, "adding a table"):
        (folder := store.beside(FOLDER)).mkdir(exist_ok=True)
        content = _as_list(table, store, folder)
        scanned = _tried(content, table, folder / "draft.jsonl")
        stored = datasets.list_all(store)
        earlier = next((d for d in stored if d.name == name), None) if name else _alike(store, stored, scanned.entries)
        file = (earlier and _file_of(earlier)) or _free_file(folder, stored)
        before = file.read_bytes() if file.exists() else None
        # It is read as it would be if it were new, whatever was said about the earlier one.
        flags = table.flags | {"multi_label": Reading.from_json(scanned.source.reading).gives_sets}
        flags["exclude"] = flags.get("exclude") or AUTO
        flags["lists"] = AUTO
        try:
            _write(file, content)
            dataset = add(
                job, Addition(str(file), earlier.name if earlier else name, flags=flags, training=True)
            ).dataset
        except SceneError:
            if before is None:
                file.unlink()
            else:
                _write(file, before)
            raise
    job.skip([Skipped(path, "no label") for row, path in enumerate(table.paths) if path and table.lacks_label(row)])
    job.note(f"The table {'updates' if earlier else 'is kept as'} the dataset {dataset.name}.")
    return dataset


def _as_list(table: GivenTable, store: Store, folder: Path) -> bytes:
    """Each row on the line of its number. Photos inside the project are named from the list, so both can move."""
    up = Path(os.path.relpath(store.root, folder)).as_posix()
    lines = []
    for row, path in enumerate(table.paths):
        stored = store.portable(path)
        own = stored if not path or os.path.isabs(stored) else posixpath.join(up, stored)
        lines.append("" if table.lacks_label(row) else table.line(row, own))
    if not any(lines):
        raise SceneError("No row of the table has a label.")
    return "".join(f"{line}\n" for line in lines).encode()


def _tried(content: bytes, table: GivenTable, draft: Path) -> Scanned:
    try:
        _write(draft, content)
        return Addition(str(draft), flags=table.flags).look(None, [], None, draft.parent).scanned
    except SceneError as refusal:
        refusal.args = (str(refusal).replace(f"{draft}, line", f"{draft}, row").replace(str(draft), "The table"),)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _write(file: Path, content: bytes) -> None:
    with replacing(file) as opened:
        opened.write(content)


def _alike(store: Store, stored: list[Dataset], entries: Mapping[str, Entry]) -> Dataset | None:
    """A dataset that has a name of the user's, or other sources too, changes only when it is named."""
    best, most = None, 0
    for dataset in stored:
        if _UNNAMED.fullmatch(dataset.name) and len(dataset.sources) == 1 and _file_of(dataset):
            photos = images.find(store, dataset.id)
            same = sum(
                (entry.label, entry.split) == (photo.source_label, photo.source_split)
                for photo in photos
                if (entry := entries.get(photo.path))
            )
            if same > max(most, SAME_ROWS * len(photos)):
                best, most = dataset, same
    return best


def _file_of(dataset: Dataset) -> Path | None:
    return next((Path(source.path) for source in dataset.sources if is_given_table(source.path)), None)


def _free_file(folder: Path, stored: list[Dataset]) -> Path:
    """A new dataset is named after it."""
    taken = {dataset.name for dataset in stored} | {file.stem for file in map(_file_of, stored) if file}
    names = itertools.chain(["table"], (f"table-{number}" for number in itertools.count(2)))
    return folder / f"{next(name for name in names if name not in taken)}.jsonl"
