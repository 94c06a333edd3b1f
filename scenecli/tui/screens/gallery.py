"""Some photos in a grid, and one of them as large as the screen."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from scenecli.results.label_sets import AnyPrediction
from scenecli.tui.screens.page import Subpage
from scenecli.tui.widgets.photo import OPEN, Photo, Tile, open_original
from scenecli.tui.widgets.photo_grid import Album, PhotoGrid
from scenecli.views.text import plain
from scenecli.wording import short_path


class Gallery(Subpage):
    HELP = "The photos that the model was surest of come first."

    def __init__(self, title: str, find: Callable[[], Sequence[AnyPrediction]]) -> None:
        super().__init__()
        self.grid, self._find = PhotoGrid(), find
        self.grid.border_title = plain(title)

    def body(self) -> ComposeResult:
        yield Horizontal(self.grid, self.grid.preview)

    def on_mount(self) -> None:
        self.app.read(self, lambda: Album.of([Tile.of_prediction(row) for row in self._find()]), self.grid.fill)

    @on(PhotoGrid.Chosen, "#grid")
    def view_photo(self) -> None:
        self.app.push_screen(Viewer(self.grid))


class Viewer(Subpage):
    HELP = "One photo, as large as the terminal allows. In blocks, a smaller font gives a sharper picture."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h,up,k", "step(-1)", "previous"),
        Binding("right,l,down,j,space", "step(1)", "next"),
        Binding("enter", "dismiss", show=False),
        OPEN,
    ]

    def __init__(self, grid: PhotoGrid) -> None:
        super().__init__()
        self.grid, self.photo = grid, Photo()

    def body(self) -> ComposeResult:
        yield self.photo

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, by: int) -> None:
        self.grid.go(self.grid.cursor + by)
        album, place = self.grid.album, self.grid.cursor

        def found(tile: Tile | None) -> None:
            self.photo.show(tile)
            self.photo.border_subtitle = plain(f"{place + 1:,} of {album.count:,}  {short_path(tile and tile.path)}")

        self.app.read(self, lambda: album.at(place), found)

    def action_open(self) -> None:
        if self.photo.tile is not None:
            open_original(self.app, self.photo.tile.path)
