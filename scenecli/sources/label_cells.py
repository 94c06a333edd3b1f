"""The names in a cell that holds several labels."""

import ast
import csv
import io
import json
import re
from collections.abc import Collection, Set
from contextlib import suppress
from functools import lru_cache

from scenecli.label_sets import NO_LABELS
from scenecli.sources.cells import cell_text
from scenecli.sources.labels import class_key

TITLES_OF_SEVERAL = ("tags", "keywords", "attributes")
SAYS_NONE = ("[]", NO_LABELS)
# The strongest first.
_SEPARATORS = (";", "|", ",", " ")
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
        if _BRACKETED.fullmatch(cell) and ";" not in cell:
            cell, separator = cell[1:-1], "," if "," in cell else " "
        rows = csv.reader(io.StringIO(cell.replace(separator, ";"), newline=""), delimiter=";", skipinitialspace=True)
        names = [name for row in rows for name in row]
    return tuple(filter(None, map(str.strip, names)))


def names_meant(text: str, known: Set[str]) -> tuple[str, ...]:
    """The labels that a person means by `text`, in a dataset whose classes have the `known` keys.

    Semicolons divide it. Another separator does only where that gives known classes.
    """
    readings = [(text,), *(names_in_cell(text, separator) for separator in _SEPARATORS)]
    return next((names for names in readings if known >= set(map(class_key, names))), readings[1])


def written_as_list(cell: str) -> list[str] | None:
    """The items of a JSON or Python list. NumPy prints its arrays without the commas."""
    if _BRACKETED.fullmatch(cell):
        for parse, text in (json.loads, cell), (ast.literal_eval, re.sub(r"'\s+'", "','", cell)):
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                if isinstance(items := parse(text), list | tuple | set):
                    return list(map(cell_text, items))
    return None


def separator_of(cells: Collection[str], spaces_divide: bool) -> str:
    """The strongest that the cells use: beside semicolons, a comma is part of a name."""
    if any(map(written_as_list, cells)):
        return ";"
    separators = _SEPARATORS if spaces_divide else _SEPARATORS[:-1]
    plain = [cell for cell in cells if not _BRACKETED.fullmatch(cell)]
    return next((each for each in separators if any(each in cell for cell in plain)), ";")
