"""A confusion matrix with a cursor. It scrolls both ways, under headings that stay."""

import math
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Offset, Size
from textual.strip import Strip

from scenecli.tui.widgets.cells import Cells
from scenecli.views.confusion import LONGEST_NAME, SHORTEST_NAME, shade
from scenecli.views.text import plain
from scenecli.wording import counted, share

WIDEST_CELL = 7
MOST_TIERS = 4
MARKED = "bold cyan"


class HeatMap(Cells):
    BINDINGS: ClassVar[list[BindingType]] = [
        *Cells.SIDEWAYS,
        Binding("enter", "choose", "photos", tooltip="the photos behind this cell"),
        Binding("w", "next_worst", "worst", tooltip="the next commonest mistake"),
    ]

    def __init__(self) -> None:
        super().__init__(id="confusion", title="Confusion")
        self.names: Sequence[str] = []
        self.counts: Sequence[Sequence[int]] = []
        self._worst: list[int] = []

    @property
    def current(self) -> tuple[str, str]:
        """The true class and the predicted one."""
        true, predicted = divmod(self.cursor, self.across)
        return self.names[true], self.names[predicted]

    def fill(self, names: Sequence[str], counts: Sequence[Sequence[int]]) -> None:
        self.names, self.counts = names, counts
        flat = [count for row in counts for count in row]
        wrong = (place for place, count in enumerate(flat) if count and place % (len(names) + 1))
        self._worst = sorted(wrong, key=lambda place: -flat[place])
        self._largest = max(flat, default=0)
        self._digits = len(str(self._largest))
        self.fit()
        self.go(next(iter(self._worst), 0))

    def action_next_worst(self) -> None:
        if self._worst:
            after = self._worst.index(self.cursor) + 1 if self.cursor in self._worst else 0
            self.move_to(self._worst[after % len(self._worst)])

    def fit(self) -> None:
        if not (classes := len(self.names)):
            self.lay_out(0, 1, Size(1, 1), Offset())
            return
        cell = 1 + max(2, self._digits)
        longest = min(LONGEST_NAME, max(plain(name).cell_len for name in self.names))
        spare = self.room - 1 - cell * classes
        left = 1 + max(SHORTEST_NAME, min(longest, spare if spare >= SHORTEST_NAME else self.room // 5))
        cell = max(cell, min(WIDEST_CELL, (self.room - left) // classes))
        if left + (longest + 2) * classes <= self.room:
            cell = max(cell, longest + 2)
        # Where a name is wider than its column, neighbours take turns on several lines.
        self._tiers = max(1, min(math.ceil((longest + 2) / cell), self.size.height // 5, MOST_TIERS, classes))
        top = 1 + self._tiers
        tall = max(1, min(cell // 2, (self.size.height - top) // classes))
        self.lay_out(classes * classes, classes, Size(cell, tall), Offset(left, top))

    def go(self, place: int) -> None:
        super().go(place)
        if self.count:
            true, predicted = divmod(self.cursor, self.across)
            count, total = self.counts[true][predicted], sum(self.counts[true])
            part = f", {share(count / total, total)} of the class" if total else ""
            self.border_subtitle = plain(f"{' → '.join(self.current)}: {counted(count, 'photo')}{part}")

    def _centred(self, figure: int | str) -> str:
        return f"{figure:>{max(2, self._digits)}} ".center(self.cell.width)

    def draw(self, y: int) -> Strip:
        first, cut = divmod(self.scroll_offset.x, self.cell.width)
        columns = range(first, min(self.across, first + self.room // self.cell.width + 2))
        true, line = divmod(y - self.headings.y + self.scroll_offset.y, self.cell.height)
        name, cells = Text(), Text()
        if y == 0:
            cells, cut = Text.assemble(("predicted ", "bold"), plain(self.current[1], MARKED)), 0
        elif y < self.headings.y:
            name, cells = Text("true" if y == self._tiers else "", "bold"), self._column_names(columns, tier=y - 1)
        elif true < self.across:
            written = line == (self.cell.height - 1) // 2
            if written:
                name = plain(self.names[true], MARKED if true == self.cursor // self.across else "")
            cells = self._row(true, columns, written)
        name.truncate(self.headings.x - 1, overflow="ellipsis", pad=True)
        return Strip.join([self.strip(name + " "), self.strip(cells).crop(cut)])

    def _column_names(self, columns: range, tier: int) -> Text:
        """Each begins at the left edge of its column, and runs on over the columns that are named on other lines."""
        own = [column for column in columns if column % self._tiers == tier]
        line = Text(" " * self.cell.width * (own[0] - columns.start) if own else "")
        for column in own:
            name = plain(self.names[column], MARKED if column == self.cursor % self.across else "")
            to_edge = self.room - self.headings.x - (column * self.cell.width - self.scroll_offset.x)
            name.truncate(max(1, min(self._tiers * self.cell.width, to_edge) - 1), overflow="ellipsis", pad=True)
            line += Text.assemble(("▏", "dim"), name)
        return line

    def _row(self, true: int, columns: range, written: bool) -> Text:
        cells, dark, colours = Text(), self.app.current_theme.dark, self.app.console.color_system
        for column in columns:
            count, here = self.counts[true][column], true * self.across + column == self.cursor
            style = self.cursor_style if here else shade(count, self._largest, true == column, dark, colours)
            cells.append(self._centred((count or "·") if written else ""), style)
        return cells
