"""Adding photos: how they were read, or why they were not and the flags that would read them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from rich.console import Group, RenderableType
from textual.binding import Binding, BindingType

from scenecli import command_line
from scenecli.errors import UsageError
from scenecli.results.datasets import Added, Skipped
from scenecli.tui.project_app import ProjectApp
from scenecli.tui.screens.command_dialog import CommandDialog
from scenecli.tui.screens.paths import PathPicker
from scenecli.views.datasets.add import added_view
from scenecli.views.text import plain

# In a refusal: flags with their values between backticks, or one flag alone.
NAMED_FLAGS = re.compile(r"`(--[^`]+)`|(?<![\w-])(--[a-z][a-z-]+)")
FLAGS_HELP = "Give flags of the add command, such as --class-depth 2, --multi-label, --unlabelled or --dataset NAME."
OFFERS_HELP = "Type flags of the add command, or press ↓ for those that the message names."


def add_photos(app: ProjectApp) -> None:
    picker = PathPicker("Add photos: a folder of class folders, a list or a zip", app.project.folder)
    app.ask(picker, lambda source: app.push_screen(Adding(source)))


class Adding(CommandDialog):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "train", "train on them"),
        Binding("f", "flags", "read them another way"),
        Binding("down", "offer(1)", "next flag", priority=True),
        Binding("up", "offer(-1)", show=False, priority=True),
    ]

    def __init__(self, source: Path) -> None:
        super().__init__(f"Add {source.name}", source.name, "", FLAGS_HELP)
        self.source = source
        self.line.placeholder = "Flags"
        self.offers: list[str] = []

    def on_mount(self) -> None:
        self.start()

    def arguments(self, text: str) -> list[str]:
        try:
            return ["add", str(self.source), "--json", *command_line.split(text)]
        except ValueError:
            raise UsageError("A quote is not closed.") from None

    def view(self, result: dict[str, Any], notes: list[str]) -> RenderableType:
        added = replace(Added(**result), skipped=[Skipped(**each) for each in result["skipped"]])
        return Group(*(plain(note, "yellow") for note in notes), *([""] if notes else []), added_view(added))

    def finished(self, result: dict[str, Any], notes: list[str]) -> None:
        self.app.use_dataset(result["dataset"])
        super().finished(result, notes)
        # The summary comes last.
        self.panel.call_after_refresh(self.panel.scroll_end, animate=False)

    def refused(self, message: str) -> None:
        named = list(dict.fromkeys(whole or alone for whole, alone in NAMED_FLAGS.findall(message)))
        # A complaint about a mistyped flag points to --help, and leaves the earlier offers standing.
        if named and "--help" not in named:
            self.offers = named
        self.help.update(plain(OFFERS_HELP if self.offers else FLAGS_HELP, "dim"))
        super().refused(message)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        shown = self.result is not None and not self.busy and not self.line.display
        allowed = {
            "train": shown and bool(self.result and self.result["classes"]),
            "flags": shown,
            "offer": self.line.display and bool(self.offers),
        }
        return allowed.get(action, super().check_action(action, parameters))

    def action_offer(self, by: int) -> None:
        typed = self.line.value
        place = self.offers.index(typed) + by if typed in self.offers else min(by, 0)
        self.line.value = self.offers[place % len(self.offers)]
        self.line.action_end()

    def action_flags(self) -> None:
        self.line.display = self.help.display = True
        self.set_focus(self.line)
        self.panel.call_after_refresh(self.panel.scroll_end, animate=False)

    def action_train(self) -> None:
        # Not from this dialog's own handler, which would wait for itself to close.
        self.app.call_later(self.app.action_go, "train")
