"""Noticing a list that gives a photo several labels, which must not pass for classes such as `forest;river`."""

import re
from collections import Counter
from collections.abc import Collection

from scenecli.errors import SceneError
from scenecli.sources.columns import Columns
from scenecli.sources.entries import quoted
from scenecli.sources.label_cells import TITLES_OF_SEVERAL, names_in_cell, separator_of, written_as_list
from scenecli.sources.lists import Listed, columns_set
from scenecli.sources.refusals import MULTI_LABEL, Ambiguous, column_flag
from scenecli.sources.sheet import Sheet

_BRACKETED = re.compile(r"[\[{(].*,.*[\]})]", re.DOTALL)
_NUMBERS = re.compile(r"\d+([ ,]+\d+)+")


def refuse_several_in_a_row(sheet: Sheet, columns: Columns, listed: Listed) -> None:
    if refusal := several_in_a_row(sheet, columns, listed):
        raise refusal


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
    if columns.label is None or columns.whole or sheet.is_own_output:
        return None
    labels, title = {entry.label for _, entry in listed.entries if entry.label}, sheet.name_of(columns.label)
    if several := several_in_one(labels, title):
        line, entry = next(each for each in listed.entries if each[1].label == several)
        # A folder of that name shows that it is one class.
        if several not in entry.path.split("/"):
            separator = separator_of(labels, spaces_divide=True)
            names = [name for label in labels for name in names_in_cell(label, separator)]
            return Ambiguous(
                f"{sheet.source}, line {line}: '{several}' looks like several labels.",
                {MULTI_LABEL: names, column_flag("class", title): labels},
            )
    return None


def several_in_one(labels: Collection[str], title: str = "") -> str | None:
    """One of a list's different `labels` that is really several, if there is such a one.

    Commas and spaces also occur within names. They divide only where the parts turn up in other labels too.
    """
    for label in sorted(labels):
        if written_as_list(label) and not label[1:2].isdecimal():
            return label
        if re.search(r"\S\s*[;|]\s*\S", label) or _BRACKETED.fullmatch(label) or _NUMBERS.fullmatch(label):
            return label
    if joined := _joined(labels, ","):
        return joined[0]
    joined = _joined(labels, " ")
    stand_alone = any(word in labels for label in joined for word in label.split())
    if joined and ((stand_alone and 4 * len(joined) >= len(labels)) or title.casefold() in TITLES_OF_SEVERAL):
        return joined[0]
    extended = _extended(labels)
    return extended[0] if extended and 4 * len(extended) >= len(labels) else None


def _extended(labels: Collection[str]) -> list[str]:
    """Those that are another label of several words with one word more, as sets of tags are."""
    words = {label: frozenset(label.split()) for label in labels}
    known = set(words.values())
    return sorted(label for label, own in words.items() if len(own) > 2 and any(own - {word} in known for word in own))


def _joined(labels: Collection[str], separator: str) -> list[str]:
    parts = {label: {part.strip() for part in label.split(separator)} - {""} for label in labels}
    uses = Counter(part for own in parts.values() for part in own)
    return sorted(
        label
        for label, own in parts.items()
        if len(own) > 1 and (all(uses[part] > 1 for part in own) or (separator == "," and not own.isdisjoint(labels)))
    )
