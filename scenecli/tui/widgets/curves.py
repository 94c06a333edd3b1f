"""A network's loss and accuracy by epoch, side by side."""

from typing import Any

from rich.console import RenderableType
from rich.table import Table
from textual.widget import Widget

from scenecli.tui.snapshot import Snapshot
from scenecli.views.plot import LinePlot
from scenecli.views.text import percent

# What a plot draws around itself: its title, its axis, the epochs and its legend.
LABEL_LINES = 4


class Curves(Widget):
    """Out of sight while it has nothing to show."""

    def __init__(self) -> None:
        super().__init__(id="curves", classes="panel")
        self.run: int | None = None
        self.epochs: list[dict[str, Any]] = []
        self.display = False

    def follow(self, snapshot: Snapshot) -> None:
        """Show the newest network that is training."""
        if snapshot.epochs:
            self.show(*next(iter(snapshot.epochs.items())))
        else:
            self.show(None, [])

    def show(self, run: int | None, epochs: list[dict[str, Any]]) -> None:
        if (run, epochs) != (self.run, self.epochs):
            self.run, self.epochs, self.display = run, epochs, bool(epochs)
            self.border_title = f"Run {run}, epoch {epochs[-1]['epoch']}" if epochs else ""
            self.refresh()

    def render(self) -> RenderableType:
        both = Table.grid(expand=True, padding=(0, 1))
        both.add_column(ratio=1)
        both.add_column(ratio=1)
        if self.epochs:
            both.add_row(self._plot("loss"), self._plot("accuracy"))
        return both

    def _plot(self, measure: str) -> LinePlot:
        keys = {"train": measure, "validation": f"validation_{measure}"}
        series = {name: [(epoch["epoch"], epoch[key]) for epoch in self.epochs] for name, key in keys.items()}
        last = [value for key in keys.values() if (value := self.epochs[-1][key]) is not None]
        now = " / ".join(percent(value) if measure == "accuracy" else f"{value:.2f}" for value in last)
        height, share = self.size.height - LABEL_LINES, measure == "accuracy"
        title = f"{measure.title()} {now}" if self.size.width >= 48 else measure.title()
        return LinePlot(series, y_label=title, height=height, percent=share, log_x=False)
