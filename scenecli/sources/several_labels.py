"""Cells that must not pass for one class: several labels, as in `forest;river`, and missing values, as in `nan`."""

from scenecli.errors import SceneError
from scenecli.sources.columns import Columns
from scenecli.sources.entries import quoted
from scenecli.sources.label_cells import is_missing
from scenecli.sources.lists import Listed
from scenecli.sources.mixing import names_if_several, several_in_one
from scenecli.sources.refusals import MULTI_LABEL, SINGLE_LABEL, Ambiguous, column_flag
from scenecli.sources.row_labels import columns_set
from scenecli.sources.sheet import Sheet


def refuse_several_in_a_row(sheet: Sheet, columns: Columns, listed: Listed) -> None:
    if refusal := several_in_a_row(sheet, columns, listed):
        raise refusal


def refuse_missing_values(sheet: Sheet, columns: Columns, listed: Listed) -> None:
    if columns.label is None or columns.whole or sheet.is_own_output:
        return
    # Where all the classes are signs, as `+` and `-` are, none stands out.
    if not any(each.isalnum() for _, entry in listed.entries for each in entry.label or ""):
        return
    for line, entry in listed.entries:
        if entry.label and is_missing(entry.label) and entry.label not in entry.path.split("/"):
            raise SceneError(
                f"{sheet.source}, line {line}: '{entry.label}' looks like a missing value. Empty those "
                f"cells. If it is a class, give `{column_flag('class', sheet.name_of(columns.label))}`."
            )


def several_in_a_row(sheet: Sheet, columns: Columns, listed: Listed) -> SceneError | None:
    """Why the list cannot be read with one label a photo, if one of its rows seems to give several."""
    if columns.one_hot:
        for row in sheet.photos:
            if len(names := columns_set(sheet, columns, row)) > 1:
                return SceneError(
                    f"{sheet.source}, line {row.line}: this photo has several labels, {quoted(names)}. "
                    f"Give `{MULTI_LABEL}`, or keep one in each row, "
                    f"or learn one column with `{column_flag('label', names[0])}`."
                )
    if columns.label is None or columns.whole:
        return None
    labels, title = {entry.label for _, entry in listed.entries if entry.label}, sheet.name_of(columns.label)
    if columns.further:
        cells = {cell for column in columns.worded for cell in sheet.values(column) if cell}
        return Ambiguous(
            f"{sheet.source} has labels in several columns: {quoted([title, *map(sheet.name_of, columns.further)])}.",
            {MULTI_LABEL: names_if_several(cells, title), SINGLE_LABEL: labels},
            f"{SINGLE_LABEL} reads only '{title}', and --columns picks another.",
        )
    if several := _typed_as_several(sheet, listed) if sheet.is_own_output else several_in_one(labels, title):
        line, entry = next(each for each in listed.entries if each[1].label == several)
        # A folder of that name shows that it is one class.
        if several not in entry.path.split("/"):
            return Ambiguous(
                f"{sheet.source}, line {line}: '{several}' looks like several labels.",
                {MULTI_LABEL: names_if_several(labels, title), SINGLE_LABEL: labels},
            )
    return None


def _typed_as_several(sheet: Sheet, listed: Listed) -> str | None:
    """What `scene` wrote is one class, whatever it looks like. A person's correction of a guess may be several."""
    guesses = {entry.label for _, entry in listed.entries if entry.suggested}
    typed = (entry.label or "" for _, entry in listed.entries if sheet.holds_guesses and entry.label not in guesses)
    return next((label for label in typed if ";" in label), None)
