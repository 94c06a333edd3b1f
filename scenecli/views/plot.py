"""A line plot in the terminal, drawn in Braille dots, that fits the width it is given."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from scenecli.documents.curves import LinePlot, x_text
from scenecli.views.text import plain

COLOURS = ("cyan", "yellow", "magenta", "green", "red", "blue")
MARKS = "●■▲◆▼○□△◇"
# The bit of each dot of a Braille cell, by row and column.
DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
WIDEST = 100


@dataclass(frozen=True)
class PlotView:
    plot: LinePlot

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        points = self.plot.points
        reach = [y for own in points.values() for _, y in own]
        reach += [spread.edge(side) for spread in self.plot.band for side in (-1, 1)]
        if not reach:
            yield plain("Nothing to plot yet.", "dim")
            return
        levels, spacing = _levels(
            min(reach), max(reach), max(2, self.plot.height), 0.001 if self.plot.percent else 1e-6
        )
        labels = {place * spacing: self._y_text(level, levels) for place, level in enumerate(reversed(levels))}
        margin, lines = max(map(len, labels.values())), spacing * (len(levels) - 1) + 1
        columns = max(2, min(options.max_width, WIDEST) - margin - 2)
        column_of = self._columns(columns)
        canvas = _Canvas(columns, lines)

        def line_of(y: float) -> float:
            return (levels[-1] - y) / (levels[-1] - levels[0]) * (lines - 1)

        for side, style in ((-1, "dim"), (1, "dim"), (0, COLOURS[0])):
            edge = [(column_of[spread.x], line_of(spread.edge(side))) for spread in self.plot.band]
            for start, end in itertools.pairwise(edge):
                canvas.line(start, end, style, dotted=side != 0)
        legend, joined = [], self.plot.joined and not self.plot.categorical
        for (name, own), colour, mark in zip(points.items(), itertools.cycle(COLOURS), itertools.cycle(MARKS)):
            spots = sorted((column_of[x], line_of(y)) for x, y in own)
            for start, end in itertools.pairwise(spots) if joined else ():
                canvas.line(start, end, colour)
            for spot in spots if 3 * len(spots) <= columns or not joined else spots[-1:]:
                canvas.mark(spot, mark, colour)
            legend.append(Text.assemble((mark, colour), "\N{NO-BREAK SPACE}", plain(name)))

        if self.plot.y_label:
            yield plain(self.plot.y_label, "bold")
        for number, row in enumerate(canvas.rows()):
            axis = f"{labels[number]:>{margin}} ┤" if number in labels else f"{'':>{margin}} │"
            yield Text.assemble((axis, "dim"), row, no_wrap=True, overflow="crop")
        yield from self._x_axis(column_of, margin, columns)
        if len(legend) > 1:
            yield Text("   ").join(legend)

    def _columns(self, columns: int) -> dict[float | str, float]:
        xs = self.plot.xs
        if self.plot.categorical or len(xs) == 1:
            return {x: int((place + 0.5) * columns / len(xs)) for place, x in enumerate(xs)}
        scale = math.log if self.plot.logarithmic else float
        along = [scale(float(x)) for x in xs]
        return {x: (at - along[0]) / (along[-1] - along[0]) * (columns - 1) for x, at in zip(xs, along, strict=True)}

    def _x_axis(self, column_of: Mapping[float | str, float], margin: int, columns: int) -> RenderResult:
        """As many of the values as there is room for."""
        rule, names = ["─"] * columns, Text(no_wrap=True, overflow="crop")
        for x, column in column_of.items():
            name = plain(x_text(x))
            name.truncate(max(3, columns // len(column_of) - 1) if self.plot.categorical else 12, overflow="ellipsis")
            start = max(0, min(round(column) - (name.cell_len - 1) // 2, columns - name.cell_len))
            if not names or start >= names.cell_len + (1 if self.plot.categorical else 2):
                names += " " * (start - names.cell_len)
                names += name
                rule[round(column)] = "┬"
        yield Text(f"{'':>{margin}} └{''.join(rule)}", "dim", no_wrap=True, overflow="crop")
        yield Text.assemble(" " * (margin + 2), names, no_wrap=True, overflow="crop")
        if self.plot.x_label:
            title = plain(self.plot.x_label + (" (log scale)" if self.plot.logarithmic else ""), "dim")
            yield Text.assemble(
                " " * (margin + 2 + max(0, columns - title.cell_len) // 2), title, no_wrap=True, overflow="crop"
            )

    def _y_text(self, level: float, levels: Sequence[float]) -> str:
        scale = 100 if self.plot.percent else 1
        decimals = max(0, -math.floor(math.log10((levels[1] - levels[0]) * scale) + 1e-6))
        return f"{level * scale:.{decimals}f}{'%' if self.plot.percent else ''}"


def _levels(low: float, high: float, lines: int, finest: float) -> tuple[list[float], int]:
    """Round values that enclose the range, and how many lines apart they are drawn."""
    if high - low < finest:
        low = high - 10 * finest if high >= 10 * finest else low
        high = max(high, low + 10 * finest)
    start = math.floor(math.log10(max(finest, (high - low) / lines)))
    for step in (size * 10.0**power for power in itertools.count(start) for size in (1, 2, 5)):
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        if last - first <= max(2, (lines - 1) // 2):
            break
    return [number * step for number in range(first, last + 1)], max(1, (lines - 1) // (last - first))


class _Canvas:
    """Places are (column, line), and a whole number is the middle of a character."""

    def __init__(self, columns: int, lines: int) -> None:
        self._columns, self._lines = columns, lines
        self._dots: dict[tuple[int, int], tuple[int, str]] = {}
        self._marks: dict[tuple[int, int], tuple[str, str]] = {}

    def line(self, start: tuple[float, float], end: tuple[float, float], colour: str, dotted: bool = False) -> None:
        across, down = end[0] - start[0], end[1] - start[1]
        steps = max(1, math.ceil(2 * abs(across)), math.ceil(4 * abs(down)))
        for step in range(0, steps + 1, 4 if dotted else 1):
            column, x = divmod(int(2 * (start[0] + across * step / steps) + 1), 2)
            line, y = divmod(int(4 * (start[1] + down * step / steps) + 2), 4)
            self._dots[column, line] = (self._dots.get((column, line), (0, ""))[0] | DOTS[y][x], colour)

    def mark(self, spot: tuple[float, float], mark: str, colour: str) -> None:
        self._marks[round(spot[0]), round(spot[1])] = (mark, colour)

    def rows(self) -> list[Text]:
        cells = {spot: (chr(0x2800 + dots), colour) for spot, (dots, colour) in self._dots.items()} | self._marks
        return [
            Text.assemble(*(cells.get((column, line), " ") for column in range(self._columns)))
            for line in range(self._lines)
        ]
