"""The matches of `similar` and `search`. Photos are drawn only where there is colour to draw them in."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult

from scenecli.documents.explanation_picture import strip
from scenecli.label_sets import as_cell
from scenecli.results.inspection import Match
from scenecli.views.layout import Lines
from scenecli.views.photo import PhotoView, has_colour
from scenecli.views.text import path_text, plain

STRIP_PHOTOS = 5
STRIP_COLUMNS = 22


def matches_view(matches: Sequence[Match], splits: bool = True) -> RenderableType:
    if not matches:
        return plain("There is no other photo to compare with.")
    shown = {
        "Label": any(as_cell(each.label) for each in matches),
        "Split": splits and any(each.split for each in matches),
    }
    columns = [name for name, wanted in shown.items() if wanted]
    rows = [
        [
            plain(f"{each.similarity:.3f}"),
            *(plain(as_cell(getattr(each, name.lower()))) for name in columns),
            path_text(each.path),
        ]
        for each in matches
    ]
    return Group(_Strip(matches), Lines([">Similarity", *columns, "Photo"], rows))


@dataclass(frozen=True)
class _Strip:
    matches: Sequence[Match]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # An even side fills whole lines, so that no pixel is resampled.
        side = min(STRIP_COLUMNS, (options.max_width + 1) // STRIP_PHOTOS - 1) // 2 * 2
        if has_colour(console) and side > 0:
            row = strip(self.matches[:STRIP_PHOTOS], side, gap=1)
            yield PhotoView(row, row.width, crisp=True)
