"""Labelled photos in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from scenecli.results.classifying import Classification, Guess, Unreadable
from scenecli.views.text import Lines, percent, plain, short_path

CSV_COLUMNS = ("path", "label", "confidence", "unfamiliar", "error")
# Unless more guesses were asked for, a runner-up below this is not worth the room.
WORTH_SHOWING = 0.05


def label_view(result: Classification | Unreadable) -> Text:
    if isinstance(result, Unreadable):
        return plain("unreadable", "red")
    return plain(f"unknown (closest: {result.label})", "yellow") if result.unfamiliar else plain(result.label, "bold")


def classifications_view(results: Sequence[Classification | Unreadable], every_guess: bool = False) -> RenderableType:
    rows = []
    for result in results:
        if isinstance(result, Unreadable):
            rows.append([label_view(result), Text(), Text(), plain(f"{short_path(result.path)}: {result.error}")])
            continue
        others = [guess for guess in result.top[1:] if every_guess or (guess.confidence or 0) >= WORTH_SHOWING]
        runners_up = plain(", ".join(map(_guess, others)), "dim")
        rows.append([label_view(result), plain(percent(result.confidence)), runners_up, plain(short_path(result.path))])
    columns = [0, 1, 2, 3] if any(row[2] for row in rows) else [0, 1, 3]
    headers = ["Label", ">Confidence", "Or else", "Photo"]
    lines = Lines([headers[place] for place in columns], [[row[place] for place in columns] for row in rows])
    if any(isinstance(result, Classification) and result.confidence is None for result in results):
        return Group(lines, plain("This model had too few photos to calibrate, so it states no confidence.", "dim"))
    return lines


def _guess(guess: Guess) -> str:
    return guess.label if guess.confidence is None else f"{guess.label} {guess.confidence:.0%}"
