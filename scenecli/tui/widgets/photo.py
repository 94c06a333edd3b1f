"""One photo, as large as its widget, and the way to its original."""

import io
import os
import shutil
import subprocess
import sys
from collections.abc import Hashable
from functools import partial
from typing import ClassVar, NamedTuple

from PIL import Image
from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from scenecli.documents.captions import confidence_text
from scenecli.errors import SceneError, UnreadableImage
from scenecli.label_sets import as_cell
from scenecli.project import Project
from scenecli.results.label_sets import AnyPrediction
from scenecli.tui.graphics.slots import ShowsPhotos, Slot
from scenecli.tui.project_app import ProjectApp
from scenecli.views.photo import PhotoView
from scenecli.views.text import plain
from scenecli.wording import printable, short_path

OPEN = Binding("o", "open", "original", tooltip="open the original file")
# A photo that takes longer than this to read is not stood in for by the one before it.
STALE_SECONDS = 0.15


class Tile(NamedTuple):
    path: str
    # None for a photo that the store does not know.
    hash: str | None
    # A few words for under a small copy, and all that there is to say of it.
    caption: str
    about: str
    wrong: bool = False
    # The label that it is listed with, by which a later change is told.
    label: str | None = None
    # The run whose answer it shows, where a list holds those of several.
    run: int | None = None

    @classmethod
    def of_prediction(cls, row: AnyPrediction) -> "Tile":
        wrong = row.true != row.predicted
        caption = as_cell(row.true) + (f" → {as_cell(row.predicted)}" if wrong else "")
        sure = "" if row.confidence is None else f" {confidence_text(row.confidence)}"
        return cls(row.path, row.hash, caption, caption + sure, wrong, label=as_cell(row.true))


def picture_of(project: Project, tile: Tile, pixels: Size) -> Image.Image:
    """The stored thumbnail where that is large enough or the file is gone, and else the file."""
    data = project.thumbnails([tile.hash]).get(tile.hash) if tile.hash else None
    small = Image.open(io.BytesIO(data)) if data else None
    if small and (small.width >= pixels.width or small.height >= pixels.height):
        return small
    from scenecli.images.decode import decode, read_file

    try:
        return decode(read_file(tile.path), min(pixels))
    except UnreadableImage:
        if small is None:
            raise
        return small


def slot_of(project: Project, tile: Tile, room: Region, showing: Hashable) -> Slot:
    """A file that the store does not know may have changed, so its picture serves for one `showing` only."""
    return Slot(room, (tile.path, tile.hash or showing), partial(picture_of, project, tile))


def drawn(project: Project, tile: Tile, size: Size, console: Console, ground: Style) -> list[Strip]:
    """Lines that fill `size`, with the photo in their middle, or else why it cannot be shown."""
    try:
        picture = picture_of(project, tile, Size(size.width, 2 * size.height))
        view: PhotoView | Text = PhotoView(picture, size.width, size.height)
    except UnreadableImage as error:
        view = plain(error, "red")
    options = console.options.update(width=size.width, height=None)
    style = ground if isinstance(view, Text) or console.no_color else None
    lines = [Strip(line) for line in console.render_lines(view, options, style=style, pad=False)][: size.height]
    blank = Strip.blank(size.width, ground)
    lines = [Strip.join([blank.crop(0, (size.width - line.cell_length) // 2), line]) for line in lines]
    lines = [blank] * ((size.height - len(lines)) // 2) + [
        line.adjust_cell_length(size.width, ground) for line in lines
    ]
    return lines + [blank] * (size.height - len(lines))


def open_original(app: ProjectApp, path: str) -> None:
    if not os.path.isfile(path):
        raise SceneError(f"{short_path(path)} is no longer there.")
    desktop = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if sys.platform == "win32":
        os.startfile(path)
    elif opener := shutil.which("open") if sys.platform == "darwin" else desktop and shutil.which("xdg-open"):
        quiet = subprocess.DEVNULL
        subprocess.Popen(
            [opener, os.path.abspath(path)], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
    else:
        app.copy_to_clipboard(printable(path))
        app.notify(path, title="No desktop here, so the path is copied")


class Photo(ShowsPhotos, Widget):
    ALLOW_SELECT: ClassVar[bool] = False
    app: ProjectApp

    def __init__(self, id: str = "photo") -> None:
        super().__init__(id=id, classes="panel")
        self.tile: Tile | None = None
        # The one that is drawn, which lags while a photo is read.
        self.shown: Tile | None = None
        self._lines: list[Strip] = []
        self._showing = object()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_after_refresh(self._load))

    def on_resize(self) -> None:
        self._load()

    def show(self, tile: Tile | None) -> None:
        if tile != self.tile:
            self.tile, self._showing = tile, object()
            self.border_title = plain(tile.about if tile else "")
            self.border_subtitle = plain(os.path.basename(tile.path) if tile else "")
            if self.size:
                self.set_timer(STALE_SECONDS, self.refresh)
                self._load()

    def _load(self) -> None:
        tile, size, ground, app = self.tile, self.size, self.rich_style, self.app

        def loaded(lines: list[Strip]) -> None:
            self.shown, self._lines = tile, lines
            self.refresh()

        if size:
            app.read(self, lambda: drawn(app.project, tile, size, app.console, ground) if tile else [], loaded)

    def slots(self) -> list[Slot]:
        return [slot_of(self.app.project, self.tile, self.content_region, self._showing)] if self.tile else []

    def render_line(self, y: int) -> Strip:
        if y < len(self._lines) and self.shown == self.tile:
            return self._lines[y].adjust_cell_length(self.size.width, self.rich_style)
        return Strip.blank(self.size.width, self.rich_style)
