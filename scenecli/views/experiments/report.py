"""A written report in the terminal."""

from rich.console import RenderableType

from scenecli.results.experiments import Reported
from scenecli.views.text import facts
from scenecli.wording import counted, short_path, some


def reported_view(report: Reported) -> RenderableType:
    rows = [
        ("Covers", some([f"run {run}" for run in report.runs], 20)),
        ("Experiments", some(report.experiments, 20)),
        ("Datasets", some(report.datasets, 20)),
        ("Written to", f"{short_path(report.out)} ({report.bytes / 1e6:.1f} MB, {counted(report.photos, 'photo')})"),
    ]
    return facts(row for row in rows if row[1])
