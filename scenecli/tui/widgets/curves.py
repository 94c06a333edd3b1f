"""A network's loss and accuracy by epoch, side by side."""

from typing import Any

from rich.console import Group, RenderableType
from rich.segment import SegmentLines
from rich.table import Column, Table
from rich.text import Text
from textual.widget import Widget

from scenecli.documents.curves import LinePlot
from scenecli.tui.snapshot import Snapshot
from scenecli.views.plot import COLOURS, MARKS, PlotView

# Around each plot: its title, its axis and the epochs.
LABEL_LINES = 3


class Curves(Widget):
    """Out of sight while it has nothing to show."""

    def __init__(self) -> None:
        super().__init__(id="curves", classes="panel")
        self.run: int | None = None
        self.epochs: list[dict[str, Any]] = []
        self.display = False
        self.border_subtitle = f"{MARKS[0]} train  {MARKS[1]} validation"

    def follow(self, snapshot: Snapshot) -> None:
        """Show the newest network that is training, or has just been."""
        self.show(*next(iter(snapshot.epochs.items()), (None, [])))

    def show(self, run: int | None, epochs: list[dict[str, Any]]) -> None:
        if (run, epochs) != (self.run, self.epochs):
            self.run, self.epochs, self.display = run, epochs, bool(epochs)
            self.border_title = f"Run {run}, epoch {epochs[-1]['epoch']}" if epochs else ""
            self.refresh()

    def render(self) -> RenderableType:
        both = Table.grid(Column(ratio=1), Column(ratio=1), expand=True)
        if self.epochs:
            both.add_row(self._plot("loss"), self._plot("accuracy"))
        return both

    def _plot(self, measure: str) -> RenderableType:
        keys, share = (measure, f"validation_{measure}"), measure == "accuracy"
        title = Text(measure.title(), "bold", no_wrap=True)
        for key, mark, colour in zip(keys, MARKS, COLOURS, strict=False):
            if (last := self.epochs[-1][key]) is not None:
                title.append(f" {mark}{last:{'.0%' if share else '.2f'}}", f"not bold {colour}")
        # More points than the plot has dots would only cost time.
        some = [*self.epochs[: -1 : 1 + len(self.epochs) // max(1, self.size.width)], self.epochs[-1]]
        series = {key[0]: [(epoch["epoch"], epoch[key]) for epoch in some] for key in keys}
        plot = LinePlot(series, height=self.size.height - LABEL_LINES, percent=share, log_x=False)
        options = self.app.console.options.update(width=max(1, self.size.width // 2 - 1), height=None)
        # The last line is the legend, kept to one by the short names. The frame gives it once for both plots.
        return Group(title, SegmentLines(self.app.console.render_lines(PlotView(plot), options)[:-1], new_lines=True))
