"""Small photos in rows. Only those in sight are read and drawn, so their number does not matter."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.cells import cell_len, chop_cells
from textual.binding import Binding, BindingType
from textual.geometry import Offset, Region, Size
from textual.strip import Strip
from textual.timer import Timer

from scenecli.tui.graphics.picture_app import PictureApp
from scenecli.tui.graphics.slots import ShowsPhotos, Slot
from scenecli.tui.widgets.cells import Cells
from scenecli.tui.widgets.photo import Photo, Tile, drawn, slot_of
from scenecli.views.text import plain
from scenecli.wording import short_path

PAGE = 500
# About how many columns a photo takes. Blocks need more than a real picture, where the screen has room.
NARROWEST, USUAL_WIDTH, BLOCKS_WIDTH = 10, 20, 32
# Three high by four wide, a line being as high as two columns are wide.
LINES_A_COLUMN = 3 / 8
# The second is for a long caption, and otherwise parts the caption from the photo below.
CAPTION_LINES = 2
# So few photos are drawn as large as a preview would be.
FEW = 4
# The preview waits for the cursor to rest, since drawing it would hold the cursor up.
PREVIEW_SECONDS = 0.06


class Album:
    """Photos by their place, fetched a page at a time. `fetch` takes an offset and a limit."""

    def __init__(self, count: int, fetch: Callable[[int, int], Sequence[Tile]]) -> None:
        self.count = count
        self._page = functools.lru_cache(8)(lambda page: fetch(page * PAGE, PAGE))

    @classmethod
    def of(cls, tiles: Sequence[Tile]) -> "Album":
        return cls(len(tiles), lambda offset, limit: tiles[offset : offset + limit])

    def at(self, place: int) -> Tile | None:
        """None if photos have gone since they were counted."""
        page = self._page(place // PAGE)
        return page[place % PAGE] if place % PAGE < len(page) else None


class PhotoGrid(ShowsPhotos, Cells):
    """Its `preview` shows the photo under the cursor, and is for the screen to place."""

    app: PictureApp
    BINDINGS: ClassVar[list[BindingType]] = [
        *Cells.SIDEWAYS,
        Binding("enter", "choose", "view"),
        Binding("plus,equals_sign", "zoom(1)", "larger", show=False),
        Binding("minus", "zoom(-1)", "smaller", show=False),
    ]

    def __init__(self, title: str = "Photos") -> None:
        super().__init__(id="grid", title=title)
        self.album = Album.of([])
        self.tiles: dict[int, tuple[Tile, list[Strip]]] = {}
        self.preview = Photo(id="preview")
        self._preview_timer: Timer | None = None
        # How many are in a row, once the user has zoomed.
        self._across: int | None = None

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_after_refresh(self._forget))

    def fill(self, album: Album, empty: str = "No photos match.") -> None:
        self.album, self.empty, self.tiles = album, empty, {}
        self.preview.set_class(album.count <= FEW, "-needless")
        self.fit()
        self.go(0)

    def refill(self, album: Album, place: int) -> None:
        """The same list after a change. Photos that stay are not drawn again, so that nothing flickers."""
        ready = {(tile.path, tile.hash): lines for tile, lines in self.tiles.values()}
        self.album, self.tiles = (
            album,
            {
                near: (tile, ready[tile.path, tile.hash])
                for near in self.tiles
                if (tile := album.at(near)) and (tile.path, tile.hash) in ready
            },
        )
        self.preview.set_class(album.count <= FEW, "-needless")
        self.fit()
        self.go(place)

    def action_zoom(self, by: int) -> None:
        self._across = max(1, min(self.across - by, self.room // NARROWEST))
        self.on_resize()

    def fit(self) -> None:
        """Unless the user has zoomed, photos that can all be in sight at once are as large as that allows."""
        count, height = self.album.count, self.size.height
        width = USUAL_WIDTH if self.app.shows_many_pictures or height < 30 else BLOCKS_WIDTH
        across = self._across or max(1, round(self.room / width))
        rows = max(1, round(height / ((max(2, self.room // across) - 1) * LINES_A_COLUMN + CAPTION_LINES)))
        if self._across is None and 0 < count <= across * rows:
            across = max(range(1, count + 1), key=self._photo_width)
            rows = math.ceil(count / across)
        cell = Size(max(2, self.room // across), max(1 + CAPTION_LINES, height // rows))
        if cell != self.cell:
            self.tiles = {}
        self.lay_out(count, across, cell, Offset())
        # The lines that are left over stay empty, and must not stop the last row from scrolling into place.
        self.virtual_size += (0, height % cell.height)

    def _photo_width(self, across: int) -> float:
        """If all the photos were in sight, in rows of `across`."""
        lines = self.size.height // math.ceil(self.album.count / across) - CAPTION_LINES
        return min(self.room // across - 1, lines / LINES_A_COLUMN)

    def validate_scroll_y(self, value: float) -> float:
        """By whole rows, so that no photo is cut."""
        return super().validate_scroll_y(math.ceil(value / self.cell.height) * self.cell.height)

    @property
    def _in_sight(self) -> range:
        top, rows = self.scroll_offset.y // self.cell.height, max(1, self.size.height // self.cell.height)
        return range(top * self.across, min(self.count, (top + rows) * self.across))

    def go(self, place: int) -> None:
        super().go(place)
        self._describe()
        self._load()

    def redraw(self, place: int) -> None:
        """Only the caption shows the cursor, since a line of photos is dear to draw."""
        caption = (place // self.across + 1) * self.cell.height - CAPTION_LINES - self.scroll_offset.y
        self.refresh(Region(0, caption, self.size.width, CAPTION_LINES))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._load()

    def _forget(self) -> None:
        self.tiles = {}
        self._load()

    def _load(self) -> None:
        """Those in sight, and then a row to either side."""
        if not self.size:
            return
        seen = self._in_sight
        near = range(max(0, seen.start - self.across), min(self.count, seen.stop + self.across))
        wanted = [place for place in seen if place not in self.tiles] or [p for p in near if p not in self.tiles]
        album, cell, ground, app = self.album, self.cell, self.rich_style, self.app

        def draw_tiles() -> dict[int, tuple[Tile, list[Strip]]]:
            size, found = cell - (1, CAPTION_LINES), ((place, album.at(place)) for place in wanted)
            return {place: (tile, drawn(app.project, tile, size, app.console, ground)) for place, tile in found if tile}

        def loaded(new: dict[int, tuple[Tile, list[Strip]]]) -> None:
            if new and (album, cell) == (self.album, self.cell):
                kept = {*near, self.cursor}
                self.tiles = {place: tile for place, tile in (self.tiles | new).items() if place in kept}
                if any(place in seen for place in new):
                    self._describe()
                    self.refresh()
                self._load()

        if wanted:
            app.read(self, draw_tiles, loaded)

    def _describe(self) -> None:
        place = f"{self.cursor + 1:,} of {self.count:,}" if self.count else ""
        tile = self.tiles[self.cursor][0] if self.cursor in self.tiles else None
        if self._preview_timer is not None:
            self._preview_timer.stop()
        self._preview_timer = self.set_timer(PREVIEW_SECONDS, lambda: self.preview.show(tile))
        if tile:
            place += f"  {tile.about}  {short_path(tile.path).rpartition('/')[2]}"
        self.border_subtitle = plain(place)

    def slots(self) -> list[Slot]:
        slots, corner = [], self.content_region.offset - self.scroll_offset
        for place in filter(self.tiles.__contains__, self._in_sight):
            row, column = divmod(place, self.across)
            room = Region(column * self.cell.width, row * self.cell.height, *self.cell - (1, CAPTION_LINES))
            slots.append(slot_of(self.app.project, self.tiles[place][0], room.translate(corner), self.album))
        return slots

    def draw(self, y: int) -> Strip:
        row, line = divmod(y + self.scroll_offset.y, self.cell.height)
        parts, width = [], self.cell.width - 1
        seen = self._in_sight
        for place in range(row * self.across, (row + 1) * self.across):
            if place not in self.tiles or place not in seen:
                parts.append(Strip.blank(width, self.rich_style))
            elif line < len(photo := self.tiles[place][1]):
                parts.append(photo[line])
            else:
                parts.append(self._caption(place, line - len(photo), width))
            parts.append(Strip.blank(1, self.rich_style))
        return Strip.join(parts)

    def _caption(self, place: int, line: int, width: int) -> Strip:
        tile, chosen = self.tiles[place][0], place == self.cursor
        if not (words := _in_two_lines(tile.caption, width)[line]) and line:
            return Strip.blank(width, self.rich_style)
        caption = plain(words, "" if chosen else "red" if tile.wrong else "dim")
        caption.truncate(width, overflow="ellipsis")
        caption.align("center", width)
        return self.strip(caption, self.cursor_style if chosen else None)


def _in_two_lines(caption: str, width: int) -> tuple[str, str]:
    """A caption that would touch its neighbours is parted before its arrow, or else where the line is full."""
    if cell_len(caption) < width:
        return caption, ""
    true, arrow, answer = caption.partition(" → ")
    if arrow:
        return true, f"→ {answer}"
    first, *rest = chop_cells(caption, width)
    return first, "".join(rest)
