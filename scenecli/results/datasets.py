"""The results of `add`, `datasets`, `images`, `label` and `split`."""

from dataclasses import dataclass, field

from scenecli.results import UNLESS_DEFAULT

SPLITS = ("train", "val", "test")
# A class, or in a multi-label dataset the list of a photo's classes.
Label = str | list[str]


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class DatasetSummary:
    dataset: str
    classes: list[str]
    splits: dict[str, int]
    # Photos by class, then by split.
    counts: dict[str, dict[str, int]]
    images: int
    unlabelled: int
    missing: int
    sources: list[str]
    current: bool
    # If so, a photo counts once in `splits`, and once for each of its labels in `counts`.
    multi_label: bool = field(default=False, kw_only=True, metadata=UNLESS_DEFAULT)
    # How many labelled photos have none of the labels.
    with_none: int = field(default=0, kw_only=True, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class Added(DatasetSummary):
    added: int
    changed: int
    unchanged: int
    skipped: list[Skipped]
    # How the source is read, in words.
    reading: str = ""
    dry_run: bool = False


@dataclass(frozen=True)
class ImageRow:
    path: str
    label: Label | None
    split: str | None
    missing: bool
    hash: str
    group: str | None


@dataclass(frozen=True)
class Standing:
    """What a dataset says of one photo now."""

    dataset: str
    path: str
    hash: str
    label: Label | None
    split: str | None
    removed: bool
    # Whether it is in the test split, or an identical copy is. Such copies take a new label together.
    tested: bool


@dataclass(frozen=True)
class SpareCopy:
    photo: Standing
    # The copy of it that stays. Its hash is the same if the files are identical.
    kept: Standing


@dataclass(frozen=True)
class LabelChange:
    path: str
    hash: str
    old: Label | None
    new: Label | None
    split: str | None


@dataclass(frozen=True)
class Labelled:
    dataset: str
    changes: list[LabelChange]
    # Photos that were named, and had the label already.
    unchanged: int = 0
    # What `undo_label(only_of=…)` knows this change by; None if there is nothing to take back. Confirming a source's
    # label counts, since it becomes a person's.
    stamp: float | None = None
    # Each class that this change made, if it nearly spells an older one, with that one.
    near_classes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ExportedLabels:
    dataset: str
    file: str
    images: int
    # Photos that were left out, since they are missing from the disk and only a source gave their label.
    missing: int = field(default=0, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class Suggestion:
    """A photo worth labelling. Until there is a model, no label can be suggested for it."""

    path: str
    hash: str
    suggested: Label | None
    confidence: float | None
    unfamiliar: bool | None
    # The likeliest classes, the best first.
    choices: list[str]


@dataclass(frozen=True)
class Resplit(DatasetSummary):
    moved: int
