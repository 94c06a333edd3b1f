"""Taking a list's advice for many photos, as one step. Test photos are always left out."""

from collections.abc import Sequence
from dataclasses import replace

from scenecli.errors import SceneError
from scenecli.label_sets import as_cell
from scenecli.results.datasets import Standing
from scenecli.tui.cases import Case, Kind
from scenecli.tui.edits import label_cell
from scenecli.tui.project_app import ProjectApp
from scenecli.tui.screens.dialogs import Choice, Confirm, Picker
from scenecli.tui.tally import tally
from scenecli.wording import counted

SURE = 0.9


def apply_in_bulk(app: ProjectApp, kind: Kind, undecided: Sequence[Case], above: Sequence[Case], caution: str) -> None:
    """Ask how far to go, say what that comes to, and do it. `above` are the cases down to the cursor."""
    cases = [case for case in undecided if kind.removes or case.suggested is not None]
    now = app.edits.standings([case.photo.path for case in cases], cases[0].photo.dataset) if cases else {}
    cases = [replace(case, photo=now[case.photo.path]) for case in cases if _holds(case, now.get(case.photo.path))]
    if not cases:
        raise SceneError("No photo in this list has a suggestion that is still open.")
    reached = {case.photo.path for case in above}
    reaches = {
        f"Those that are at least {SURE:.0%} sure": [case for case in cases if (case.confidence or 0) >= SURE],
        "The identical files": [case for case in cases if kind.removes and case.has_identical_twin],
        "The whole list": cases,
        "From the top down to the cursor": [case for case in cases if case.photo.path in reached],
    }
    choices = [
        Choice(name, name, counted(count, "photo"))
        for name, some in reaches.items()
        if (count := sum(not _is_left_out(kind, case) for case in some))
    ]
    if not choices:
        raise SceneError("Only test photos are left, and those are never changed in bulk. Decide them one by one.")
    picker = Picker("Remove in bulk" if kind.removes else "Accept in bulk", choices)
    app.ask(picker, lambda name: _confirm(app, kind, reaches[name], caution))


def _holds(case: Case, now: Standing | None) -> bool:
    """Advice outlasts a new split, but no other change to its photo."""
    return now is not None and replace(now, split=case.photo.split, tested=case.photo.tested) == case.photo


def _is_left_out(kind: Kind, case: Case) -> bool:
    """A label goes to a photo's copies too. A removal does not."""
    return case.photo.split == "test" if kind.removes else case.photo.tested


def _confirm(app: ProjectApp, kind: Kind, reached: Sequence[Case], caution: str) -> None:
    cases = [case for case in reached if not _is_left_out(kind, case)]
    photos, many = [case.photo for case in cases], counted(len(cases), "photo")
    labels = {case.photo.path: case.suggested for case in cases if case.suggested is not None}
    if kind.removes:
        question = [f"Remove {many} from {photos[0].dataset}? No file is deleted."]
    else:
        moves = (f"{label_cell(case.photo.label)} → {as_cell(case.suggested)}" for case in cases)
        question = [f"Give {many} the suggested label?", *tally(moves)]
    left_out = f"Left out: {counted(len(reached) - len(cases), 'test photo')}." if len(cases) < len(reached) else ""
    notes = " ".join(filter(None, [caution, left_out, "One u takes it all back."]))

    def apply(_: bool) -> None:
        if kind.removes:
            twins = {case.photo.path: case.twin.path for case in cases if case.twin}
            app.edits.remove(photos, said := f"Removed {many}.", twins)
        else:
            app.edits.relabel(photos, labels, suggested=True, said=(said := f"Labelled {many} as suggested."))
        app.notify(f"{said} Press u to undo.")

    app.ask(Confirm(kind.name.capitalize(), *question, "", notes), apply)
