"""The results of `label`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LabelChange:
    path: str
    hash: str
    old: str | None
    new: str | None
    split: str | None


@dataclass(frozen=True)
class Labelled:
    dataset: str
    changes: list[LabelChange]
    # Photos that were named, and had the label already.
    unchanged: int = 0


@dataclass(frozen=True)
class ExportedLabels:
    dataset: str
    file: str
    images: int


@dataclass(frozen=True)
class Suggestion:
    """A photo worth labelling. Until there is a model, no label can be suggested for it."""

    path: str
    hash: str
    suggested: str | None
    confidence: float | None
    unfamiliar: bool | None
    # The likeliest classes, the best first.
    choices: list[str]
