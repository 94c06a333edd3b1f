"""A confusion matrix with a cursor. It scrolls both ways, under headings that stay."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Offset, Size
from textual.strip import Strip

from scenecli.tui.widgets.cells import Cells
from scenecli.views.confusion import LONGEST_NAME, SHORTEST_NAME, shade
from scenecli.views.text import plain
from scenecli.wording import counted, percent

WIDEST_CELL = 7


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
        self._digits = len(str(max([len(names), *flat])))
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
        number, cell = len(str(classes)) + 1, 1 + max(2, self._digits)
        longest = min(LONGEST_NAME, max(plain(name).cell_len for name in self.names))
        spare = self.room - number - 1 - cell * classes
        left = number + 1 + min(longest, spare if spare >= SHORTEST_NAME else max(SHORTEST_NAME, self.room // 5))
        cell = max(cell, min(WIDEST_CELL, (self.room - left) // classes))
        tall = max(1, min(cell // 2, (self.size.height - 1) // classes))
        self.lay_out(classes * classes, classes, Size(cell, tall), Offset(left, 1))

    def go(self, place: int) -> None:
        super().go(place)
        if self.count:
            true, predicted = divmod(self.cursor, self.across)
            count, total = self.counts[true][predicted], sum(self.counts[true])
            share = f", {percent(count / total)} of the class" if total else ""
            self.border_subtitle = plain(f"{' → '.join(self.current)}: {counted(count, 'photo')}{share}")

    def _centred(self, figure: int | str) -> str:
        return f"{figure:>{max(2, self._digits)}} ".center(self.cell.width)

    def draw(self, y: int) -> Strip:
        (width, tall), (at_true, at_predicted) = self.cell, divmod(self.cursor, self.across)
        first, cut = divmod(self.scroll_offset.x, width)
        columns = range(first, min(self.across, first + self.room // width + 2))
        true, line = divmod(y - 1 + self.scroll_offset.y, tall)
        name, cells = Text(), Text()
        if y == 0:
            name = Text("true ↓  predicted →" if self.headings.x > 20 else "true ↓", "dim")
            for column in columns:
                cells.append(self._centred(column + 1), "bold cyan" if column == at_predicted else "dim")
        elif true < self.across:
            row, written = self.counts[true], line == (tall - 1) // 2
            total = sum(row)
            if written:
                number = f"{true + 1:>{len(str(self.across))}} "
                name = Text.assemble((number, "dim"), plain(self.names[true], "bold cyan" * (true == at_true)))
            for column in columns:
                here = (true, column) == (at_true, at_predicted)
                style = self.cursor_style if here else shade(row[column], total, true == column)
                cells.append(self._centred((row[column] or "·") if written else ""), style)
        name.truncate(self.headings.x - 1, overflow="ellipsis", pad=True)
        return Strip.join([self.strip(name + " "), self.strip(cells).crop(cut)])
