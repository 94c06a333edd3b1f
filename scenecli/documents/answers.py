"""The answers of `classify` as the rows of a list, which `add` reads back as guesses."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from scenecli.label_sets import as_cell
from scenecli.results.scoring import Classification, Unreadable

COLUMNS = ("path", "label", "confidence", "unfamiliar", "error", "label_origin")
# Last, so that the other columns keep their places. To `add`, a column called "group" would mean related photos.
ADDED_COLUMNS = ("score", "scene_group", "accepted")


def answers_as_rows(
    results: Iterable[Classification | Unreadable], own_columns: Sequence[str], runners_up: bool
) -> tuple[Iterator[dict[str, Any]], list[str]]:
    """The rows, still one at a time, and their columns. The first answer shows how many guesses each has."""
    results, ahead = itertools.tee(results)
    first = next((result for result in ahead if isinstance(result, Classification)), None)
    columns = [*COLUMNS, *own_columns, *ADDED_COLUMNS]
    if first and first.multi_label:
        # A list has one column of labels, so that there is no doubt which a person has corrected.
        columns[columns.index("label")] = "labels"
    if first and runners_up:
        columns += _runners_up(first)
    return map(_row, results), columns


def _row(result: Classification | Unreadable) -> dict[str, Any]:
    """Its path holds wherever the file is saved."""
    row = vars(result) | {"path": os.path.abspath(result.path or "")}
    if isinstance(result, Unreadable):
        return row
    row["labels"] = as_cell(result.labels)
    return row | {"label_origin": "suggested", "scene_group": result.group, **_runners_up(result)}


def _runners_up(result: Classification) -> dict[str, Any]:
    """Where a photo may have several labels, `label_2` would pass for its second, and the closest has no column."""
    first, titles = (1, {"label": "closest"}) if result.multi_label else (2, {})
    return {
        f"{titles.get(name, name)}_{rank}": value
        for rank, guess in enumerate(result.top[first - 1 :], first)
        for name, value in vars(guess).items()
    }
