"""Rows and sentences that fit the screen without a path being broken over two lines."""

import itertools
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.text import Text

GAP = 2
UNLIMITED = sys.maxsize
# Names are folded no narrower than this to keep a path on their line, and than the second to fit at all.
ROOMY_TEXT, NARROWEST_TEXT = 16, 12


class Whole(Text):
    """A path, a keyword or a command. It is moved to a line of its own rather than folded. If it is longer than that
    line too, only the terminal wraps it, so it can still be copied."""


def room_in(console: Console, options: ConsoleOptions) -> int:
    """A pipe has no width unless COLUMNS gives it one, so `grep` finds each row on one line."""
    return options.max_width if console.is_terminal or "COLUMNS" in os.environ else UNLIMITED


def indent_of(width: int, room: int) -> int:
    """A line that continues a row is indented, unless that alone would push it over the edge."""
    return 0 if width <= room < width + GAP else GAP


@dataclass(frozen=True)
class Sentence:
    """Parts with a space between them. One that would cross the edge starts a new line."""

    parts: Sequence[Text]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room, (line, *rest) = room_in(console, options), self.parts
        for part in rest:
            if line.cell_len + 1 + part.cell_len > room:
                yield line
                line = part
            else:
                line = Text.assemble(line, " ", part)
        yield line


@dataclass(frozen=True)
class _Column:
    cells: Sequence[Text]
    width: int
    right: bool
    whole: bool


@dataclass(frozen=True)
class Lines:
    """A table for listings of any length, at a fraction of the cost of laying out a Table. Headers are as in `table`.

    A row is one line where that fits. Otherwise its longest names are folded and, if that is not enough, paths move
    to indented lines of their own.
    """

    headers: Sequence[str]
    rows: Sequence[Sequence[Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        columns = []
        for header, *cells in zip(self.headers, *self.rows, strict=True):
            cells = [Text(header.removeprefix(">"), "bold"), *cells]
            width, whole = max(cell.cell_len for cell in cells), any(isinstance(cell, Whole) for cell in cells)
            columns.append(_Column(cells, width, right=header.startswith(">"), whole=whole))
        room = room_in(console, options)
        bands = [columns] if _span(_widths(columns, room, ROOMY_TEXT)) <= room else _paths_apart(columns, room)
        layout = [(band, _widths(band, room - GAP * (band is not bands[0]), NARROWEST_TEXT)) for band in bands]
        for row in range(len(self.rows) + 1):
            for band, widths in layout:
                width = band[0].cells[row].cell_len if len(band) == 1 and band[0].whole else _span(widths)
                yield from _drawn(console, band, widths, row, 0 if band is bands[0] else indent_of(width, room))


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def _widths(columns: Sequence[_Column], room: int, least: int) -> list[int]:
    """The widest names give way first. Figures and paths never do."""
    for most in range(max(least, min(room, max(each.width for each in columns))), least - 1, -1):
        widths = [each.width if each.right or each.whole else min(each.width, most) for each in columns]
        if _span(widths) <= room:
            break
    return widths


def _paths_apart(columns: Sequence[_Column], room: int) -> list[list[_Column]]:
    bands: list[list[_Column]] = []
    for column in columns:
        joined = [*bands[-1], column] if bands else []
        if not joined or (any(each.whole for each in joined) and _span([each.width for each in joined]) + GAP > room):
            bands.append([])
        bands[-1].append(column)
    return bands


def _drawn(
    console: Console, band: Sequence[_Column], widths: Sequence[int], row: int, indent: int
) -> Iterator[Segment]:
    folded = [
        [cell] if cell.cell_len <= width else cell.wrap(console, width, overflow="fold", no_wrap=False)
        for column, width in zip(band, widths, strict=True)
        for cell in [column.cells[row]]
    ]
    for line in itertools.zip_longest(*folded, fillvalue=Text()):
        owed = indent
        for cell, column, width in zip(line, band, widths, strict=True):
            spare = width - cell.cell_len
            yield Segment(" " * (owed + spare * column.right))
            yield Segment(cell.plain, console.get_style(cell.style) if cell.style else None)
            owed = GAP + spare * (not column.right)
        yield Segment.line()
