"""What Review asks about: the photos of the pool, and the audit's findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scenecli.project import Project
from scenecli.results.datasets import Label, Standing

SUGGESTIONS = 50


@dataclass(frozen=True)
class Kind:
    key: str
    name: str
    # The command that finds them.
    command: Sequence[str]
    if_none: str
    # Whether the advice is to remove each photo, and not to label it.
    removes: bool = False


POOL = Kind("P", "pool", ["label", "--suggest", str(SUGGESTIONS)], "Every photo has a label. Press A to bring more.")
SUSPECTS = Kind("S", "suspect labels", ["audit"], "The audit doubts no label.")
OUTLIERS = Kind("O", "outliers", ["audit"], "No photo is unlike all the rest.", removes=True)
COPIES = Kind("C", "copies", ["audit"], "No two photos with one label are copies.", removes=True)
KINDS = {kind.key: kind for kind in (POOL, SUSPECTS, OUTLIERS, COPIES)}


@dataclass(frozen=True, eq=False)
class Case:
    # As it stood when the list was made.
    photo: Standing
    suggested: Label | None = None
    confidence: float | None = None
    # Whether the model knows no photo like it. Its confidence then means nothing, and is None.
    unknown: bool = False
    # Another copy of the picture: the one that stays, or one with another label.
    twin: Standing | None = None

    @property
    def has_identical_twin(self) -> bool:
        return self.twin is not None and self.twin.hash == self.photo.hash


def cases_in(project: Project, kind: Kind, dataset: str, printed: Any) -> list[Case]:
    """From the JSON of the kind's command."""
    if kind is COPIES:
        return [Case(spare.photo, twin=spare.kept) for spare in project.spare_copies(dataset=dataset)]
    rows = printed if kind is POOL else printed["suspect_labels" if kind is SUSPECTS else "outliers"]
    photos = project.standings([row["path"] for row in rows], dataset=dataset)
    cases = {row["path"]: _case(photos[row["path"]], row) for row in rows if row["path"] in photos}
    if kind is not SUSPECTS:
        return list(cases.values())
    # They come first, since one of their labels is sure to be wrong. Of each set, a copy with a suggestion leads.
    conflicts = []
    for copies in printed["conflicts"]:
        found = sorted(project.standings(copies["paths"], dataset=dataset).values(), key=lambda p: p.path not in cases)
        conflicts += [replace(cases.pop(photo.path, Case(photo)), twin=twin) for photo, twin in _at_odds(found)]
    return conflicts + list(cases.values())


def _at_odds(copies: Sequence[Standing]) -> Iterator[tuple[Standing, Standing]]:
    """Each labelled copy of one picture, with a copy that has another label."""
    labelled = [photo for photo in copies if photo.label is not None]
    for photo in labelled:
        if twin := next((other for other in labelled if other.label != photo.label), None):
            yield photo, twin


def _case(photo: Standing, row: dict[str, Any]) -> Case:
    unknown = bool(row.get("unfamiliar"))
    return Case(photo, row.get("suggested"), None if unknown else row.get("confidence"), unknown)
