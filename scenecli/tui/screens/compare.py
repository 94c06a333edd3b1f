"""Runs side by side."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from scenecli.label_sets import as_cell
from scenecli.results.runs import RunSummary
from scenecli.results.scoring import Comparison, Disagreement
from scenecli.tui.launch import Launch
from scenecli.tui.screens.gallery import Gallery
from scenecli.tui.screens.page import Subpage
from scenecli.tui.screens.run_keys import Reporting
from scenecli.tui.widgets.photo import Tile
from scenecli.views.scoring.compare import tables_view, verdicts_view
from scenecli.views.text import plain


class Compare(Subpage):
    HELP = """Each run against the first that was marked, on the photos that all were scored on and none has seen.
        Enter shows the photos on which they disagree. Under each is its true class, and then each wrong answer,
        with the number of the run that gave it."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "disagreements", "photos on which they disagree"),
        Binding("R", "report", "report", tooltip="write an HTML report"),
        Binding("j", "scroll_by(1)", show=False),
        Binding("k", "scroll_by(-1)", show=False),
    ]

    def __init__(self, runs: Sequence[RunSummary]) -> None:
        super().__init__()
        self.runs, self.numbers = runs, [run.run for run in runs]
        self.subject = f"runs {' and '.join(map(str, self.numbers))}"
        self.comparison: Comparison | None = None
        self.text, self.tables = Static(id="verdicts", classes="panel"), Static()
        self.panel = VerticalScroll(self.tables, classes="panel")
        self.text.border_title, self.panel.border_title = self.subject.capitalize(), "Side by side"

    def body(self) -> ComposeResult:
        yield self.text
        yield self.panel

    def on_mount(self) -> None:
        if all(run.accuracy is not None for run in self.runs):
            self._load()
            return
        # The command evaluates those that need it.
        self.text.update(plain("Evaluating them first…", "dim"))
        with self.app.reporting():
            self.app.launch(["compare", *map(str, self.numbers), "--json"], self.subject, self._heard)

    def _heard(self, launch: Launch, printed: list[Any]) -> None:
        if self.is_attached and launch.status == "finished":
            self._load()
        elif self.is_attached and launch.status != "running":
            self.text.update(plain(launch.error or "Cancelled."))

    def _load(self) -> None:
        self.app.read(self, partial(self.app.project.compare, self.numbers), self._show)

    def _show(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.refresh_bindings()
        self.text.update(verdicts_view(comparison))
        self.tables.update(tables_view(comparison))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "disagreements" or self.comparison is not None

    def action_disagreements(self) -> None:
        find = partial(self.app.project.disagreements, self.numbers, rescan=False)
        title = f"Where {self.subject} disagree"
        gallery = Gallery(title, lambda: [_tile_of(row, self.numbers) for row in find()], self.numbers[0])
        gallery.empty = "They give the same answer for every photo."
        self.app.push_screen(gallery)

    def action_report(self) -> None:
        self.app.push_screen(Reporting(self.subject, list(map(str, self.numbers))))

    def action_scroll_by(self, lines: int) -> None:
        self.panel.scroll_relative(y=lines, animate=False)


def _tile_of(row: Disagreement, runs: Sequence[int]) -> Tile:
    answers = zip(runs, row.predicted, row.right, strict=True)
    wrong = [f"{as_cell(answer) or 'no label'} (run {run})" for run, answer, right in answers if not right]
    right = [str(run) for run, is_right in zip(runs, row.right, strict=True) if is_right]
    true = as_cell(row.true)
    caption = f"{true} → {', '.join(wrong)}"
    about = caption + (f"; right in run {' and '.join(right)}" if right else "")
    first_wrong = next((run for run, is_right in zip(runs, row.right, strict=True) if not is_right), None)
    return Tile(row.path, row.hash, caption, about, wrong=True, label=true, run=first_wrong)
