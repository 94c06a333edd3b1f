"""Rows as CSV, in which no text can turn into a formula."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from scenecli.label_sets import as_cell
from scenecli.sources.cells import escape_cell


def csv_lines(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> Iterator[str]:
    """A header and a line per row. Unless `columns` names them, the first row's keys are the columns."""
    if columns is not None:
        yield _line(columns)
    for row in rows:
        if columns is None:
            columns = list(row)
            yield _line(columns)
        yield _line([row.get(column) for column in columns])


def with_label_sets(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str]
) -> tuple[Iterable[Mapping[str, Any]], list[str]]:
    """With the lists of names under `label` as cells under `labels`. That header tells `add` to read them as sets."""
    cells = ({**row, "labels": as_cell(row["label"])} for row in rows)
    return cells, ["labels" if column == "label" else column for column in columns]


def _line(values: Sequence[Any]) -> str:
    line = io.StringIO()
    # The default terminator is what makes the writer quote a cell with either kind of line break.
    csv.writer(line).writerow(map(_cell, values))
    return line.getvalue().removesuffix("\r\n") + "\n"


def _cell(value: Any) -> Any:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return escape_cell(value) if isinstance(value, str) else value
