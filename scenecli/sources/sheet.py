"""A list once its photos are found: its header, its rows, and the column that names the photos."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.sources.contents import Contents
from scenecli.sources.locate import Locator, SeveralFolders, place_elsewhere
from scenecli.sources.reading import Place
from scenecli.sources.refusals import AFRESH, NotAList, PhotosAbsent
from scenecli.sources.tables import Row, Table

# In order of preference, without spaces or punctuation.
HEADERS = {
    "label": ("label", "labels", "labelname", "classname", "class", "category", "scene", "target", "classid"),
    "split": ("split", "subset", "partition"),
    "group": ("group", "groupid"),
}
_KNOWN_TITLES = frozenset(title for titles in HEADERS.values() for title in titles)
PATH_TITLES = ("path", "filepath", "imagepath", "file", "filename", "image", "photo")
# Any of these sets of headers shows that `scene` wrote the list.
_GUESSES = ({"label", "confidence", "unfamiliar"}, {"labels", "confidence", "unfamiliar"})
_OWN_HEADERS = (
    *_GUESSES,
    {"labelorigin"},
    {"true", "predicted", "confidence"},
    {"missing", "hash"},
    {"old", "new", "split"},
    {"finding", "set"},
    {"similarity", "label"},
    {"similarity", "labels"},
    {"path", "features"},
)
_PROBED_ROWS = 200
_PROBED_COLUMNS = 30


@dataclass(frozen=True)
class Sheet:
    # Relative to the root.
    file: str
    locator: Locator
    path: int
    # Empty if there is none.
    header: list[str]
    body: list[Row]
    notes: list[str]

    @property
    def source(self) -> Path:
        return self.locator.contents.root / self.file

    @cached_property
    def titles(self) -> list[str]:
        return list(map(title_key, self.header))

    @cached_property
    def photos(self) -> list[Row]:
        """The rows that name a photo, whether or not it is there."""
        return [row for row in self.body if _names_photo(row.cell(self.path), self.locator)]

    @cached_property
    def width(self) -> int:
        """Up to the last column that holds anything."""
        widest = max(len(row.cells) for row in self.photos)
        return next(n for n in range(widest, 0, -1) if any(row.cell(n - 1) for row in self.photos))

    @cached_property
    def is_own_output(self) -> bool:
        return any(headers <= set(self.titles) for headers in _OWN_HEADERS)

    @property
    def holds_guesses(self) -> bool:
        return any(headers <= set(self.titles) for headers in _GUESSES)

    def values(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.photos]

    def title_of(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def name_of(self, column: int) -> str:
        """Its header, or else its number from 1: what `column_named` takes."""
        title = self.title_of(column)
        return title if title and self.column_named(title) == column and title != "none" else str(column + 1)

    def column_named(self, name: str) -> int | None:
        return _column_named(name, self.header, max(self.width, len(self.header)))


def title_key(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold())


def open_sheet(contents: Contents, file: str, path: str | None = None, place: Place | None = None) -> Sheet:
    """`path` names the column of paths. It and the photos' `place` are worked out unless they are given."""
    table = _as_on_disk(contents, file)
    rows = table.rows
    probed = rows[:_PROBED_ROWS] + rows[_PROBED_ROWS :: len(rows) // _PROBED_ROWS + 1]
    cells = _path_cells(probed, path)
    column, locator = _find_photos(contents, file, cells, place)
    if column is None:
        named = [(row.line, cell) for row in probed for cell in row.cells if named_like_photo(cell)]
        source = contents.root / file
        if not named and not (place and len(rows) > 1):
            raise NotAList(
                f"{source} names no photos. A list has rows of path and label; an .npz, 'files' and 'labels'."
            )
        line, cell = named[0] if named else (rows[-1].line, rows[-1].cells[0])
        remedy = f"Give paths that are absolute, or relative to {source.parent}, or add a folder that holds both."
        raise PhotosAbsent(
            f"{source}, line {line}: '{cell}' is not there, nor are the other photos. {AFRESH if place else remedy}"
        )
    start = next(number for number, row in enumerate(rows) if _names_photo(row.cell(column), locator))
    data = [row for row in rows[start : start + _PROBED_ROWS] if _names_photo(row.cell(column), locator)]
    if (header := _header(rows[:start], data, column)) is None:
        return Sheet(file, locator, column, header=[], body=rows[start:], notes=table.notes)
    # Rows between the header and the first photo that is there may name photos that are not.
    body = [row for row in rows if row.line > header.line and row.cells != header.cells]
    sheet = Sheet(file, locator, column, header=header.cells, body=body, notes=table.notes)
    _refuse_second_header(sheet)
    return sheet


def _refuse_second_header(sheet: Sheet) -> None:
    """Where lists were pasted one below the other, the rows below it would be read by the wrong columns."""
    title = sheet.header[sheet.path]
    for row in sheet.body:
        if title and title in row.cells and not _names_photo(row.cell(sheet.path), sheet.locator):
            moved = {cell for column, cell in enumerate(row.cells) if cell and cell != sheet.title_of(column)}
            if not moved.isdisjoint(sheet.header):
                raise SceneError(
                    f"{sheet.source}, line {row.line}: a second header, with its columns in another order. "
                    "Save the rows from there on as a list of their own."
                )


def _as_on_disk(contents: Contents, file: str) -> Table:
    """Bytes that are not UTF-8 stay as they are where the files on disk are named with those very bytes."""
    table = contents.table(file)
    if table.undecoded is not None:
        beside = posixpath.dirname(file)
        locator = Locator(contents, Place(beside), beside)
        odd = (cell for row in table.undecoded for cell in row.cells if re.search("[\udc80-\udcff]", cell))
        if any(map(locator.find, odd)):
            return replace(table, rows=table.undecoded, notes=[])
    if table.fault:
        raise SceneError(table.fault)
    return table


def _path_cells(rows: list[Row], path: str | None) -> dict[int, set[str]]:
    """The cells that could name photos, by column. Those with a photo's suffix outrank all others."""
    named, others = defaultdict(set), defaultdict(set)
    for row in rows:
        for column, cell in enumerate(row.cells):
            if named_like_photo(cell):
                named[column].add(cell)
            elif cell:
                others[column].add(cell)
    if path is not None:
        in_header = (_column_named(path, row.cells, 0) for row in rows)
        chosen = next((each for each in in_header if each is not None), None)
        if (chosen := _column_named(path, [], 10**6) if path.isdecimal() else chosen) is not None:
            return {chosen: named[chosen] or others[chosen]}
    # Of two that fit as well, such as `mask` and `image`, the first is taken.
    titled = {column for column in named if not set(PATH_TITLES).isdisjoint(map(title_key, others.get(column, ())))}
    in_order = sorted(named.items(), key=lambda each: each[0] not in titled)
    return dict(in_order or sorted(others.items())[:_PROBED_COLUMNS])


def _find_photos(
    contents: Contents, file: str, cells: dict[int, set[str]], place: Place | None
) -> tuple[int | None, Locator]:
    """The column that names the most photos on disk, beside the list or else anywhere under the root."""
    beside = posixpath.dirname(file)
    near = Locator(contents, place or Place(beside), beside)
    found = [(near.hits(names), column, near) for column, names in cells.items()]
    doubts = []
    if place is None and not any(2 * hits >= len(cells[column]) > 1 for hits, column, _ in found):
        for column, names in cells.items():
            try:
                if elsewhere := place_elsewhere(contents, file, names):
                    far = Locator(contents, elsewhere, beside)
                    # A few names fit by chance, unless they are whole paths with their suffixes.
                    exact = not (elsewhere.drop or elsewhere.by_stem) and any(map(named_like_photo, names))
                    if 2 * (hits := far.hits(names)) >= len(names) or exact:
                        found.append((hits, column, far))
            except SeveralFolders as doubt:
                doubts.append((len(names), doubt))
    hits, column, locator = max(found, key=lambda each: each[0], default=(0, 0, near))
    if doubts and (doubted := max(doubts, key=lambda each: each[0]))[0] > 2 * hits:
        raise doubted[1]
    return column if hits else None, locator


def _header(above: list[Row], data: list[Row], path: int) -> Row | None:
    """The last row with a known title, or else the first that is as full as a row of data. Others are captions."""
    above = [row for row in above if len(row.cells) > path]
    if titled := [row for row in above if not _KNOWN_TITLES.isdisjoint(map(title_key, row.cells))]:
        return titled[-1]
    width = sum(map(bool, data[0].cells))
    values = {pair for row in data for pair in enumerate(row.cells) if pair[1] and not pair[1].isdecimal()}
    full = [
        row
        for row in above
        if len(row.cells) >= width
        # pandas gives its index no title, and that may hold the paths.
        and sum(map(bool, row.cells)) >= max(width - 1, min(width, 2))
        and values.isdisjoint(enumerate(row.cells))
    ]
    # A header may start with #, as a comment does.
    return min(full, key=lambda row: (not row.cells[path], "#" in row.cells[0]), default=None)


def _column_named(name: str, header: list[str], width: int) -> int | None:
    if name.isdecimal():
        return int(name) - 1 if len(name) < 7 and 1 <= int(name) <= width else None
    if name in header:
        return header.index(name)
    key = title_key(name)
    return next((column for column, title in enumerate(header) if key and title_key(title) == key), None)


def _names_photo(cell: str, locator: Locator) -> bool:
    return named_like_photo(cell) or bool(locator.find(cell))
