"""Runs side by side."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from scenecli.results.runs import RunSummary
from scenecli.results.scoring import Comparison
from scenecli.tui.launch import Launch
from scenecli.tui.screens.page import Subpage
from scenecli.views.scoring.compare import comparison_view
from scenecli.views.text import plain


class Compare(Subpage):
    HELP = "Each run against the first that was marked, on the photos that all were scored on and none has seen."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_by(1)", show=False),
        Binding("k", "scroll_by(-1)", show=False),
    ]

    def __init__(self, runs: Sequence[RunSummary]) -> None:
        super().__init__()
        self.runs = runs
        self.text = Static()
        self.panel = VerticalScroll(self.text, classes="panel")
        self.panel.border_title = f"Runs {' and '.join(str(run.run) for run in runs)}"

    def body(self) -> ComposeResult:
        yield self.panel

    def on_mount(self) -> None:
        if all(run.accuracy is not None for run in self.runs):
            self._load()
            return
        # The command evaluates those that need it.
        numbers = [str(run.run) for run in self.runs]
        self.text.update(plain("Evaluating them first…", "dim"))
        with self.app.reporting():
            self.app.launch(["compare", *numbers, "--json"], f"runs {' and '.join(numbers)}", self._heard)

    def _heard(self, launch: Launch, printed: list[Any]) -> None:
        if self.is_attached and launch.status == "finished":
            self._load()
        elif self.is_attached and launch.status != "running":
            self.text.update(plain(launch.error or "Cancelled."))

    def _load(self) -> None:
        self.app.read(self, partial(self.app.project.compare, [run.run for run in self.runs]), self._show)

    def _show(self, comparison: Comparison) -> None:
        self.text.update(comparison_view(comparison))
        # The verdict comes last.
        self.panel.call_after_refresh(self.panel.scroll_end, animate=False)

    def action_scroll_by(self, lines: int) -> None:
        self.panel.scroll_relative(y=lines, animate=False)
