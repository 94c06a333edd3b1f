"""Runs side by side in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from scenecli.documents.comparison import (
    basis,
    evidence,
    gate_verdict,
    missing_classes,
    points,
    side_by_side,
    table_titles,
    verdict,
)
from scenecli.results.scoring import Comparison
from scenecli.views.layout import Lines
from scenecli.views.text import plain, table
from scenecli.wording import share

# With more classes, the tables push the verdicts off a small screen.
FEW_CLASSES = 8


def comparison_view(comparison: Comparison) -> RenderableType:
    """The verdicts come first, and again after long tables."""
    again = [plain(line) for line in ("", *_in_brief(comparison))] if len(comparison.per_class) > FEW_CLASSES else []
    return Group(verdicts_view(comparison), "", tables_view(comparison), *again)


def tables_view(comparison: Comparison) -> RenderableType:
    names, total = table_titles(comparison)
    by_gain = sorted(comparison.per_class, key=lambda row: row.figures[0] - row.figures[1])
    rows = [_class_row(row.class_, row.images, row.figures) for row in by_gain]
    rows.append(_class_row(total, comparison.images, [run.accuracy for run in comparison.runs], "bold"))
    first, *others = (f">Run {run.run}" for run in comparison.runs)
    headers = [names, ">Photos", first, *(header for title in others for header in (title, ">Gain"))]
    return Group(table(*side_by_side(comparison)), "", Lines(headers, rows))


def verdicts_view(comparison: Comparison) -> RenderableType:
    verdicts = [
        Text.assemble(
            (verdict(test, comparison.multi_label), "bold" if test.could_be_chance else "bold cyan"),
            "\n",
            evidence(test),
        )
        for test in comparison.tests
    ]
    missing = [plain(line, "yellow") for line in missing_classes(comparison)]
    gates = [
        plain(gate_verdict(gate, test, comparison.multi_label), "bold green" if gate.passed else "bold red")
        for gate, test in zip(comparison.gates, comparison.tests, strict=False)
    ]
    return Group(*verdicts, *missing, plain(basis(comparison), "dim"), *gates)


def _in_brief(comparison: Comparison) -> list[str]:
    multi_label, gated = comparison.multi_label, zip(comparison.gates, comparison.tests, strict=False)
    verdicts = [verdict(test, multi_label) for test in comparison.tests]
    return verdicts + [gate_verdict(gate, test, multi_label) for gate, test in gated]


def _class_row(name: str, images: int, accuracies: Sequence[float], style: str = "") -> list[Text]:
    baseline, *others = accuracies
    row = [plain(cell, style) for cell in (name, f"{images:,}", share(baseline, images))]
    for accuracy in others:
        colour = "green" if accuracy > baseline else "red" if accuracy < baseline else "dim"
        row += [plain(share(accuracy, images), style), plain(points(accuracy - baseline), colour)]
    return row
