"""The record that `classify --into` keeps in its folder, which tells a model's guesses from a person's labels."""

import functools
import json
import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from scenecli.errors import UnreadableImage
from scenecli.sources.entries import SORTING_RECORD, Entry
from scenecli.sources.labels import class_key
from scenecli.sources.tables import LIST_SUFFIXES

UNKNOWN = "_unknown"
UNSURE = "_unsure"
# For photos that a multi-label model gives none of its labels.
NO_LABEL = "_none"
SET_APART = (UNKNOWN, UNSURE, NO_LABEL)


class Copy(NamedTuple):
    """A file that a sorting put at FOLDER/NAME. Each is a line of JSON, and the last line about a place stands."""

    folder: str
    name: str
    # None in the folders that are `SET_APART`.
    label: str | None
    original_name: str
    # A hash of the original's path, which would be private.
    origin: str
    hash: str
    size: int
    # What it points to, if it is a link.
    target: str | None
    # "begun" is written first, so that an interruption leaves neither an unrecorded file nor one that seems deleted.
    state: Literal["begun", "placed", "withdrawn"] = "begun"


def read_record(root: Path) -> dict[Path, Copy]:
    """By the path that each copy was given."""
    copies: dict[Path, Copy] = {}
    for line in (root / SORTING_RECORD).read_bytes().splitlines() if os.path.isfile(root / SORTING_RECORD) else ():
        # A full disk can cut a line short. The step that it announced was then never taken.
        with suppress(ValueError, TypeError):
            copy = Copy(**json.loads(line))
            if all(part == Path(part).name and part not in ("", "..") for part in (copy.folder, copy.name)):
                copies[root / copy.folder / copy.name] = copy
    return {
        path: copy
        for path, copy in copies.items()
        if copy.state == "placed" or (copy.state == "begun" and os.path.lexists(path))
    }


def add_to_record(root: Path, copy: Copy) -> None:
    with (root / SORTING_RECORD).open("a", encoding="ascii") as record:
        record.write("\n" + json.dumps(copy._asdict()))


def hash_of(path: str | Path) -> str | None:
    from scenecli.images.decode import content_hash, read_file

    try:
        return content_hash(read_file(path))
    except UnreadableImage:
        return None


def with_guesses(source: str, entries: dict[str, Entry]) -> dict[str, Entry]:
    """`entries`, by absolute path, with the labels in sorted folders set right, however far up or down those are."""
    if source.lower().endswith(LIST_SUFFIXES) and os.path.isfile(source):
        return entries

    @functools.cache
    def root_of(folder: str) -> str | None:
        if os.path.isfile(os.path.join(folder, SORTING_RECORD)):
            return folder
        return None if folder == (parent := os.path.dirname(folder)) else root_of(parent)

    @functools.cache
    def root_above(folder: str) -> str | None:
        """A sorted folder's record is about its subfolders only."""
        return root_of(os.path.dirname(os.path.realpath(folder)))

    by_root: dict[str, dict[Path, Entry]] = defaultdict(dict)
    for path, entry in entries.items():
        if (root := root_above(path.rpartition(os.sep)[0])) and _labelled_by_folder(path, entry):
            by_root[root][Path(path)] = entry
    mended = dict(entries)
    for root, inside in by_root.items():
        mended |= {str(path): entry for path, entry in _Sorting(Path(root)).mended(inside).items()}
    return mended


def _labelled_by_folder(path: str, entry: Entry) -> bool:
    """A label that a list in the folder gives is the list's."""
    return entry.label is None or _last_part(entry.label) in map(class_key, Path(path).parent.parts)


def _last_part(label: str) -> str:
    return class_key(label.rpartition("/")[2])


class _Sorting:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._labels: dict[str, str | None] = dict.fromkeys(SET_APART)
        self._named: dict[str, list[Copy]] = defaultdict(list)
        self._sized: dict[int, list[Copy]] = defaultdict(list)
        for copy in read_record(root).values():
            self._labels[copy.folder] = copy.label
            self._named[copy.name].append(copy)
            self._sized[copy.size].append(copy)

    def mended(self, entries: Mapping[Path, Entry]) -> dict[Path, Entry]:
        copies = {path: copy for path, entry in entries.items() if (copy := self._copy_at(path, entry))}
        renamed = self._renamed(copies)
        mended = {}
        for path, entry in entries.items():
            folder, copy = path.parent.name, copies.get(path)
            if folder in SET_APART:
                mended[path] = entry._replace(label=None, suggested=True)
            elif copy and _in_folder(path, entry, copy.folder):
                mended[path] = entry._replace(label=entry.label and copy.label, suggested=True)
            elif copy:
                guessed = renamed.get(copy.folder) == folder
                mended[path] = entry._replace(label=entry.label and self._labels.get(folder, folder), suggested=guessed)
        return mended

    def _copy_at(self, path: Path, entry: Entry) -> Copy | None:
        """The one that this file is: as it was or moved, else edited where it lies, else renamed."""
        named = self._named.get(path.name, [])
        here = [copy for copy in named if _in_folder(path, entry, copy.folder)]
        if known := [copy for copy in (*here, *named) if copy.size == entry.size] or here:
            return known[0]
        content = hash_of(path) if entry.size in self._sized else None
        return next((copy for copy in self._sized.get(entry.size, ()) if copy.hash == content), None)

    def _renamed(self, copies: Mapping[Path, Copy]) -> dict[str, str]:
        """The new names of class folders. Renaming one confirms none of its photos."""
        places: dict[str, Counter[str]] = defaultdict(Counter)
        for path, copy in copies.items():
            places[copy.folder][path.parent.name] += 1
        return {
            old: new
            for old, counts in places.items()
            if (new := counts.most_common(1)[0][0]) not in self._labels
            and self._labels[old]
            and not (self._root / old).is_dir()
        }


def _in_folder(path: Path, entry: Entry, folder: str) -> bool:
    """It may since have been put under a split's folder, or a year's."""
    return class_key(folder) in (class_key(path.parent.name), _last_part(entry.label or ""))
