"""A sweep in the terminal."""

from rich.console import Group, RenderableType

from scenecli.documents.curves import sweep_curve
from scenecli.documents.experiments import sweep_facts, sweep_table
from scenecli.results.experiments import Sweep
from scenecli.views.experiments.heading import heading, with_hints, written
from scenecli.views.hints import next_step
from scenecli.views.layout import Lines
from scenecli.views.plot import PlotView
from scenecli.views.text import facts, plain


def sweep_view(sweep: Sweep) -> RenderableType:
    headers, rows = sweep_table(sweep)
    styles = ["bold green" if t.run == sweep.winner else "" if t.status == "finished" else "red" for t in sweep.trials]
    listed = Lines(headers, [[plain(cell, style) for cell in row] for row, style in zip(rows, styles, strict=True)])
    plot: list[RenderableType] = (
        [PlotView(sweep_curve(sweep)), ""] if sum(trial.status == "finished" for trial in sweep.trials) > 1 else []
    )
    following: list[RenderableType] = (
        ["", next_step("score the winner", "evaluate", sweep.name)] if sweep.winner else []
    )
    return Group(
        listed,
        "",
        *plot,
        facts([*heading("Sweep", sweep), *with_hints(sweep_facts(sweep)), *written(sweep)]),
        *following,
    )
