"""A repeat in the terminal."""

from rich.console import Group, RenderableType

from scenecli.documents.curves import repeat_curve
from scenecli.documents.experiments import repeat_facts, repeat_table
from scenecli.results.experiments import Repeat
from scenecli.views.experiments.heading import heading, with_hints, written
from scenecli.views.hints import next_step
from scenecli.views.layout import Lines
from scenecli.views.plot import PlotView
from scenecli.views.scoring.evaluate import per_class_view
from scenecli.views.text import facts, plain


def repeat_view(repeat: Repeat) -> RenderableType:
    plot: list[RenderableType] = [PlotView(repeat_curve(repeat)), ""] if len(repeat.draws) > 1 and repeat.sizes else []
    about = facts([*heading("Repeat", repeat), *with_hints(repeat_facts(repeat)), *written(repeat)])
    headers, rows = repeat_table(repeat)
    classes: list[RenderableType] = [per_class_view(repeat.classes), ""] if repeat.classes else []
    figures: list[RenderableType] = ["", Lines(headers, [list(map(plain, row)) for row in rows])] if rows else []
    if repeat.status == "finished" and any(each.label != each.predicted for each in repeat.predictions):
        figures += ["", next_step("see the photos that it got wrong", "mistakes", repeat.name)]
    return Group(*plot, *classes, about, *figures)
