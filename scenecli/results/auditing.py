"""The results of `audit`."""

from dataclasses import dataclass

from scenecli.results.datasets import Skipped


@dataclass(frozen=True)
class Copies:
    """Files that show one picture, with the label and the split of each."""

    paths: list[str]
    labels: list[str | None]
    splits: list[str | None]
    # Whether the files are the same byte for byte.
    exact: bool


@dataclass(frozen=True)
class Suspect:
    path: str
    hash: str
    label: str
    suggested: str
    # In the suggestion, by a model that never saw this photo. None with too few photos to calibrate.
    confidence: float | None
    split: str | None


@dataclass(frozen=True)
class Outlier:
    path: str
    hash: str
    label: str | None
    split: str | None
    # The mean cosine to its nearest photos.
    closeness: float


@dataclass(frozen=True)
class Imbalance:
    # Labelled photos by class.
    counts: dict[str, int]
    # Of the largest class to the smallest.
    ratio: float | None
    rare: list[str]


@dataclass(frozen=True)
class Audit:
    dataset: str
    method: str
    # The run whose features were used, if any.
    run: int | None
    images: int
    duplicates: list[list[str]]
    near_duplicates: list[list[str]]
    # Byte-for-byte copies across splits, and then the resized or recompressed ones.
    leaks: list[Copies]
    near_leaks: list[Copies]
    conflicts: list[Copies]
    # The likeliest first.
    suspect_labels: list[Suspect]
    # The share of labels that the other photos bear out. Where it is low, so is the worth of the suspects.
    agreement: float | None
    outliers: list[Outlier]
    imbalance: Imbalance
    skipped: list[Skipped]
