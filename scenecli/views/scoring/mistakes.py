"""Misclassified photos in the terminal."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType

from scenecli.documents.captions import confidence_text
from scenecli.label_sets import as_cell
from scenecli.results.label_sets import AnyPrediction, MultiLabelPrediction
from scenecli.views.layout import Lines
from scenecli.views.text import path_text, plain, sentence
from scenecli.wording import counted

FAULTS_NAMED = 3


def mistakes_view(mistakes: Sequence[AnyPrediction], most: int | None = None) -> RenderableType:
    if not mistakes:
        return plain("No mistakes.")
    rows = [
        [
            plain(as_cell(each.true)),
            plain(_answer(each), "red"),
            plain(confidence_text(each.confidence)),
            path_text(each.path),
        ]
        for each in mistakes[:most]
    ]
    total = counted(len(mistakes), "mistake")
    count = total + "." if len(rows) == len(mistakes) else f"{len(rows):,} of {total}; --limit N shows more."
    lines: list[RenderableType] = [plain(count)]
    faults = Counter(fault for each in mistakes for fault in _faults(each))
    if 1 < len(faults) < faults.total():
        *first, last = (f"{fault} ({photos:,})" for fault, photos in faults.most_common(FAULTS_NAMED))
        lines.append(sentence("Commonest:", *(f"{each}," for each in first), last))
    confidence = ">Confidence in all labels" if isinstance(mistakes[0], MultiLabelPrediction) else ">Confidence"
    return Group(Lines(["True", "Predicted", confidence, "Photo"], rows), "", *lines)


def mistake_row(mistake: AnyPrediction) -> dict[str, Any]:
    """For CSV."""
    return {key: as_cell(value) if isinstance(value, list) else value for key, value in vars(mistake).items()}


def _answer(mistake: AnyPrediction) -> str | None:
    """Where no wrong class was given, the mistake was to call the photo unknown."""
    declined = mistake.unfamiliar and (not mistake.predicted or mistake.predicted == mistake.true)
    return "unknown" if declined else as_cell(mistake.predicted)


def _faults(mistake: AnyPrediction) -> list[str]:
    if isinstance(mistake, MultiLabelPrediction):
        return [f"{name} missed" for name in mistake.missed] + [f"{name} wrongly given" for name in mistake.extra]
    return [f"{mistake.true} → {_answer(mistake)}"]
