"""A table with a cursor, as quick with a hundred thousand rows as with ten. Its columns fit the width."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Offset, Size
from textual.message import Message
from textual.strip import Strip

from scenecli.tui.widgets.cells import Cells
from scenecli.views.text import bar, plain

T = TypeVar("T")

MEASURED_ROWS = 200
GAP = 2
# Text is cut down to this before a whole column is given up.
NARROWEST_TEXT = 11
NARROWEST_BAR = 5


class Bar(NamedTuple):
    """A cell that is as wide as there is room for."""

    fraction: float | None
    style: str | None = None


@dataclass(frozen=True)
class Column(Generic[T]):
    # As in the views, `>` in front aligns the column right. Such a column is never cut.
    title: str
    cell: Callable[[T], object]
    # Where room is short, columns are left out from the highest number down; never one with 0.
    spare: int = 0


class Listing(Cells, Generic[T]):
    @dataclass
    class HeadingClicked(Message):
        title: str

    def __init__(
        self,
        columns: Sequence[Column[T]],
        *,
        key: Callable[[T], Hashable] | None = None,
        id: str | None = None,
        title: str = "",
        empty: str = "",
    ) -> None:
        """With a `key`, the cursor stays on its row when the rows change."""
        super().__init__(id=id, title=title, empty=empty)
        self.columns = columns
        self.rows: Sequence[T] = []
        # The title of the column that the rows are sorted by, and an arrow.
        self.sorted_by = ("", "")
        self._key = key
        self._widths: list[tuple[Column[T], int]] = []

    @property
    def current(self) -> T | None:
        return self.rows[self.cursor] if self.rows else None

    def fill(self, rows: Sequence[T]) -> None:
        before, self.rows = self.current, rows
        self.fit()
        if self._key and before is not None:
            self.go_to(self._key(before))

    def go_to(self, key: Hashable) -> None:
        place = next((place for place, row in enumerate(self.rows) if self._key and self._key(row) == key), None)
        if place not in (None, self.cursor):
            self.go(place or 0)

    def fit(self) -> None:
        headed = bool(self.rows) and any(column.title.strip(">") for column in self.columns)
        self.lay_out(len(self.rows), 1, Size(1, 1), Offset(0, headed))
        self._widths = self._fitted() if self.rows and self.room else []

    def _fitted(self) -> list[tuple[Column[T], int]]:
        sample = [*self.rows[:: 1 + len(self.rows) // MEASURED_ROWS], self.rows[-1]]
        widths, bars = {}, []
        for column in self.columns:
            cells = [column.cell(row) for row in sample]
            if any(isinstance(cell, Bar) for cell in cells):
                widths[column] = NARROWEST_BAR
                bars.append(column)
            elif widest := max(_text(cell, 0).cell_len for cell in cells):
                widths[column] = max(widest, len(self._heading(column)))

        def left_over(cut: bool = False) -> int:
            needed = (min(w, NARROWEST_TEXT) if cut and c.title[:1] != ">" else w for c, w in widths.items())
            return self.room - sum(needed) - GAP * (len(widths) - 1)

        for spare in sorted({column.spare for column in widths} - {0}, reverse=True):
            if left_over(cut=True) < 0:
                widths = {column: width for column, width in widths.items() if column.spare != spare}
        texts = [column for column in widths if column.title[:1] != ">"]
        for _ in range(-left_over() if texts else 0):
            widest_text = max(texts, key=widths.__getitem__)
            widths[widest_text] = max(1, widths[widest_text] - 1)
        for column in bars:
            if column in widths:
                widths[column] = min(40, widths[column] + max(0, left_over()))
        return list(widths.items())

    def _heading(self, column: Column[T]) -> str:
        title = column.title.removeprefix(">")
        return title + self.sorted_by[1] if title == self.sorted_by[0] else title

    def draw(self, y: int) -> Strip:
        if y < self.headings.y:
            headings = [
                Text(self._heading(column), Style(dim=True, meta={"heading": column.title.removeprefix(">")}))
                for column, _ in self._widths
            ]
            return self._line(headings, self.rich_style)
        place = y - self.headings.y + self.scroll_offset.y
        if place >= len(self.rows):
            return Strip([])
        cells = [_text(column.cell(self.rows[place]), width) for column, width in self._widths]
        return self._line(cells, self.cursor_style if place == self.cursor else self.rich_style)

    def _line(self, cells: Sequence[Text], style: Style) -> Strip:
        for cell, (column, width) in zip(cells, self._widths, strict=True):
            cell.truncate(width, overflow="ellipsis")
            cell.align("right" if column.title[:1] == ">" else "left", width)
        return self.strip(Text(" " * GAP).join(cells), style).adjust_cell_length(self.size.width, style)

    def on_click(self, event: events.Click) -> None:
        if title := event.style.meta.get("heading"):
            self.post_message(self.HeadingClicked(title))


def _text(cell: object, width: int) -> Text:
    if isinstance(cell, Bar):
        return bar(cell.fraction, width, cell.style)
    if isinstance(cell, Text):
        return cell.copy()
    return plain(f"{cell:,}" if isinstance(cell, int) else cell)
