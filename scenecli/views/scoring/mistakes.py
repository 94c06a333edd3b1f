"""Misclassified photos in the terminal."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Group, RenderableType

from scenecli.documents.captions import confidence_text
from scenecli.results.scoring import PhotoPrediction
from scenecli.views.text import Lines, plain
from scenecli.wording import counted, short_path

PAIRS_NAMED = 3


def mistakes_view(mistakes: Sequence[PhotoPrediction], most: int | None = None) -> RenderableType:
    if not mistakes:
        return plain("No mistakes.")
    rows = [
        [
            plain(each.true),
            plain(each.predicted, "red"),
            plain(confidence_text(each.confidence)),
            plain(short_path(each.path)),
        ]
        for each in mistakes[:most]
    ]
    total = counted(len(mistakes), "mistake")
    lines = [total + "." if len(rows) == len(mistakes) else f"{len(rows):,} of {total}; --limit N shows more."]
    pairs = Counter((each.true, each.predicted) for each in mistakes)
    if 1 < len(pairs) < len(mistakes):
        named = (f"{true} → {predicted} ({count:,})" for (true, predicted), count in pairs.most_common(PAIRS_NAMED))
        lines.append(f"Commonest: {', '.join(named)}")
    return Group(Lines(["True", "Predicted", ">Confidence", "Photo"], rows), "", *map(plain, lines))
