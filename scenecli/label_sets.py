"""Several labels as one text.

In a multi-label dataset, every label that is stored is the JSON array of its names, in one order. `[]` is a photo
that has none of the labels, and None is one that is not labelled yet. People see and type `as_cell` instead.
"""

import csv
import io
import json
from collections.abc import Iterable
from functools import lru_cache
from typing import overload

# In a table or a list: the photo has none of the labels.
NO_LABELS = "(none)"


def joined(names: Iterable[str]) -> str:
    ordered = sorted(set(names), key=lambda name: (name.casefold(), name))
    return json.dumps(ordered, ensure_ascii=False, separators=(",", ":"))


@lru_cache(maxsize=4096)
def members(label: str) -> tuple[str, ...]:
    """The inverse of `joined`."""
    return tuple(json.loads(label))


def names_of(label: str | None, multi_label: bool) -> tuple[str, ...]:
    """The classes that a stored label of either kind stands for."""
    if label is None:
        return ()
    return members(label) if multi_label else (label,)


def names_in(label: str | list[str] | None) -> list[str]:
    """Of a label as the results give it."""
    return [label] if isinstance(label, str) else label or []


def for_results(label: str | None, multi_label: bool) -> str | list[str] | None:
    return list(members(label)) if label and multi_label else label


@overload
def as_cell(label: str | Iterable[str]) -> str: ...
@overload
def as_cell(label: None) -> None: ...
def as_cell(label: str | Iterable[str] | None) -> str | None:
    """`forest;river`, which a list reads back under the header `labels`. A name with a semicolon is quoted."""
    if label is None or isinstance(label, str):
        return label
    names, cell = list(label), io.StringIO()
    is_plain = not any(name in (NO_LABELS, "set()") or name.startswith(("[", "(", "{")) for name in names)
    csv.writer(cell, delimiter=";", quoting=csv.QUOTE_MINIMAL if is_plain else csv.QUOTE_ALL).writerow(names)
    return cell.getvalue().removesuffix("\r\n") or NO_LABELS
