"""The results of `add`, `datasets` and `images`."""

from dataclasses import dataclass

SPLITS = ("train", "val", "test")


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


@dataclass(frozen=True)
class Added(DatasetSummary):
    added: int
    changed: int
    unchanged: int
    skipped: list[Skipped]


@dataclass(frozen=True)
class ImageRow:
    path: str
    label: str | None
    split: str | None
    missing: bool
    hash: str
