"""An explanation in the terminal. Photos are drawn only where there is colour to draw them in."""

from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from scenecli.documents.captions import confidence_text, run_title
from scenecli.documents.explanation_picture import heat_overlay, photo_at
from scenecli.label_sets import as_cell
from scenecli.results.inspection import Explanation, Lead, Region
from scenecli.views.inspection.similar import matches_view
from scenecli.views.photo import SHADES, PhotoView, has_colour
from scenecli.views.text import facts, path_text, plain, prose

PHOTO_COLUMNS = 48
PHOTO_LINES = 18


def explanation_view(explanation: Explanation) -> RenderableType:
    nearest = Group("", plain("Nearest training photos", "bold cyan"), matches_view(explanation.nearest, splits=False))
    return Group(explanation_facts(explanation), "", _Heat(explanation), nearest if explanation.nearest else Group())


def explanation_facts(explanation: Explanation, with_path: bool = True) -> RenderableType:
    rows = [
        ("Run", run_title(explanation)),
        *([("Photo", path_text(explanation.path))] if with_path else []),
        *_answer(explanation),
        ("Decided by", prose(_deciding(explanation))),
        *([("Evidence", prose(_evidence(explanation.explained, explanation.lead)))] if explanation.lead else []),
        *([("Picture", path_text(explanation.picture))] if explanation.picture else []),
    ]
    return facts(rows)


def _answer(explanation: Explanation) -> list[tuple[str, Text | str]]:
    if explanation.unfamiliar:
        closest = f"{explanation.label}. The figures below hold only if the photo is of one of the model's classes."
        unknown = plain("unknown: the photo is unlike those that the model learned from", "yellow")
        return [("Label", unknown), ("Closest", prose(closest))]
    sure = "too few photos to calibrate" if explanation.confidence is None else confidence_text(explanation.confidence)
    if explanation.labels is None:
        return [("Label", plain(explanation.label, "bold")), ("Confidence", sure)]
    closest_label = ("Closest label", plain(explanation.label, "bold"))
    return [closest_label, ("Confidence", sure), ("All its labels", as_cell(explanation.labels))]


def _deciding(explanation: Explanation) -> str:
    if explanation.region is None:
        return f"no one region: hiding any of them leaves {explanation.explained} no less likely"
    said = f"the {_place(explanation.region)}"
    if explanation.whole_confidence is None:
        return f"{said}, whose hiding hurts {explanation.explained} most"
    whole, hidden = map(confidence_text, (explanation.whole_confidence, explanation.hidden_confidence))
    if whole == hidden:
        return f"no one region: with even {said} hidden, {explanation.explained} stays at {whole}"
    return f"{said}: hiding it takes {explanation.explained} from {whole} to {hidden}"


def _evidence(name: str, lead: Lead) -> str:
    parts = f"{lead.from_names:+.1f} from the class names, {lead.from_photos:+.1f} from the training photos"
    return f"for {name} against {lead.over}, in log-odds: {parts}"


def _place(region: Region) -> str:
    row = ("top", "", "bottom")[round(1.5 * (region.top + region.bottom) - 0.5)]
    column = ("left", "", "right")[round(1.5 * (region.left + region.right) - 0.5)]
    return f"{row} {column}".strip() or "centre"


@dataclass(frozen=True)
class _Heat:
    explanation: Explanation

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        name = self.explanation.explained
        if not has_colour(console):
            hottest = max(max(map(max, self.explanation.heat)), 1e-4)
            yield plain(f"What speaks for {name} ({SHADES[-1]} most)")
            for row in self.explanation.heat:
                cells = (SHADES[round(max(heat, 0) / hottest * (len(SHADES) - 1))] * 3 for heat in row)
                yield Text(f"|{''.join(cells)}|")
            return
        photo = photo_at(self.explanation.path or "", 256, self.explanation)
        width = max(1, min(PHOTO_COLUMNS, (options.max_width - 2) // 2))
        pair = Table.grid(padding=(0, 2))
        pair.add_row(*(PhotoView(each, width, PHOTO_LINES) for each in (photo, heat_overlay(photo, self.explanation))))
        pair.add_row("", plain(f"Orange speaks for {name}", "dim"))
        yield pair
