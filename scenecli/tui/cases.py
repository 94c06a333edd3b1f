"""What Review asks about: the photos of the pool, and the audit's findings."""

from collections.abc import Sequence
from dataclasses import dataclass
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
COPIES = Kind("C", "copies", ["audit"], "No two files with one label are identical.", removes=True)
KINDS = {kind.key: kind for kind in (POOL, SUSPECTS, OUTLIERS, COPIES)}


@dataclass(frozen=True, eq=False)
class Case:
    # As it stood when the list was made.
    photo: Standing
    suggested: Label | None = None
    confidence: float | None = None
    # Whether the model knows no photo like it. Its confidence then means nothing, and is None.
    unknown: bool = False


def cases_in(project: Project, kind: Kind, dataset: str, printed: Any) -> list[Case]:
    """From the JSON of the kind's command."""
    if kind is COPIES:
        return [Case(photo) for photo in project.spare_copies(dataset=dataset)]
    rows = printed if kind is POOL else printed["suspect_labels" if kind is SUSPECTS else "outliers"]
    photos = project.standings([row["path"] for row in rows], dataset=dataset)
    return [_case(photos[row["path"]], row) for row in rows if row["path"] in photos]


def _case(photo: Standing, row: dict[str, Any]) -> Case:
    unknown = bool(row.get("unfamiliar"))
    return Case(photo, row.get("suggested"), None if unknown else row.get("confidence"), unknown)
