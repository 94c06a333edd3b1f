"""The files in a folder that name its photos, and what each could say about them."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.sources.columns import Columns, find_columns, no_such_column
from scenecli.sources.contents import Contents, folder_of, stem_key
from scenecli.sources.labels import words_of
from scenecli.sources.lists import Listed, read_list
from scenecli.sources.locate import SeveralFolders, split_of_list
from scenecli.sources.reading import NONE, Reading, column_names
from scenecli.sources.refusals import NotAList, PhotosAbsent, naming
from scenecli.sources.sheet import HEADERS, Sheet, open_sheet, title_key
from scenecli.sources.split_folders import Parts
from scenecli.sources.tables import LIST_SUFFIXES, labels_file
from scenecli.sources.walk import Patterns, is_hidden

LABELS_FILE = re.compile("label|class|annot|truth", re.IGNORECASE)
ANSWERS_FILE = re.compile("submission|prediction", re.IGNORECASE)
TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".xlsx")
# A folder with more files of one kind than this holds one for each photo.
_MOST_LISTS = 100


@dataclass(frozen=True)
class Candidate:
    sheet: Sheet
    columns: Columns

    @cached_property
    def listed(self) -> Listed:
        return read_list(self.sheet, self.columns)

    @property
    def stem(self) -> str:
        return posixpath.splitext(posixpath.basename(self.sheet.file))[0]

    @property
    def is_of_split(self) -> bool:
        return bool(split_of_list(self.sheet.file)) or "trainval" in words_of(self.sheet.file)

    @property
    def is_named_for_labels(self) -> bool:
        return bool(LABELS_FILE.search(posixpath.basename(self.sheet.file)))

    @property
    def may_label(self) -> bool:
        return self.columns.labels or bool(self.columns.rivals)

    @cached_property
    def folders(self) -> set[Parts]:
        """Those that its photos lie in."""
        files = map(self.sheet.locator.find, self.sheet.values(self.sheet.path))
        return {folder_of(f"{folder}/") for folder in {posixpath.dirname(file.path) for file in files if file}}

    def without_labels(self) -> "Candidate":
        return Candidate(
            self.sheet, replace(self.columns, label=None, further=(), one_hot=(), rivals=(), declared=False)
        )


def open_candidate(contents: Contents, file: str, reading: Reading, classes: frozenset[str] = frozenset()) -> Candidate:
    """Raises `UnknownColumn` if it is the only list and lacks a column. Of several lists, some may lack it."""
    sheet = open_sheet(contents, file, reading.columns.get("path"))
    given = dict(reading.columns) | ({"label": NONE} if reading.class_depth else {})
    for role, names in reading.columns.items():
        lacking = [name for name in column_names(role, names) if sheet.column_named(name) is None]
        if lacking and contents.only_list:
            raise no_such_column(sheet, lacking[0])
        if lacking and role != "ignore":
            del given[role]
            given |= {"label": NONE} if role in ("label", "class") else {}
    columns = find_columns(sheet, given, classes)
    return Candidate(sheet, replace(columns, whole=True, further=()) if reading.multi_label is False else columns)


def find_candidates(contents: Contents, reading: Reading, classes: frozenset[str], notes: list[str]) -> list[Candidate]:
    """Every list in the folder that may be adopted. `notes` gains a line for each that is passed over for a reason."""
    if reading.lists:
        return _asked_for(contents, reading, classes)
    candidates = []
    empty: list[str] = []
    for file in list_files(contents):
        name = posixpath.basename(file)
        telling = bool(split_of_list(name) or LABELS_FILE.search(name))
        if ANSWERS_FILE.search(name) or (reading.class_depth and not split_of_list(file)):
            continue
        try:
            candidate = open_candidate(contents, file, reading, classes)
        except NotAList:
            empty += [file] if telling and file.lower().endswith(TABLE_SUFFIXES) else []
            continue
        except PhotosAbsent as error:
            notes += [f"Did not use {error}"] if len(notes) < 3 else []
            continue
        except SceneError as error:
            is_table = file.lower().endswith(TABLE_SUFFIXES)
            if (telling or is_table) and not _by_chance(error, contents, file):
                raise SceneError(
                    f"{error} To read the folder without it, give `{naming('--exclude', [file])}`."
                ) from error
            continue
        if candidate.sheet.is_own_output:
            notes.append(f"Did not use {file}, which `scene` wrote. To use it, add it by name.")
        elif _has_one_label(candidate):
            notes.append(f"{file} has one label on every row, so it labels nothing. To use it, add it by name.")
            candidates.append(candidate.without_labels())
        elif not _is_key_to_classes(candidate):
            candidates.append(candidate)
    if empty and not candidates:
        notes.append(f"Did not use {empty[0]}, which names none of the photos.")
    return candidates


def list_files(contents: Contents, suffixes: tuple[str, ...] = LIST_SUFFIXES) -> Iterator[str]:
    """The files of these kinds, but for those that each go with one photo."""
    for folder in contents.folders:
        names = sorted(name for name in folder.others if name.lower().endswith(suffixes) and not is_hidden(name))
        names = [
            name
            for name in names
            if stem_key(posixpath.splitext(name)[0]) not in contents.by_stem or split_of_list(name)
        ]
        if len(names) > _MOST_LISTS:
            names = [name for name in names if name.lower().endswith(TABLE_SUFFIXES)]
        paths = [path for name in names if (path := contents.root / folder.prefix / name).is_file()]
        partners = set(map(labels_file, paths))
        yield from (folder.prefix + path.name for path in paths if path not in partners)


def _asked_for(contents: Contents, reading: Reading, classes: frozenset[str]) -> list[Candidate]:
    files = []
    for pattern in reading.lists:
        if not (matching := list(filter(Patterns([pattern]), list_files(contents)))):
            raise SceneError(f"No list in {contents.root} fits --list {pattern}.")
        files += matching
    return [open_candidate(contents, file, reading, classes) for file in dict.fromkeys(files)]


def _by_chance(error: SceneError, contents: Contents, file: str) -> bool:
    """Whether it is a table of numbers, some of which happen to be the stems of photos."""
    if not isinstance(error, SeveralFolders):
        return False
    rows = contents.table(file).rows
    titled = not set(HEADERS["label"]).isdisjoint(map(title_key, rows[0].cells))
    return not titled and not any(named_like_photo(cell) for row in rows[:200] for cell in row.cells)


def _has_one_label(candidate: Candidate) -> bool:
    sheet, columns = candidate.sheet, candidate.columns
    if not columns.labels or len(sheet.photos) < 2:
        return False
    labels = {tuple(map(row.cell, columns.one_hot or columns.worded)) for row in sheet.photos}
    return len(labels) == 1


def _is_key_to_classes(candidate: Candidate) -> bool:
    """Whether it is rows such as `1 beach` and `2 forest`, beside photos called 1.jpg and 2.jpg."""
    sheet, label = candidate.sheet, candidate.columns.label
    if candidate.is_of_split or label is None or not all(map(str.isdecimal, sheet.values(sheet.path))):
        return False
    return len(set(sheet.values(label))) == len(sheet.photos)
