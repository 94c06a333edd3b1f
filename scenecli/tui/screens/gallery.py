"""Screens of photos, and the keys that lead from any photo to more of them: explain, similar and search."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from scenecli.errors import SceneError
from scenecli.results.inspection import Explanation, Match
from scenecli.tui.edits import Edits, label_cell
from scenecli.tui.launch import Launch
from scenecli.tui.screens.dialogs import Prompt
from scenecli.tui.screens.editing import EditingPage, Scope, marked
from scenecli.tui.screens.page import Subpage
from scenecli.tui.widgets.evidence import Evidence
from scenecli.tui.widgets.photo import OPEN, Photo, Tile, open_original
from scenecli.tui.widgets.photo_grid import Album, PhotoGrid
from scenecli.views.text import plain
from scenecli.wording import short_path

MATCHES = 60
# How far a photo is followed when others before it leave the grid.
FOLLOWED = 100


class PhotoPage(EditingPage):
    """Any screen that shows a photo."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("E", "explain", "explain", tooltip="explain the run's answer for it"),
        Binding("M", "similar", "similar", tooltip="more photos like it"),
        Binding("slash", "search", "search", tooltip="search the photos by text"),
        OPEN,
    ]

    def action_open(self) -> None:
        open_original(self.app, self.chosen_tile().path)

    def action_explain(self) -> None:
        tile, scope = self.chosen_tile(), self.scope
        scope = replace(scope, run=tile.run or scope.run)
        if scope.run is None:
            raise SceneError("Only the answer of a trained run can be explained. Press 2 to train one.")
        self.app.push_screen(Explained(tile, scope))

    def action_similar(self) -> None:
        path, scope = self.chosen_tile().path, self.scope
        features = [] if scope.run is None else ["--run", str(scope.run)]
        title = f"Like {os.path.basename(path)}" + ("" if scope.run is None else f", by run {scope.run}")
        self.app.push_screen(Found(title, ["similar", *features, *_looking_for(path, scope)], scope))

    def action_search(self) -> None:
        scope = self.scope
        if not (place := short_path(scope.folder) if scope.folder else scope.dataset):
            raise SceneError("There are no photos to search yet. Press 5, and then f to choose a folder.")

        def search(text: str) -> None:
            if text:
                self.app.push_screen(Found(f"“{text}” in {place}", ["search", *_looking_for(text, scope)], scope))

        self.app.ask(Prompt(f"Search {place}", help="Say what the photo shows, such as: a foggy harbour"), search)


def _looking_for(query: str, scope: Scope) -> list[str]:
    if scope.folder is not None:
        return ["--top", str(MATCHES), "--json", "--", query, scope.folder]
    if scope.dataset is None:
        raise SceneError("There is no dataset to look in. Press 5, and then f to choose a folder.")
    return ["--top", str(MATCHES), "--json", f"--dataset={scope.dataset}", "--", query]


class GridPage(PhotoPage):
    def __init__(self) -> None:
        super().__init__()
        self.grid = PhotoGrid()

    @property
    def tile(self) -> Tile | None:
        return self.grid.album.at(self.grid.cursor)

    def load(self, listing: object, make: Callable[[], Album], empty: str = "No photos match.") -> None:
        """The cursor stays on its photo, unless this is another `listing` than the last."""
        cursor = self.grid.cursor

        def read() -> Album:
            album = make()
            album.at(cursor)
            return album

        def show(album: Album) -> None:
            if self.changed("listing", listing):
                self.grid.fill(album, empty)
            else:
                self.grid.refill(album, self._place_in(album))
            if not self.is_active:
                self.app.redraw()

        self.app.read(self, read, show)

    def _place_in(self, album: Album) -> int:
        tile, cursor = self.tile, self.grid.cursor
        near = sorted(range(max(0, cursor - FOLLOWED), cursor + FOLLOWED), key=lambda place: abs(place - cursor))
        return next((place for place in near if tile and (new := album.at(place)) and new.path == tile.path), cursor)

    @on(PhotoGrid.Chosen, "#grid")
    def view_photo(self) -> None:
        self.app.push_screen(Viewer(self))


class Gallery(GridPage, Subpage):
    HELP = "A photo that has been given another label since is marked ✓, and one that has been removed ✗."

    def __init__(
        self, title: str, tiles: Sequence[Tile] | Callable[[], Sequence[Tile]], run: int | None = None
    ) -> None:
        """`tiles` may be a function, which is called off the screen's thread. `run` is the one that they come from."""
        super().__init__()
        self.grid.border_title = plain(title)
        self.empty, self._run = "No photos match.", run
        self._tiles: Callable[[], Sequence[Tile]] = cache(tiles) if callable(tiles) else lambda: tiles

    def body(self) -> ComposeResult:
        yield Horizontal(self.grid, self.grid.preview)

    @property
    def scope(self) -> Scope:
        run = next((run for run in self.app.snapshot.runs if run.run == self._run), None)
        return Scope(run.dataset or self.app.dataset_name, run.run) if run else super().scope

    def show_tiles(self, tiles: Sequence[Tile], empty: str = "No photos match.") -> None:
        self._tiles, self.empty = lambda: tiles, empty
        self.sync()

    def sync(self) -> None:
        edits, tiles = self.app.edits, self._tiles
        if self.changed("tiles", tiles, edits.version, self.app.snapshot.version):
            dataset = self.scope.dataset
            self.load(tiles, lambda: with_marks(tiles(), edits, dataset), self.empty)


def with_marks(tiles: Sequence[Tile], edits: Edits, dataset: str | None) -> Album:
    def fetch(offset: int, limit: int) -> list[Tile]:
        page, decided = tiles[offset : offset + limit], edits.decided()
        now = edits.standings([tile.path for tile in page], dataset)
        # A tile that does not say what label it was listed with is marked only for a change made here.
        return [marked(tile, now.get(tile.path)) if tile.label or tile.path in decided else tile for tile in page]

    return Album(len(tiles), fetch)


class Found(Gallery):
    """The photos that a command finds. Leaving the screen cancels it."""

    HELP = f"The best matches come first. The figure orders them, and is no probability. {Gallery.HELP}"

    def __init__(self, title: str, command: Sequence[str], scope: Scope) -> None:
        super().__init__(title, [])
        self.empty = "Looking… The first time, this reads every photo."
        self._job_title, self._command, self._scope = title, command, scope
        self._launch: Launch | None = None

    @property
    def scope(self) -> Scope:
        return self._scope

    def on_mount(self) -> None:
        with self.app.reporting():
            self._launch = self.app.launch(self._command, self._job_title, self._heard)

    def on_unmount(self) -> None:
        if self._launch is not None and self._launch.status == "running":
            self._launch.cancel()

    def _heard(self, launch: Launch, printed: list[Any]) -> None:
        if self.is_attached and printed:
            self.show_result(printed[0])
        elif self.is_attached and launch.status in ("failed", "interrupted"):
            self.show_tiles([], launch.error or "Cancelled.")

    def show_result(self, result: Any) -> None:
        self.show_tiles([self._tile_of(Match(**row)) for row in result])

    def _tile_of(self, match: Match) -> Tile:
        if match.label is None and self._scope.folder is not None:
            return Tile(match.path, match.hash, os.path.basename(match.path), f"{match.similarity:.2f}")
        label = label_cell(match.label)
        about = f"{label}, {match.split}" if match.split else label
        return Tile(match.path, match.hash, label, f"{about}  {match.similarity:.2f}", label=label)


class Explained(Found):
    HELP = """Orange marks the regions that speak for the run's answer: hiding them makes it less sure, and the
        framed one most. Below are the photo itself and the training photos that it is most like."""

    def __init__(self, tile: Tile, scope: Scope) -> None:
        command = ["explain", "--run", str(scope.run), "--json", "--", tile.path]
        super().__init__(os.path.basename(tile.path), command, scope)
        self.grid.border_title = "This photo, and the nearest training photos"
        self.empty, self._own, self.evidence = "Hiding one region at a time…", tile, Evidence()

    def body(self) -> ComposeResult:
        yield self.evidence
        yield self.grid

    def show_result(self, result: Any) -> None:
        explanation, path = Explanation.from_json(result), self._own.path
        self.evidence.show(explanation)
        photo = self.app.edits.standings([path], self.scope.dataset).get(path)
        label = label_cell(photo.label) if photo else None
        own = Tile(path, self._own.hash, "this photo", label or "in no dataset", label=label)
        self.show_tiles([own, *(self._tile_of(match) for match in explanation.nearest if match.path != path)])


class Viewer(PhotoPage, Subpage):
    HELP = "One photo, as large as the terminal allows. In blocks, a smaller font gives a sharper picture."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h,up,k", "step(-1)", "previous", show=False),
        Binding("right,l,down,j,space", "step(1)", "next", show=False),
        Binding("enter", "dismiss", show=False),
    ]

    def __init__(self, page: GridPage) -> None:
        super().__init__()
        self.page, self.grid, self.photo = page, page.grid, Photo()

    def body(self) -> ComposeResult:
        yield self.photo

    @property
    def tile(self) -> Tile | None:
        return self.page.tile

    @property
    def scope(self) -> Scope:
        return self.page.scope

    def sync(self) -> None:
        self.page.sync()
        if self.changed("album", self.grid.album):
            self.action_step(0)

    def action_step(self, by: int) -> None:
        self.grid.go(self.grid.cursor + by)
        album, place = self.grid.album, self.grid.cursor

        def found(tile: Tile | None) -> None:
            self.photo.show(tile)
            where = f"{place + 1:,} of {album.count:,}  {short_path(tile.path)}" if tile else ""
            self.photo.border_subtitle = plain(where)

        self.app.read(self, lambda: album.at(place), found)
