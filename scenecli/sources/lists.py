"""The photos of one list, with their labels, splits and groups."""

import os
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.sources.columns import NO_SPLIT, Columns, spare
from scenecli.sources.entries import Entry, Skipped
from scenecli.sources.folder_names import splits_among
from scenecli.sources.label_cells import is_missing
from scenecli.sources.labels import class_key, natural_order
from scenecli.sources.locate import File
from scenecli.sources.refusals import column_flag
from scenecli.sources.row_labels import labelled_splits, labels_of, refuse_unclear_cells, with_odd_separators
from scenecli.sources.sheet import Sheet
from scenecli.sources.tables import Row
from scenecli.sources.true_false import flagged_split, is_true, split_of_the_rest
from scenecli.wording import counted, some

_NUMBERED_SPLITS = {"0": "train", "1": "val", "2": "test"}


class Listed(NamedTuple):
    """One list's entries, in its own order and perhaps repeated, each with its line.

    A row of a multi-label list gives one entry for each of its labels.
    """

    file: str
    entries: list[tuple[int, Entry]]
    skipped: list[Skipped]
    notes: list[str]
    # The names of its columns that have no role.
    unused: list[str]


def read_list(sheet: Sheet, columns: Columns) -> Listed:
    divides_cells = bool(columns.sets and columns.sets.separator)
    if divides_cells:
        refuse_unclear_cells(sheet, columns)
    reader = _RowReader(sheet, columns)
    for row in sheet.body:
        reader.read(row)
    entries = with_odd_separators(reader.entries) if divides_cells and not sheet.is_own_output else reader.entries
    unused = [] if sheet.is_own_output else list(map(sheet.name_of, spare(sheet, columns)))
    return Listed(sheet.file, entries, reader.skipped(), notes=sheet.notes + reader.notes(), unused=unused)


def unused_columns(lists: Sequence[Listed]) -> list[str]:
    """A note that names them, if there are any."""
    names = natural_order({name for listed in lists for name in listed.unused})
    hint = "--columns gives one a role, as in group=NAME."
    return [f"Columns that are not used: {some([*map(repr, names)], 12)}. {hint}"] if names else []


class _RowReader:
    """Gathers what the rows of one list give, and why the others give nothing."""

    def __init__(self, sheet: Sheet, columns: Columns) -> None:
        self.entries: list[tuple[int, Entry]] = []
        self._skipped: list[Skipped] = []
        self._denied: list[Skipped] = []
        self._lines_with_no_photo: list[int] = []
        self._doubted = 0
        self._sheet, self._columns = sheet, columns
        self._splits = _splits_by_cell(sheet, columns)
        self._labelled_splits = labelled_splits(sheet, columns) if columns.sets else set()
        self._all_guessed = sheet.holds_guesses and columns.origin is None
        self._unfamiliar, self._accepted = sheet.column_named("unfamiliar"), sheet.column_named("accepted")
        self._has_suffixes = named_like_photo(sheet.photos[0].cell(sheet.path))

    def read(self, row: Row) -> None:
        sheet, columns, locator = self._sheet, self._columns, self._sheet.locator
        name = row.cell(sheet.path)
        found = locator.find(name)
        if (not found and _has_break(name)) or self._label_runs_on(row):
            raise SceneError(f"{sheet.source}, line {row.line}: a cell runs on to the next line. Close its quote.")
        path = found.path if found else locator.path_of(name)
        if locator.contents.excluded(path):
            return
        labels = labels_of(sheet, columns, row, row.cell(columns.split) in self._labelled_splits)
        if not found and (named_like_photo(name) or "/" in name or (name and not self._has_suffixes)):
            self._skipped.append(self._at(row, path, _fault(sheet, name)))
        elif not found:
            self._lines_with_no_photo.append(row.line)
        elif columns.present is not None and not is_true(row.cell(columns.present)):
            self._denied.append(self._at(row, path, "no label that holds"))
        elif columns.labels and not labels:
            self._skipped.append(self._at(row, path, "no label"))
        else:
            self._add(row, found, labels)

    def skipped(self) -> list[Skipped]:
        labelled = {entry.path for _, entry in self.entries} if self._denied else set()
        return self._skipped + [each for each in self._denied if each.path not in labelled]

    def notes(self) -> list[str]:
        name, notes = posixpath.basename(self._sheet.file), []
        if lines := self._lines_with_no_photo:
            notes.append(f"Passed over {counted(len(lines), 'row')} with no photo in {name}, from line {lines[0]}.")
        if self._doubted:
            notes.append(
                f"Took no label from {counted(self._doubted, 'row')} of {name} that the model doubted. "
                "Clear `label_origin` in those that you have checked."
            )
        return notes

    def _add(self, row: Row, file: File, labels: Sequence[str]) -> None:
        is_marked = row.cell(self._columns.origin) == "suggested"
        if is_marked and self._is_doubted(row):
            labels = []
            self._doubted += 1
        split, group = self._split_of(row), row.cell(self._columns.group)
        for label in labels or [""]:
            entry = Entry(
                path=file.path,
                label=label or None,
                split=split,
                group=None if is_missing(group) else group,
                size=file.status.st_size,
                mtime_ns=file.status.st_mtime_ns,
                ctime_ns=file.status.st_ctime_ns,
                suggested=self._columns.labels and (self._all_guessed or is_marked),
            )
            self.entries.append((row.line, entry))

    def _split_of(self, row: Row) -> str | None:
        cell = row.cell(self._columns.split)
        if cell and cell not in self._splits and class_key(cell) != NO_SPLIT:
            raise SceneError(
                f"{self._sheet.source}, line {row.line}: '{cell}' is not a split. Use train, val or test, "
                "or pass the column over with `--columns split=none`."
            )
        return self._splits.get(cell)

    def _is_doubted(self, row: Row) -> bool:
        """By the model that made this guess."""
        accepted = row.cell(self._accepted)
        return is_true(row.cell(self._unfamiliar)) or bool(accepted and not is_true(accepted))

    def _label_runs_on(self, row: Row) -> bool:
        cells = "".join(map(row.cell, self._columns.worded))
        return _has_break(cells) and not self._sheet.is_own_output

    def _at(self, row: Row, path: str, why: str) -> Skipped:
        return Skipped(path, f"{why} ({posixpath.basename(self._sheet.file)}, line {row.line})")


def _has_break(cell: str) -> bool:
    return "\n" in cell or "\r" in cell


def _splits_by_cell(sheet: Sheet, columns: Columns) -> dict[str, str]:
    if (column := columns.split) is None:
        return {}
    cells = set(sheet.values(column))
    if flagged := flagged_split(sheet, column):
        return {cell: flagged if is_true(cell) else split_of_the_rest(flagged) for cell in cells if cell}
    if cells - {""} == _NUMBERED_SPLITS.keys():
        if columns.split_declared:
            return _NUMBERED_SPLITS
        raise SceneError(
            f"{sheet.source} numbers its splits. If 0, 1 and 2 are train, val and test, give "
            f"`{column_flag('split', sheet.name_of(column))}`. Or pass the column over with `--columns split=none`."
        )
    return splits_among(cells)


def _fault(sheet: Sheet, name: str) -> str:
    locator = sheet.locator
    if locator.place.base is None:
        return "fits several files" if locator.fitting(name) else "missing"
    return "not a readable file" if os.path.lexists(os.path.join(locator.root, locator.path_of(name))) else "missing"
