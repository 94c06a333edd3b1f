"""The evaluation of a multi-label model in the terminal."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from scenecli.documents.label_sets import headline_figures, label_table, remarks
from scenecli.results.label_sets import LabelScore, MultiLabelEvaluation
from scenecli.views.text import bar, table
from scenecli.wording import interval


def per_label_view(labels: Sequence[LabelScore]) -> RenderableType:
    headers, rows = label_table(labels)
    return table(
        [*headers, ""], ([*row, bar(own.average_precision, 14)] for row, own in zip(rows, labels, strict=True))
    )


def label_set_facts(evaluation: MultiLabelEvaluation) -> list[tuple[str, str | Text]]:
    figures = [
        (name, Text.assemble((figure, "bold"), f"  ({interval(bounds)})" if bounds else ""))
        for name, figure, bounds in headline_figures(evaluation)
    ]
    return [*figures, *remarks(evaluation)]
