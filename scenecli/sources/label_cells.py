"""The names in a cell that holds several labels."""

import ast
import csv
import io
import json
import re
from collections.abc import Collection, Sequence, Set
from contextlib import suppress
from functools import lru_cache

from scenecli.label_sets import NO_LABELS
from scenecli.sources.cells import cell_text
from scenecli.sources.labels import as_number, class_key

TITLES_OF_SEVERAL = ("tags", "keywords", "attributes")
SAYS_NONE = ("[]", "{}", "()", "set()", NO_LABELS)
# As people and programs write a value that they do not have, and spreadsheets an error. `NA` may be a name.
_MISSING = re.compile(r"[-\u2010-\u2015?.…_/]*|nan|NaN|<NA>|null|NULL|(?i:n/a|n\.a\.)|#N/?[A-Z]|#[A-Z/0]+[!?]")
# The strongest first.
_SEPARATORS = (";", "|", ",", " ")
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(.*,.*\)", re.DOTALL)
# A bracket or a call that holds quotes or more brackets, as JSON and Python do, and names do not.
_STRUCTURE = re.compile(r"""[\[{].*?["'\[{]|\(\s*["'\[{(]|[\w.]+\([\[{(]?["']""", re.DOTALL)
_ITEM = str | float | int | None
# What Python, NumPy and R print around a value or a list.
_WRAPPER = re.compile(r"(np|numpy)\.\w+|array|list|tuple|set|frozenset|c")


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


@lru_cache(maxsize=4096)
def names_in_cell(cell: str, separator: str) -> tuple[str, ...]:
    """A semicolon always divides, and so does `separator`. With no separator, the cell is one name."""
    if not cell or cell in SAYS_NONE:
        return ()
    if not separator:
        return (cell,)
    names: Sequence[str] | None = written_as_list(cell)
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


@lru_cache(maxsize=4096)
def written_as_list(cell: str) -> tuple[str, ...] | None:
    """The items of a JSON or Python list, which may be the one value of an object."""
    if _BRACKETED.fullmatch(cell) or _STRUCTURE.match(cell):
        for parse in json.loads, _python_value:
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                items = parse(cell)
                if isinstance(items, dict) and len(items) == 1:
                    (items,) = items.values()
                items = [items] if isinstance(items, str) else items
                if isinstance(items, list | tuple | set) and all(isinstance(each, _ITEM) for each in items):
                    return tuple(map(cell_text, items))
    return None


class _Unwrapped(ast.NodeTransformer):
    """`np.str_('sea')` is 'sea'. Nothing is called."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if not _WRAPPER.fullmatch(ast.unparse(node.func)):
            return node
        values = [self.visit(each) for each in node.args]
        return values[0] if len(values) == 1 else ast.List(values)


def _python_value(cell: str) -> object:
    """NumPy prints its arrays without the commas."""
    text = re.sub(r"""(['"])\s+(['"])""", r"\1,\2", cell)
    return ast.literal_eval(_Unwrapped().visit(ast.parse(text, mode="eval")))


def has_other_structure(cell: str) -> bool:
    """Whether it is written for a program to parse, but is no plain list of names."""
    if not _STRUCTURE.match(cell):
        return False
    names = written_as_list(cell)
    return names is None or any(name.startswith('["') for name in names)


def are_flags(cells: Collection[Sequence[str]]) -> bool:
    """Whether each cell is a row of ones and zeros, or of 1 and -1, all of one length."""
    lengths = {len(names) for names in cells if names}
    values = {as_number(name) for names in cells for name in names}
    return len(lengths) == 1 and min(lengths) > 1 and (values <= {0, 1} or values <= {-1, 1})


def places_set(flags: Sequence[str]) -> list[str]:
    return [str(place) for place, flag in enumerate(flags) if as_number(flag) == 1]


def separator_of(cells: Collection[str], spaces_divide: bool) -> str:
    """The strongest that the cells use: beside semicolons, a comma is part of a name."""
    if any(map(written_as_list, cells)):
        return ";"
    separators = _SEPARATORS if spaces_divide else _SEPARATORS[:-1]
    plain = [cell for cell in cells if not _BRACKETED.fullmatch(cell)]
    return next((each for each in separators if any(each in cell for cell in plain)), rare_separator(cells) or ";")


def rare_separator(cells: Collection[str]) -> str | None:
    """`+` and `/` are mostly parts of names. They may divide where several cells are made of other whole cells."""
    known = set(cells)
    made_of_others = {each: sum(each in cell and known >= set(cell.split(each)) for cell in known) for each in "+/"}
    return next((each for each, count in made_of_others.items() if count >= 3), None)
