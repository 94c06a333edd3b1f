"""A written report in the terminal."""

from rich.console import Group, RenderableType

from scenecli.results.experiments import Reported
from scenecli.views.text import facts, path_text, plain
from scenecli.wording import counted, some


def reported_view(report: Reported) -> RenderableType:
    rows = [
        ("Covers", some([f"run {run}" for run in report.runs], 20)),
        ("Experiments", some(report.experiments, 20)),
        ("Datasets", some(report.datasets, 20)),
        ("Written to", path_text(report.out)),
        ("Size", f"{report.bytes / 1e6:.1f} MB, with {counted(report.photos, 'photo')}"),
    ]
    return Group(facts(row for row in rows if row[1]), "", plain("Open that page in a browser."))
