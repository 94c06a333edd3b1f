"""The names in a cell that holds several labels."""

import ast
import csv
import re
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache

from scenecli.label_sets import NO_LABELS
from scenecli.sources.cells import cell_text

TITLES_OF_SEVERAL = ("tags", "keywords", "attributes")
SAYS_NONE = ("[]", NO_LABELS)
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(.*,.*\)", re.DOTALL)


@lru_cache(maxsize=4096)
def names_in_cell(cell: str, separator: str) -> tuple[str, ...]:
    """A semicolon always divides, and so does `separator`. With no separator, the cell is one name."""
    if not cell or cell in SAYS_NONE:
        return ()
    if not separator:
        return (cell,)
    names = written_as_list(cell)
    if names is None:
        if _BRACKETED.fullmatch(cell):
            cell, separator = cell[1:-1], "," if "," in cell else " "
        names = next(csv.reader([cell.replace(separator, ";")], delimiter=";", skipinitialspace=True))
    return tuple(filter(None, map(str.strip, names)))


def written_as_list(cell: str) -> list[str] | None:
    """The items of a JSON or Python list. NumPy prints its arrays without the commas."""
    if _BRACKETED.fullmatch(cell):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            items = ast.literal_eval(re.sub(r"'\s+'", "','", cell))
            if isinstance(items, list | tuple | set):
                # JSON escapes a rare character as two halves, which Python leaves apart.
                return [_whole_characters(cell_text(item)) for item in items]
    return None


def _whole_characters(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def separator_of(cells: Collection[str], spaces_divide: bool) -> str:
    """The strongest that the cells use: beside semicolons, a comma is part of a name."""
    plain = [cell for cell in cells if not _BRACKETED.fullmatch(cell)]
    return next((each for each in ";|," + " " * spaces_divide if any(each in cell for cell in plain)), ";")
