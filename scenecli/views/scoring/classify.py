"""Labelled photos in the terminal."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.text import Text

from scenecli.documents.captions import answer_confidence
from scenecli.label_sets import NO_LABELS
from scenecli.results.scoring import Classification, Guess, Placed, Unreadable
from scenecli.sources.labels import natural_order
from scenecli.views.layout import Lines
from scenecli.views.text import label_text, path_text, plain, sentence, table, whole
from scenecli.wording import counted, short_path

# Unless more guesses were asked for, a runner-up below this is not worth the room.
WORTH_SHOWING = 0.05
HEADERS = ("Label", "Group", ">Confidence", "Next closest", "Photo")


def label_view(result: Classification | Unreadable) -> Text:
    if isinstance(result, Unreadable):
        return plain("unreadable", "red")
    if not (result.unfamiliar or result.accepted):
        return plain(f"unsure: {result.label}", "yellow")
    return label_text(result.label if result.unfamiliar else ";".join(result.labels) or NO_LABELS, result.unfamiliar)


def confidence_view(result: Classification | Unreadable) -> Text:
    """One for each label that the answer names, and none for an unknown photo."""
    if isinstance(result, Unreadable):
        return Text()
    named = (guess for guess in result.top if guess.label in _named(result))
    return plain(";".join(filter(None, (answer_confidence(guess.confidence, result.unfamiliar) for guess in named))))


def guesses_shown(result: Classification) -> list[Guess]:
    """An unknown photo is of none of the classes, so their shares of the confidence are left out."""
    return [replace(guess, confidence=None) for guess in result.top] if result.unfamiliar else result.top


def classifications_view(results: Sequence[Classification | Unreadable], every_guess: bool = False) -> RenderableType:
    """A column that no photo fills is left out."""
    rows = [_cells(result, every_guess) for result in results]
    headers = [header for header in HEADERS if header in ("Label", "Photo") or any(row.get(header) for row in rows)]
    return Lines(headers, [[row.get(header, Text()) for header in headers] for row in rows])


def _cells(result: Classification | Unreadable, every_guess: bool) -> dict[str, Text]:
    if isinstance(result, Unreadable):
        return {"Label": label_view(result), "Photo": whole(f"{short_path(result.path)}: {result.error}")}
    return {
        "Label": plain("unknown", "yellow") if result.unfamiliar else label_view(result),
        "Group": plain(result.group if result.group and result.accepted else ""),
        ">Confidence": confidence_view(result),
        "Next closest": plain(_runners_up(result, every_guess), "dim"),
        "Photo": path_text(result.path),
    }


def _named(result: Classification) -> list[str]:
    """The labels that the answer names. Where none is accepted, it is the closest."""
    return result.labels if result.accepted else [result.label]


def _runners_up(result: Classification, every_guess: bool) -> str:
    if result.unfamiliar:
        return ", ".join(guess.label for guess in result.top[: None if every_guess else 1])
    rest = [guess for guess in result.top if guess.label not in _named(result)]
    return ", ".join(_guess(guess) for guess in rest if every_guess or (guess.confidence or 0) >= WORTH_SHOWING)


def placed_view(results: Sequence[Placed | Unreadable], into: str, dry_run: bool) -> RenderableType:
    """How many photos each folder gets. A dry run also lists where each one would go."""
    placed = [result for result in results if isinstance(result, Placed)]
    new = [result for result in placed if result.action in ("copy", "link")]
    actions = Counter(result.action for result in placed)
    parts: list[RenderableType] = []
    if dry_run and (going := [each for each in placed if each.action not in ("keep", "skip")]):
        rows = [[path_text(each.path), path_text(each.destination)] for each in going]
        parts += [Lines(["Photo", "Would go to"], rows), ""]
    if unreadable := [result for result in results if isinstance(result, Unreadable)]:
        parts += [classifications_view(unreadable), ""]
    if counts := Counter(each.folder for each in placed if each.action != "skip"):
        parts += [table(["Folder", ">Photos"], ([name, counts[name]] for name in natural_order(counts))), ""]
    verbs = ("Would link", "Linked") if any(each.action == "link" for each in new) else ("Would copy", "Copied")
    photos = counted(len({each.path for each in new}), "photo")
    said = f"{verbs[not dry_run]} {photos} into" if new else "Nothing new for"
    others = {
        "move": "To move from an earlier label" if dry_run else "Moved from an earlier label",
        "keep": "Already there",
        "skip": "Left out, since you removed them",
    }
    rest = (f"{words}: {actions[action]:,}." for action, words in others.items() if actions[action])
    return Group(*parts, sentence(said, f"{into}.", *rest, style="bold"))


def _guess(guess: Guess) -> str:
    return guess.label if guess.confidence is None else f"{guess.label} {guess.confidence:.0%}"
