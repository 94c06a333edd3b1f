"""A list that is spread over several text files, whose lines start with the same ids."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.sources.labels import SPLIT_WORDS, words_of
from scenecli.sources.tables import Row, Table, read_table


def joined(path: Path, table: Table, siblings: Iterable[Path]) -> Table:
    """Lines of `id photo`, with a column for each of the `siblings` that has a line of `id value` for every id."""
    if path.suffix.lower() != ".txt" or not table.rows or not all(map(_is_id_and_photo, table.rows)):
        return table
    rows = [Row(row.line, row.cells[0].split(maxsplit=1)) for row in table.rows]
    columns = {}
    for sibling in sorted(siblings):
        if sibling != path and sibling.suffix.lower() == ".txt" and os.path.isfile(sibling):
            try:
                values = {row.cells[0]: row.cells[1] for row in read_table(sibling).rows if len(row.cells) == 2}
            except SceneError:
                continue
            if values.keys() == {row.cells[0] for row in rows}:
                columns[_title(sibling.stem)] = values
    if not columns:
        return table
    body = [Row(line, [photo, *(values[key] for values in columns.values())]) for line, (key, photo) in rows]
    return replace(table, rows=[Row(0, ["path", *columns]), *body], undecoded=None)


def _is_id_and_photo(row: Row) -> bool:
    key, _, photo = row.cells[0].partition(" ")
    return key.isdecimal() and named_like_photo(photo) and not any(row.cells[1:])


def _title(stem: str) -> str:
    """`train_test_split` says, with 1 and 0, whether a photo is of the split that it names first."""
    words = words_of(stem)
    splits = [word for word in words if word in SPLIT_WORDS]
    return f"is_{splits[0]}" if splits else "label" if "labels" in words else stem
