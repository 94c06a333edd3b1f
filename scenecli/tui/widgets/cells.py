"""A cursor over equal cells, of which only those in sight are drawn. It underlies lists, grids and heat maps."""

from dataclasses import dataclass
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Offset, Region, Size, Spacing
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from scenecli.views.text import plain


@dataclass
class _CursorMessage(Message):
    cells: "Cells"

    @property
    def control(self) -> "Cells":
        return self.cells


class Cells(ScrollView, can_focus=True):
    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"cells--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(0, -1)", "up", show=False),
        Binding("down,j", "move(0, 1)", "down", show=False),
        Binding("pageup", "page(-1)", "a page up", show=False),
        Binding("pagedown", "page(1)", "a page down", show=False),
        Binding("home,g", "first", "first", show=False),
        Binding("end,G", "last", "last", show=False),
        Binding("enter", "choose", "open", show=False),
    ]
    SIDEWAYS: ClassVar[list[BindingType]] = [
        Binding("left,h", "move(-1, 0)", "left", show=False),
        Binding("right,l", "move(1, 0)", "right", show=False),
    ]

    class Moved(_CursorMessage):
        """The user moved the cursor."""

    class Chosen(_CursorMessage):
        """Enter, or a double click."""

    def __init__(self, *, id: str | None = None, title: str = "", empty: str = "") -> None:
        super().__init__(id=id, classes="panel" if title else None)
        self.border_title = title
        self.empty = empty
        self.cursor = self.count = 0
        self.across, self.cell = 1, Size(1, 1)
        # Room on the left and at the top for headings, which do not scroll.
        self.headings = Offset()

    def lay_out(self, count: int, across: int, cell: Size, headings: Offset) -> None:
        self.count, self.across, self.cell, self.headings = count, across, cell, headings
        self.cursor = max(0, min(self.cursor, count - 1))
        rows = -(-count // across)
        self.virtual_size = Size(headings.x + across * cell.width, max(1, headings.y + rows * cell.height))
        self.refresh()

    def go(self, place: int) -> None:
        self.redraw(self.cursor)
        self.cursor = max(0, min(place, self.count - 1))
        row, column = divmod(self.cursor, self.across)
        corner = self.headings + Offset(column * self.cell.width, row * self.cell.height)
        frozen = Spacing(self.headings.y, 0, 0, self.headings.x)
        if self.size:
            self.scroll_to_region(
                Region(*corner, *self.cell), spacing=frozen, animate=False, immediate=True, force=True
            )
        self.redraw(self.cursor)

    def redraw(self, place: int) -> None:
        """The cursor has come to this place, or left it."""
        self.refresh()

    def move_to(self, place: int) -> None:
        before = self.cursor
        self.go(place)
        if self.cursor != before:
            self.post_message(self.Moved(self))

    def action_move(self, right: int, down: int) -> None:
        if 0 <= self.cursor // self.across + down <= (self.count - 1) // self.across:
            self.move_to(self.cursor + right + down * self.across)

    def action_page(self, pages: int) -> None:
        rows = max(1, (self.size.height - self.headings.y) // self.cell.height)
        self.move_to(self.cursor + pages * rows * self.across)

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(self.count - 1)

    def action_choose(self) -> None:
        if self.count:
            self.post_message(self.Chosen(self))

    def on_click(self, event: events.Click) -> None:
        if (point := event.get_content_offset(self)) is None or point.y < self.headings.y:
            return
        x, y = point + self.scroll_offset - self.headings
        column = max(0, min(x // self.cell.width, self.across - 1))
        if (place := y // self.cell.height * self.across + column) < self.count:
            self.move_to(place)
            if event.chain == 2:
                self.action_choose()

    def on_resize(self) -> None:
        self.fit()
        self.go(self.cursor)

    def fit(self) -> None:
        """Lay the cells out for the present size."""

    def draw(self, y: int) -> Strip:
        """The line that is `y` from the top of what is in sight."""
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        line = self.draw(y) if self.count else self._excuse(y)
        return line.adjust_cell_length(self.size.width, self.rich_style)

    def _excuse(self, y: int) -> Strip:
        lines = plain(self.empty, "dim").wrap(self.app.console, max(1, self.room))
        return self.strip(lines[y]) if y < len(lines) else Strip([])

    def strip(self, text: Text, style: Style | None = None) -> Strip:
        return Strip(Text.assemble(text).render(self.app.console)).apply_style(style or self.rich_style)

    @property
    def cursor_style(self) -> Style:
        return self.get_component_rich_style("cells--cursor")

    @property
    def room(self) -> int:
        return self.scrollable_content_region.width
