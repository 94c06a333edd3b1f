"""Which column of a list is which, and where its data starts."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.sources.entries import quoted
from scenecli.sources.labels import SPLIT_WORDS, class_key, split_named
from scenecli.sources.locate import Locator
from scenecli.sources.tables import Row
from scenecli.sources.walk import is_hidden

# In order of preference, without spaces or punctuation.
_LABEL_HEADERS = ("label", "labels", "labelname", "classname", "class", "category", "scene", "target", "classid")
_SPLIT_HEADERS = ("split", "subset", "partition")
_GROUP_HEADERS = ("group", "groupid")
_PROBED_ROWS = 200
_PROBED_CELLS = 2000


class NotAList(SceneError):
    """The file names no photo, so a folder that holds it can pass it over."""


class PhotosAbsent(SceneError):
    """The list names photos, but none of them is on disk."""


class Columns(NamedTuple):
    path: int
    label: int | None
    split: int | None
    group: int | None
    origin: int | None
    label_is_a_choice: bool
    body: list[Row]


def find_paths(source: Path, rows: list[Row]) -> tuple[int, Locator]:
    """The column whose values exist on disk: beside the list, or else in one of the folders beside it."""
    probed = rows[:_PROBED_ROWS] + rows[_PROBED_ROWS :: len(rows) // _PROBED_ROWS + 1]
    cells = [(column, cell) for row in probed for column, cell in enumerate(row.cells)]
    named = [(column, cell) for column, cell in cells if named_like_photo(cell)]
    without_suffix = [(column, cell) for column, cell in cells[:_PROBED_CELLS] if not os.path.splitext(cell)[1]]
    root = str(source.parent)

    def hits(locator: Locator, among: list[tuple[int, str]]) -> Counter[int]:
        return Counter(column for column, cell in among if locator.find(cell))

    beside = Locator(root)
    if found := hits(beside, named or without_suffix):
        return found.most_common(1)[0][0], beside
    if not named:
        raise NotAList(f"{source} names no photos. A list has rows of path and label; an .npz, 'files' and 'labels'.")

    folders = [name for name in sorted(os.listdir(root)) if not is_hidden(name) and os.path.isdir(f"{root}/{name}")]
    holders = {name: found for name in folders if (found := hits(Locator(root, name), named[:20]))}
    if len(holders) > 1 and (split := split_named(source.stem)):
        holders = {name: found for name, found in holders.items() if split_named(name) == split}
    if len(holders) != 1:
        line = next(row.line for row in probed if named[0][1] in row.cells)
        raise PhotosAbsent(
            f"{source}, line {line}: '{named[0][1]}' is not there, nor are the other photos. "
            f"Give paths that are absolute, or relative to {root}."
        )
    ((name, found),) = holders.items()
    return found.most_common(1)[0][0], Locator(root, name)


def find_columns(source: Path, rows: list[Row], path: int, locator: Locator) -> Columns:
    """Columns are known by their headers, and otherwise by their values."""

    def names_photo(row: Row) -> bool:
        return named_like_photo(row.cell(path)) or bool(locator.find(row.cell(path)))

    start = next(place for place, row in enumerate(rows) if names_photo(row))
    above = rows[:start]
    known = {*_LABEL_HEADERS, *_SPLIT_HEADERS, *_GROUP_HEADERS}
    header = next((row for row in reversed(above) if len(row.cells) > path and known & set(_titles(row))), None)
    body = [row for row in rows[start:] if header is None or row.cells != header.cells]
    titles = _titles(header) if header else []

    def titled(names: tuple[str, ...]) -> int | None:
        return next((titles.index(name) for name in names if name in titles and titles.index(name) != path), None)

    label, split, group = titled(_LABEL_HEADERS), titled(_SPLIT_HEADERS), titled(_GROUP_HEADERS)
    photos = [row for row in body if names_photo(row)]
    unnamed = [
        column
        for column in range(max(len(row.cells) for row in photos))
        if column not in (path, label, split, group) and any(row.cell(column) for row in photos)
    ]
    if header and (stray := [column for column in unnamed if column >= len(titles)]):
        row = next(row for row in photos if row.cell(stray[0]))
        raise SceneError(f"{source}, line {row.line}: more cells than the header has. Quote text that has a separator.")
    if split is None:
        split = _split_column(photos, unnamed, label_elsewhere=label is not None or len(unnamed) > 1)
    candidates = [column for column in unnamed if column != split] if label is None else [label]
    label = _label_column(source, photos, path, candidates)
    return Columns(path, label, split, group, titled(("labelorigin",)), len(candidates) > 1, body)


def _titles(row: Row) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.casefold()) for cell in row.cells]


def _split_column(photos: list[Row], columns: list[int], label_elsewhere: bool) -> int | None:
    """Most values are enough, so that a typing error is reported, unless this may be a label such as `train`."""
    for column in reversed(columns):
        counts = Counter(row.cell(column) for row in photos if row.cell(column))
        splits = sum(count for value, count in counts.items() if class_key(value) in SPLIT_WORDS)
        if splits == counts.total() or (label_elsewhere and splits > counts.total() / 2):
            return column
    return None


def _label_column(source: Path, photos: list[Row], path: int, candidates: list[int]) -> int | None:
    def numbers_the_rows(column: int) -> bool:
        return len({row.cell(column) for row in photos if row.cell(column).isdecimal()}) == len(photos)

    def names_the_folders(column: int) -> bool:
        return all(class_key(row.cell(column)) in re.split(r"[/\\]", class_key(row.cell(path)))[:-1] for row in photos)

    if len(candidates) > 1:
        candidates = (
            [column for column in candidates if names_the_folders(column)]
            or [column for column in candidates if not numbers_the_rows(column)]
            or candidates
        )
    if len(candidates) > 1:
        row = next(row for row in photos if row.cell(candidates[-1]))
        cells = quoted(row.cell(column) for column in candidates)
        raise SceneError(
            f"{source}, line {row.line}: the label could be any of {cells}. Add a header that calls one column 'label'."
        )
    return candidates[0] if candidates else None
