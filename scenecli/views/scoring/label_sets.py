"""The evaluation of a multi-label model in the terminal."""

from collections.abc import Sequence

from rich.console import RenderableType

from scenecli.documents.label_sets import label_table
from scenecli.results.label_sets import LabelScore
from scenecli.views.text import bar, table


def per_label_view(labels: Sequence[LabelScore]) -> RenderableType:
    headers, rows = label_table(labels)
    return table(
        [*headers, ""], ([*row, bar(own.average_precision, 14)] for row, own in zip(rows, labels, strict=True))
    )
