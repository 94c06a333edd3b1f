"""Choosing a file or a folder, by typing its path or by walking to it."""

import os
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType

from scenecli.errors import explain
from scenecli.tui.screens.dialogs import Choice, Picker
from scenecli.views.text import plain


class PathPicker(Picker[Path]):
    """A folder that is typed or entered leaves the line for the frame, so names need not be typeable."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "enter_folder", "go into the folder", priority=True),
        Binding("backspace", "back", "go up", priority=True, key_display="⌫"),
    ]

    def __init__(self, title: str, folder: Path) -> None:
        super().__init__(title, [])
        self.line.placeholder = "Type or paste a path"
        self.line.select_on_focus = False
        self.folder = folder

    def on_mount(self) -> None:
        self._open(self.folder)

    def _open(self, folder: Path) -> None:
        self.folder = Path(os.path.abspath(folder))
        self.box.border_subtitle = plain(self.folder)
        self.choices = [Choice(self.folder, ".", "this folder")]
        try:
            with os.scandir(folder) as entries:
                names = sorted((not entry.is_dir(), entry.name) for entry in entries)
        except OSError as error:
            self.notify(explain(error), severity="error")
            names = []
        self.choices += [Choice(self.folder / name, name if file else f"{name}/") for file, name in names]
        self.listing.fill(self.matches(self.line.value))
        self.listing.go(0)

    def matches(self, typed: str) -> list[Choice[Path]]:
        if typed in ("..", "~"):
            return [Choice(self.folder.parent if typed == ".." else Path.home(), f"{typed}/")]
        found = [each for each in super().matches(typed) if typed[:1] == "." or each.name[:1] != "." or each.about]
        return sorted(found, key=lambda each: each.name != f"{typed}/")

    def narrow(self) -> None:
        head, slash, rest = self.line.value.replace(os.sep, "/").rpartition("/")
        if slash and os.path.isdir(folder := self.folder / os.path.expanduser(head + slash)):
            self.line.value = rest
            self._open(folder)
        super().narrow()

    def action_enter_folder(self) -> None:
        self.narrow()
        if self.listing.current is not None and os.path.isdir(folder := self.listing.current.value):
            self.line.value = ""
            self._open(folder)

    def action_back(self) -> None:
        if self.line.value:
            self.line.action_delete_left()
        else:
            self._open(self.folder.parent)
