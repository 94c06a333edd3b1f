"""Photos, labels, splits and groups from one list or several."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.label_sets import as_cell
from scenecli.results.datasets import SPLITS
from scenecli.sources.columns import NO_SPLIT, Columns, flagged_split, is_true
from scenecli.sources.entries import NOTHING, Entry, Skipped, is_widespread
from scenecli.sources.folder_names import is_for_prediction, splits_among
from scenecli.sources.label_cells import (
    MISSING,
    SAYS_NONE,
    has_other_structure,
    names_in_cell,
    places_set,
    written_as_list,
)
from scenecli.sources.labels import class_key, words_of
from scenecli.sources.locate import split_of_list
from scenecli.sources.refusals import column_flag
from scenecli.sources.sheet import Sheet
from scenecli.sources.tables import Row
from scenecli.wording import counted

_NUMBERED_SPLITS = {"0": "train", "1": "val", "2": "test"}
_TYPED_LIST = re.compile(r'[^;"]*[,|][^;"]*')


class Listed(NamedTuple):
    """One list's entries, in its own order and perhaps repeated, each with its line.

    A row of a multi-label list gives one entry for each of its labels.
    """

    file: str
    entries: list[tuple[int, Entry]]
    skipped: list[Skipped]
    notes: list[str]


@dataclass
class Combined:
    # By path. Those that no list gives a label are here too.
    entries: dict[str, Entry] = field(default_factory=dict)
    # Why each photo that was given two labels is left out.
    disputed: dict[str, str] = field(default_factory=dict)
    # Those that were given two splits.
    straddling: set[str] = field(default_factory=set)
    # Where the lists are multi-label: all the labels of each photo.
    labels: dict[str, list[str]] = field(default_factory=dict)

    def is_widespread(self, photos: int) -> bool:
        return is_widespread(photos, len(self.entries) + len(self.disputed))

    def spread(self) -> list[Entry]:
        """One entry for each photo and label."""
        others = [entry for path, entry in self.entries.items() if path not in self.labels]
        return others + [self.entries[path]._replace(label=name) for path, own in self.labels.items() for name in own]


def read_list(sheet: Sheet, columns: Columns) -> Listed:
    locator, name_of_list = sheet.locator, posixpath.basename(sheet.file)
    splits = _splits_by_cell(sheet, columns)
    guessed = sheet.holds_guesses and columns.origin is None
    unfamiliar, accepted = sheet.column_named("unfamiliar"), sheet.column_named("accepted")
    has_suffixes = named_like_photo(sheet.photos[0].cell(sheet.path))
    # A split in which no row has a label is not labelled, as the test photos of a competition are not.
    labelled_splits = {
        row.cell(columns.split) for row in sheet.body if columns.sets and label_text(sheet, columns, row)
    }
    if columns.sets and columns.sets.separator:
        _refuse_unclear_cells(sheet, columns)
    entries, skipped, strays, denied, doubtful = [], [], [], [], 0
    for row in sheet.body:
        name, split = row.cell(sheet.path), row.cell(columns.split)
        label, *more = _labels(sheet, columns, row, split in labelled_splits) or [""]
        found = locator.find(name)
        runs_on = _has_break(row.cell(columns.label)) or any(_has_break(row.cell(n)) for n in columns.further)
        if (runs_on and not sheet.is_own_output) or (not found and _has_break(name)):
            raise SceneError(f"{sheet.source}, line {row.line}: a cell runs on to the next line. Close its quote.")
        if locator.contents.excluded(found.path if found else locator.path_of(name)):
            continue
        if not found:
            if named_like_photo(name) or "/" in name or (name and not has_suffixes):
                skipped.append(
                    Skipped(locator.path_of(name), f"{_fault(sheet, name)} ({name_of_list}, line {row.line})")
                )
            else:
                strays.append(row.line)
        elif columns.present is not None and not is_true(row.cell(columns.present)):
            denied.append(Skipped(found.path, f"no label that holds ({name_of_list}, line {row.line})"))
        elif columns.labels and not label:
            skipped.append(Skipped(found.path, f"no label ({name_of_list}, line {row.line})"))
        elif split and split not in splits and class_key(split) != NO_SPLIT:
            raise SceneError(
                f"{sheet.source}, line {row.line}: '{split}' is not a split. Use train, val or test, "
                "or pass the column over with `--columns split=none`."
            )
        else:
            path, status = found
            group, marked = row.cell(columns.group) or None, row.cell(columns.origin) == "suggested"
            suggested = columns.labels and (guessed or marked)
            # The model itself did not believe this guess.
            doubted = is_true(row.cell(unfamiliar)) or (row.cell(accepted) and not is_true(row.cell(accepted)))
            if marked and doubted:
                label, more, doubtful = "", [], doubtful + 1
            size, mtime_ns, ctime_ns = status.st_size, status.st_mtime_ns, status.st_ctime_ns
            entry = Entry(path, label or None, splits.get(split), group, size, mtime_ns, ctime_ns, suggested)
            entries.append((row.line, entry))
            entries += [(row.line, entry._replace(label=other)) for other in more]
    if columns.sets and columns.sets.separator and not sheet.is_own_output:
        entries = _with_odd_separators(entries)
    notes = [
        f"Passed over {counted(len(strays), 'row')} with no photo in {name_of_list}, from line {line}."
        for line in strays[:1]
    ]
    if doubtful:
        notes.append(
            f"Took no label from {counted(doubtful, 'row')} of {name_of_list} that the model doubted. "
            "Clear `label_origin` in those that you have checked."
        )
    labelled = {entry.path for _, entry in entries} if denied else set()
    skipped += [each for each in denied if each.path not in labelled]
    return Listed(sheet.file, entries, skipped, sheet.notes + notes)


def combine(lists: Sequence[Listed], multi_label: bool = False) -> Combined:
    """One entry a photo. One that is given two splits takes the earlier."""
    combined = Combined()
    kept = combined.entries
    labelled_at: dict[str, tuple[str, int]] = {}
    by_name = splits_among(filter(None, (split_of_list(listed.file) for listed in lists)))
    for listed in lists:
        own_split = by_name.get(split_of_list(listed.file) or "")
        for line, entry in listed.entries:
            if own_split and not entry.split:
                entry = entry._replace(split=own_split)
            if entry.label:
                labelled_at.setdefault(entry.path, (listed.file, line))
                if multi_label:
                    combined.labels.setdefault(entry.path, []).append(entry.label)
            if (first := kept.setdefault(entry.path, entry)) is entry:
                continue
            if not multi_label and first.label and entry.label and class_key(first.label) != class_key(entry.label):
                first_file, first_line = labelled_at[entry.path]
                combined.disputed[entry.path] = (
                    f"labelled both '{first.label}' ({first_file}, line {first_line}) "
                    f"and '{entry.label}' ({listed.file}, line {line})"
                )
            splits = [split for split in SPLITS if split in (first.split, entry.split)]
            if len(splits) > 1:
                combined.straddling.add(entry.path)
            leading = first if first.label else entry
            kept[entry.path] = leading._replace(split=next(iter(splits), None), group=first.group or entry.group)
    # `trainval` is train, but for the photos that another list calls val.
    for listed in lists:
        if "trainval" in words_of(listed.file):
            kept |= {e.path: kept[e.path]._replace(split=kept[e.path].split or "train") for _, e in listed.entries}
    for path in combined.disputed:
        del kept[path]
    return combined


def label_text(sheet: Sheet, columns: Columns, row: Row) -> str:
    """The row's label cell, or the names of its one-hot columns that are set, as one cell would hold them."""
    if not columns.one_hot:
        return row.cell(columns.label) or next(filter(None, map(row.cell, columns.further)), "")
    names = columns_set(sheet, columns, row)
    return (as_cell(names) or "") if len(names) > 1 else "".join(names)


def columns_set(sheet: Sheet, columns: Columns, row: Row) -> list[str]:
    names = (sheet.header[column] for column in columns.one_hot if is_true(row.cell(column)))
    return [name for name in names if not is_for_prediction(name)]


def _labels(sheet: Sheet, columns: Columns, row: Row, split_is_labelled: bool) -> Sequence[str]:
    """Empty for a photo that is not labelled."""
    if (sets := columns.sets) is None or not columns.labels:
        text = label_text(sheet, columns, row)
        return [text] if text and text not in ("[]", "set()") else []
    if columns.one_hot:
        # A row of zeros says none, unless the list marks a photo that waits for its labels in a column of its own.
        waits = any(is_true(row.cell(n)) and is_for_prediction(sheet.header[n]) for n in columns.one_hot)
        has_zeros = any(map(row.cell, columns.one_hot))
        says_none = split_is_labelled and not waits and (has_zeros or sets.blank_is_none)
        return columns_set(sheet, columns, row) or [NOTHING] * says_none
    cells = [row.cell(column) for column in (columns.label, *columns.further)]
    names = [name for cell in cells for name in names_in_cell(cell, sets.separator)]
    if sets.by_place and names:
        return places_set(names) or [NOTHING]
    if names and sets.separator and not sheet.is_own_output:
        return [name for name in names if name not in MISSING]
    says_none = cells[0] in SAYS_NONE or written_as_list(cells[0]) == ()
    return names or [NOTHING] * (says_none or (sets.blank_is_none and split_is_labelled))


def _refuse_unclear_cells(sheet: Sheet, columns: Columns) -> None:
    """Those that would be cut into something other than labels."""
    guesses = (row.cell(columns.label) for row in sheet.photos if row.cell(columns.origin) == "suggested")
    guessed = {name for cell in guesses for name in names_in_cell(cell, ";")}
    for row in sheet.photos:
        for cell in map(row.cell, (columns.label, *columns.further)):
            if has_other_structure(cell):
                raise SceneError(
                    f"{sheet.source}, line {row.line}: '{cell[:80]}' is not a plain list of labels. "
                    "Write them as sea;sunset, or name another column with --columns."
                )
            if sheet.holds_guesses and _TYPED_LIST.fullmatch(cell) and cell not in guessed:
                raise SceneError(
                    f"{sheet.source}, line {row.line}: '{cell}' may be one label or several. "
                    "Put semicolons between several, or a semicolon after one."
                )


def _with_odd_separators(entries: list[tuple[int, Entry]]) -> list[tuple[int, Entry]]:
    """Among semicolons, `forest,river` is two labels all the same, if the list has both of them."""
    labels = {entry.label for _, entry in entries if entry.label}
    known = set(map(class_key, labels))
    parts = {label: names_in_cell(label.replace("|", ","), ",") for label in labels if "," in label or "|" in label}
    several = {label: names for label, names in parts.items() if names and known >= set(map(class_key, names))}
    kept = [each for each in entries if each[1].label not in several]
    divided = [
        (line, entry._replace(label=name)) for line, entry in entries for name in several.get(entry.label or "", ())
    ]
    return kept + divided


def _has_break(cell: str) -> bool:
    return "\n" in cell or "\r" in cell


def _splits_by_cell(sheet: Sheet, columns: Columns) -> dict[str, str]:
    if (column := columns.split) is None:
        return {}
    cells = set(sheet.values(column))
    if flagged := flagged_split(sheet, column):
        return {cell: flagged if is_true(cell) else "test" if flagged == "train" else "train" for cell in cells if cell}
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
