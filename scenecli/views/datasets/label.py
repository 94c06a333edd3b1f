"""Changed labels, and the photos worth labelling, in the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Group, RenderableType

from scenecli.command_line import dataset_flag, quote
from scenecli.documents.captions import answer_confidence
from scenecli.label_sets import as_cell
from scenecli.results.datasets import ExportedLabels, Labelled, Suggestion
from scenecli.views.hints import hint
from scenecli.views.layout import Lines
from scenecli.views.text import label_text, path_text, plain, sentence, table
from scenecli.wording import counted, short_path

CHANGE_COLUMNS = ("path", "old", "new", "split")
SUGGESTION_COLUMNS = ("path", "label", "confidence", "unfamiliar", "label_origin")


def labelled_view(done: Labelled, undone: bool) -> RenderableType:
    said = f"{done.dataset}: {'restored' if undone else 'set'} {counted(len(done.changes), 'label')}."
    if done.unchanged:
        said += f" {counted(done.unchanged, 'photo')} had it already."
    if not done.changes:
        return plain(said)
    moves = Counter((as_cell(change.old), as_cell(change.new)) for change in done.changes)
    rows = [[old, new, count] for (old, new), count in moves.most_common()]
    flag = dataset_flag(done.dataset)
    advice = f"`scene train{flag}` learns from it." + ("" if undone else f" `scene label --undo{flag}` takes it back.")
    slips = (_slip(new, older, flag) for new, older in done.near_classes.items())
    return Group(table(["Was", "Now", ">Photos"], rows), "", plain(said, "bold"), *slips, hint(advice, "dim"))


def _slip(new: str, older: str, flag: str) -> RenderableType:
    # A name that starts with a dash would be taken for an option.
    if new.startswith("-") or older.startswith("-"):
        mend = f"`scene label{flag} --merge -- {quote(new)} {quote(older)}`"
    else:
        mend = f"`scene label --merge {quote(new)} {quote(older)}{flag}`"
    return hint(f"'{new}' is a new class. If you meant '{older}', run {mend}.", "yellow")


def change_rows(done: Labelled) -> Iterator[dict[str, Any]]:
    return (vars(each) | {"old": as_cell(each.old), "new": as_cell(each.new)} for each in done.changes)


def exported_view(exported: ExportedLabels) -> RenderableType:
    left_out = [f"Left out {counted(exported.missing, 'missing photo')}."] if exported.missing else []
    wrote = f"Wrote {counted(exported.images, 'label')} of {exported.dataset} to"
    return sentence(wrote, f"{short_path(exported.file)}.", *left_out)


def suggestions_view(suggestions: Sequence[Suggestion], dataset: str | None = None) -> RenderableType:
    if not suggestions:
        return plain("Nothing to label.")
    advice = hint(
        f"Review them in `scene dash`, or label one with `scene label PHOTO CLASS{dataset_flag(dataset)}`.", "dim"
    )
    if not any(each.choices for each in suggestions):
        lines = Lines(["Photo"], [[path_text(each.path)] for each in suggestions])
        return Group(lines, "", plain("With no model to ask, these were picked to cover the pool.", "dim"), advice)
    rows = [
        [
            label_text(as_cell(each.suggested) or "", each.unfamiliar),
            plain(answer_confidence(each.confidence, each.unfamiliar)),
            path_text(each.path),
        ]
        for each in suggestions
    ]
    several = any(isinstance(each.suggested, list) for each in suggestions)
    confidence = ">Confidence in closest label" if several else ">Confidence"
    return Group(Lines(["Suggested", confidence, "Photo"], rows), "", advice)


def suggestion_rows(suggestions: Sequence[Suggestion]) -> Iterator[dict[str, Any]]:
    """A list to correct in a spreadsheet, and then hand to `add`."""
    for each in suggestions:
        yield vars(each) | {"label": each.suggested, "label_origin": None if each.suggested is None else "suggested"}
