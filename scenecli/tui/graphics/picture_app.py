"""The part of the app that makes a picture for each slot in sight, and takes over the writing while there are any."""

import sys
from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache
from rich.console import RenderableType
from rich.control import Control
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.screen import Screen

from scenecli.errors import UnreadableImage
from scenecli.project import Project
from scenecli.tui.graphics.painter import Painter
from scenecli.tui.graphics.probe import Graphics
from scenecli.tui.graphics.slots import Slot, slots_in_sight
from scenecli.tui.project_app import ProjectApp

if TYPE_CHECKING:
    from scenecli.tui.graphics.driver import GraphicsFound
    from scenecli.tui.graphics.protocols import Picture

# Well over what fills the largest screen.
KEPT_BYTES = 128 << 20
# tmux keeps no more pictures. Where there are more photos, only the largest gets one.
MOST_IN_TMUX = 9


class PictureApp(ProjectApp):
    def __init__(self, project: Project, dataset: str | None, blocks: bool) -> None:
        super().__init__(project, dataset)
        if sys.platform != "win32" and not (blocks or self.no_color):
            from scenecli.tui.graphics.driver import ProbingDriver

            self.driver_class = ProbingDriver
        self._graphics: Graphics | None = None
        self._cell = Size()
        self._painter = Painter()
        # None for a photo that cannot be read.
        self._pictures: LRUCache[Hashable, Picture | None] = LRUCache(KEPT_BYTES, _bytes_of)
        self._making = False

    @property
    def shows_many_pictures(self) -> bool:
        return bool(self._cell and self._graphics and not self._graphics.through_tmux)

    def on_graphics_found(self, message: "GraphicsFound") -> None:
        self._graphics = message.graphics
        self.on_resize()

    def on_resize(self) -> None:
        """A terminal may move or drop its pictures as it changes size, and the size of its font may be what changed."""
        if self._graphics is not None and self._driver is not None:
            self._cell = self._driver.cell_size() or self._graphics.cell or Size()  # type: ignore[attr-defined]
            self._driver.write(self._painter.clear())
            self.screen.refresh()

    def exit(self, *arguments: Any, **options: Any) -> None:
        """The pictures go while the dashboard still has the screen. Later, the terminal is back on the user's own."""
        if self._cell and self._driver is not None:
            self._cell = Size()
            self._driver.write(self._painter.clear())
        super().exit(*arguments, **options)

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if not (self._cell and renderable and self._driver and self.is_running) or self._batch_count:
            super()._display(screen, renderable)
            return
        slots = sorted(slots_in_sight(screen), key=lambda each: -each[0].room.area)
        if self._graphics and self._graphics.through_tmux and len(slots) > MOST_IN_TMUX:
            del slots[1:]
        if not self._making and (missing := [slot for slot, _ in slots if self._key(slot) not in self._pictures]):
            self._making = True
            self.run_worker(self._make(missing[0]))
        # A picture is shown whole or not at all. Under a message or a dialog are the blocks, which can be cut.
        made = ((free, self._pictures.get(self._key(slot))) for slot, free in slots)
        ready = {free: picture for free, picture in made if picture and picture.box.bottom <= free.height}
        if not (ready or self._painter.pictures):
            super()._display(screen, renderable)
            return
        ground = self._ground(screen)
        self._begin_update()
        self._driver.write(self._painter.frame(screen._compositor.render_strips(), ready, ground, self.console))
        self._driver.write(Control.move_to(*self.cursor_position).segment.text)
        self._end_update()
        self.post_display_hook()

    def _ground(self, screen: Screen[Any]) -> Style:
        """Around a picture, in the colour that the screen's text is drawn on."""
        blank = [Segment(" ", Style(bgcolor=screen.rich_style.bgcolor))]
        for each in self.get_line_filters():
            blank = each.apply(blank, screen.styles.background)
        return blank[0].style or Style()

    def _key(self, slot: Slot) -> Hashable:
        return slot.key, slot.room.size, self._cell

    async def _make(self, slot: Slot) -> None:
        """One at a time, so that none is made for a photo that has been scrolled past."""
        assert self._graphics is not None
        key, picture = self._key(slot), None
        with self.reporting():
            picture = await self.survey(partial(_picture_for, slot, self._cell, self._graphics))
        self._pictures[key], self._making = picture, False
        self.screen.refresh(slot.room)


def _picture_for(slot: Slot, cell: Size, graphics: Graphics) -> "Picture | None":
    from scenecli.tui.graphics.protocols import encoded

    try:
        image = slot.read(Size(slot.room.width * cell.width, slot.room.height * cell.height))
    except UnreadableImage:
        return None
    return encoded(image, slot.room.size, cell, graphics)


def _bytes_of(picture: "Picture | None") -> int:
    return len(picture.draw) if picture else 1
