"""Explanations and matches in the terminal. Photos are drawn only where there is colour to draw them in."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from scenecli.documents.captions import confidence_text, run_title
from scenecli.documents.explanation_picture import heat_overlay, photo_at, strip
from scenecli.results.inspection import Explanation, Match, Region
from scenecli.views.photo import SHADES, PhotoView
from scenecli.views.scoring.classify import label_text
from scenecli.views.text import Lines, facts, plain
from scenecli.wording import short_path

PHOTO_COLUMNS = 48
PHOTO_LINES = 18
STRIP_PHOTOS = 5
STRIP_COLUMNS = 22


def explanation_view(explanation: Explanation) -> RenderableType:
    verdict = label_text(explanation.label, explanation.unfamiliar)
    sure = "too few photos to calibrate" if explanation.confidence is None else confidence_text(explanation.confidence)
    rows = [
        ("Run", run_title(explanation)),
        ("Photo", short_path(explanation.path)),
        ("Label", verdict),
        ("Confidence", sure),
        ("Decided by", _deciding(explanation)),
        *([("Picture", short_path(explanation.picture))] if explanation.picture else []),
    ]
    nearest = Group("", plain("Nearest training photos", "bold cyan"), matches_view(explanation.nearest, splits=False))
    return Group(facts(rows), "", _Heat(explanation), nearest if explanation.nearest else Group())


def _deciding(explanation: Explanation) -> str:
    if explanation.region is None:
        return f"no one region: hiding any of them leaves {explanation.explained} no less likely"
    said = f"the {_place(explanation.region)}"
    if explanation.whole_confidence is None:
        return f"{said}, whose hiding hurts {explanation.explained} most"
    change = f"{confidence_text(explanation.whole_confidence)} to {confidence_text(explanation.hidden_confidence)}"
    return f"{said}: hiding it takes {explanation.explained} from {change}"


def _place(region: Region) -> str:
    row = ("top", "", "bottom")[round(1.5 * (region.top + region.bottom) - 0.5)]
    column = ("left", "", "right")[round(1.5 * (region.left + region.right) - 0.5)]
    return f"{row} {column}".strip() or "centre"


def _has_colour(console: Console) -> bool:
    return console.color_system is not None and not console.no_color


@dataclass(frozen=True)
class _Heat:
    explanation: Explanation

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        name = self.explanation.explained
        if not _has_colour(console):
            hottest = max(max(map(max, self.explanation.heat)), 1e-4)
            yield plain(f"What speaks for {name} ({SHADES[-1]} most)")
            for row in self.explanation.heat:
                cells = (SHADES[round(max(heat, 0) / hottest * (len(SHADES) - 1))] * 3 for heat in row)
                yield Text(f"|{''.join(cells)}|")
            return
        photo = photo_at(self.explanation.path, 256)
        width = max(1, min(PHOTO_COLUMNS, (options.max_width - 2) // 2))
        pair = Table.grid(padding=(0, 2))
        pair.add_row(*(PhotoView(each, width, PHOTO_LINES) for each in (photo, heat_overlay(photo, self.explanation))))
        pair.add_row("", plain(f"Orange speaks for {name}", "dim"))
        yield pair


def matches_view(matches: Sequence[Match], splits: bool = True) -> RenderableType:
    if not matches:
        return plain("There is no other photo to compare with.")
    shown = {"Label": any(each.label for each in matches), "Split": splits and any(each.split for each in matches)}
    columns = [name for name, wanted in shown.items() if wanted]
    rows = [
        [
            plain(f"{each.similarity:.3f}"),
            *(plain(getattr(each, name.lower())) for name in columns),
            plain(short_path(each.path)),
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
        if _has_colour(console) and side > 0:
            row = strip(self.matches[:STRIP_PHOTOS], side, gap=1)
            yield PhotoView(row, row.width, crisp=True)
