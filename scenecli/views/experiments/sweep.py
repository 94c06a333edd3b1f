"""Sweeps, repeats and reports in the terminal."""

import shlex

from rich.console import Group, RenderableType
from rich.text import Text

from scenecli.documents.curves import repeat_curve, sweep_curve
from scenecli.documents.experiments import repeat_facts, repeat_table, sweep_facts, sweep_table
from scenecli.results.experiments import Repeat, Reported, Sweep
from scenecli.views.plot import PlotView
from scenecli.views.runs.listing import STATUS_STYLES
from scenecli.views.text import Lines, facts, plain
from scenecli.wording import counted, short_path, some


def experiment_view(result: Sweep | Repeat) -> RenderableType:
    return sweep_view(result) if isinstance(result, Sweep) else repeat_view(result)


def sweep_view(sweep: Sweep) -> RenderableType:
    headers, rows = sweep_table(sweep)
    styles = ["bold green" if t.run == sweep.winner else "" if t.status == "finished" else "red" for t in sweep.trials]
    listed = Lines(headers, [[plain(cell, style) for cell in row] for row, style in zip(rows, styles, strict=True)])
    plot: list[RenderableType] = (
        [PlotView(sweep_curve(sweep)), ""] if sum(trial.status == "finished" for trial in sweep.trials) > 1 else []
    )
    following = [("Next", f"scene evaluate {shlex.quote(sweep.name)}")] if sweep.winner else []
    return Group(
        listed, "", *plot, facts([*_heading("Sweep", sweep), *sweep_facts(sweep), *following, *_written(sweep)])
    )


def repeat_view(repeat: Repeat) -> RenderableType:
    plot: list[RenderableType] = [PlotView(repeat_curve(repeat)), ""] if len(repeat.draws) > 1 and repeat.sizes else []
    about = facts([*_heading("Repeat", repeat), *repeat_facts(repeat), *_written(repeat)])
    headers, rows = repeat_table(repeat)
    return Group(*plot, about, "", Lines(headers, [list(map(plain, row)) for row in rows]))


def reported_view(report: Reported) -> RenderableType:
    rows = [
        ("Runs", some([str(run) for run in report.runs], 20)),
        ("Experiments", some(report.experiments, 20)),
        ("Datasets", some(report.datasets, 20)),
        ("Written to", f"{short_path(report.out)} ({report.bytes / 1e6:.1f} MB, {counted(report.photos, 'photo')})"),
    ]
    return facts(row for row in rows if row[1])


def _heading(kind: str, result: Sweep | Repeat) -> list[tuple[str, Text]]:
    title = plain(result.name + (f" on {result.dataset}" if result.dataset else ""), "bold")
    status = [] if result.status == "finished" else [("Status", plain(result.status, STATUS_STYLES[result.status]))]
    return [(kind, title), *status]


def _written(result: Sweep | Repeat) -> list[tuple[str, str]]:
    return [("Plot", short_path(result.out))] if result.out else []
