"""Columns that hold only true and false, however those are written."""

from functools import lru_cache

from scenecli.sources.folder_names import plain_split
from scenecli.sources.labels import as_number, words_of
from scenecli.sources.sheet import Sheet

# A spreadsheet saves true and false in its own language.
_TRUE = ("true", "yes", "y", "x", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro")
_FALSE = ("false", "no", "n", "", "falsch", "faux", "falso", "onwaar")
_TRUTH = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
# What annotators note about a photo, rather than what it shows.
_REMARKS = frozenset(
    {"difficult", "occluded", "truncated", "ambiguous", "uncertain", "unsure", "duplicate", "corrupt", "corrupted"}
    | {"valid", "invalid", "verified", "checked", "reviewed", "approved", "rejected", "flagged", "done"}
    | {"keep", "include", "included", "exclude", "excluded", "ignore", "ignored", "skip", "skipped"}
)


def is_true(cell: str) -> bool:
    return bool(truth(cell))


@lru_cache(maxsize=256)
def truth(cell: str) -> bool | None:
    """None for a cell that is neither true nor false."""
    number = as_number(cell)
    return number == 1 if number in (-1, 0, 1) else _TRUTH.get(cell.casefold())


def flagged_split(sheet: Sheet, column: int) -> str | None:
    """The split that a true/false column such as `is_valid` stands for."""
    title = sheet.title_of(column)
    split = plain_split(" ".join(word for word in words_of(title) if word not in ("is", "in", "for")))
    return split if split and is_flag(sheet, column) else None


def split_of_the_rest(flagged: str) -> str:
    """That of the photos for which the column of the `flagged` split is false."""
    return "test" if flagged == "train" else "train"


def is_flag(sheet: Sheet, column: int) -> bool:
    return all(truth(row.cell(column)) is not None for row in sheet.photos)


def is_remark(sheet: Sheet, column: int) -> bool:
    return sheet.titles[column].removeprefix("is") in _REMARKS
