"""A sweep or a repeat: its curve, and its table. Both follow it while it runs."""

from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import ClassVar

from rich.console import RenderableType
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from scenecli.documents.curves import LinePlot, curve_of
from scenecli.documents.experiments import repeat_facts, repeat_table, sweep_facts, sweep_table
from scenecli.results.experiments import Repeat, Sweep
from scenecli.tui.screens.page import Subpage
from scenecli.tui.screens.run_keys import Reporting
from scenecli.tui.widgets.listing import Column, Listing
from scenecli.views.plot import PlotView
from scenecli.views.text import facts, plain

# Around the plot: its title, the three lines of its axis, and the legend.
LABEL_LINES = 5


class Plot(Widget):
    """As high as its panel."""

    def __init__(self) -> None:
        super().__init__(id="plot", classes="panel")
        self.plot: LinePlot | None = None

    def render(self) -> RenderableType:
        return "" if self.plot is None else PlotView(replace(self.plot, height=self.size.height - LABEL_LINES))


class ExperimentPage(Subpage):
    HELP = """A sweep is drawn along the setting that has most values. A repeat of several sizes is a learning curve,
        and one of a single size shows each draw. Enter opens a sweep's trial."""
    AUTO_FOCUS = "#rows"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "panel", tooltip="next panel"),
        Binding("R", "report", "report", tooltip="write an HTML report"),
    ]

    def __init__(self, experiment: str) -> None:
        super().__init__()
        self.experiment = experiment
        self.result: Sweep | Repeat | None = None
        self.plot, self.facts = Plot(), Static()
        self.table: Listing[list[str]] = Listing([], id="rows", title="Trials")

    def body(self) -> ComposeResult:
        summary = VerticalScroll(self.facts, id="facts", classes="panel")
        summary.border_title = "Summary"
        yield from (self.plot, self.table, summary)

    def sync(self) -> None:
        if self.changed("runs", [run for run in self.app.snapshot.runs if run.experiment == self.experiment]):
            self.app.read(self, partial(self.app.project.experiment, self.experiment), self._show)

    def _show(self, result: Sweep | Repeat) -> None:
        first, self.result = self.result is None, result
        if isinstance(result, Sweep):
            kind, (headers, rows), about = "Sweep", sweep_table(result), sweep_facts(result)
        else:
            kind, (headers, rows), about = "Repeat", repeat_table(result), repeat_facts(result)
            self.table.border_title = "Draws"
        status = "" if result.status == "finished" else f", {result.status}"
        self.plot.border_title = plain(f"{kind} {result.name} on {result.dataset or 'a removed dataset'}{status}")
        self.plot.plot = curve_of(result) if rows else None
        self.plot.refresh()
        self.table.columns = [Column(title, itemgetter(place)) for place, title in enumerate(headers)]
        self.table.fill(rows)
        self.facts.update(facts(about))
        if first and isinstance(result, Sweep):
            self.table.go(next((place for place, each in enumerate(result.trials) if each.run == result.winner), 0))

    @on(Listing.Chosen)
    def open_trial(self) -> None:
        if isinstance(self.result, Sweep) and self.result.trials:
            self.app.open_run(self.result.trials[self.table.cursor].run)

    def action_report(self) -> None:
        self.app.push_screen(Reporting(self.experiment, [self.experiment]))
