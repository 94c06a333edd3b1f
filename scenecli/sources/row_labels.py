"""The labels that the rows of a list give."""

import re
from collections.abc import Sequence

from scenecli.errors import SceneError
from scenecli.sources.columns import Columns
from scenecli.sources.entries import NOTHING, Entry
from scenecli.sources.folder_names import is_for_prediction
from scenecli.sources.label_cells import (
    SAYS_NONE,
    has_other_structure,
    is_missing,
    names_in_cell,
    places_set,
    written_as_list,
)
from scenecli.sources.labels import class_key
from scenecli.sources.sheet import Sheet
from scenecli.sources.tables import Row
from scenecli.sources.true_false import is_true

_TYPED_LIST = re.compile(r'[^;"]*[,|][^;"]*')


def labelled_splits(sheet: Sheet, columns: Columns) -> set[str]:
    """The cells of the splits in which some row has a label. The test photos of a competition have none."""
    return {
        row.cell(columns.split)
        for row in sheet.photos
        if any(map(row.cell, columns.worded)) or columns_set(sheet, columns, row)
    }


def columns_set(sheet: Sheet, columns: Columns, row: Row) -> list[str]:
    names = (sheet.header[column] for column in columns.one_hot if is_true(row.cell(column)))
    return [name for name in names if not is_for_prediction(name)]


def labels_of(sheet: Sheet, columns: Columns, row: Row, split_is_labelled: bool) -> Sequence[str]:
    """Empty for a photo that is not labelled."""
    if (sets := columns.sets) is None or not columns.labels:
        # A row that gives several is refused before its label is used.
        names = columns_set(sheet, columns, row) if columns.one_hot else map(row.cell, columns.worded)
        return [name for name in names if name not in ("", "[]", "set()")][:1]
    if columns.one_hot:
        # A row of zeros says none, unless the list marks a photo that waits for its labels in a column of its own.
        waits = any(is_true(row.cell(n)) and is_for_prediction(sheet.header[n]) for n in columns.one_hot)
        has_zeros = any(map(row.cell, columns.one_hot))
        says_none = split_is_labelled and not waits and (has_zeros or sets.blank_is_none)
        return columns_set(sheet, columns, row) or [NOTHING] * says_none
    cells = [row.cell(column) for column in columns.worded]
    names = [name for cell in cells for name in names_in_cell(cell, sets.separator)]
    if sets.by_place and names:
        return places_set(names) or [NOTHING]
    if names and sets.separator and not sheet.is_own_output:
        return [name for name in names if not is_missing(name)]
    says_none = cells[0] in SAYS_NONE or written_as_list(cells[0]) == ()
    return names or [NOTHING] * (says_none or (sets.blank_is_none and split_is_labelled))


def refuse_unclear_cells(sheet: Sheet, columns: Columns) -> None:
    """Those that would be cut into something other than labels."""
    guesses = (row.cell(columns.label) for row in sheet.photos if row.cell(columns.origin) == "suggested")
    guessed = {name for cell in guesses for name in names_in_cell(cell, ";")}
    for row in sheet.photos:
        for cell in map(row.cell, columns.worded):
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


def with_odd_separators(entries: list[tuple[int, Entry]]) -> list[tuple[int, Entry]]:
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
