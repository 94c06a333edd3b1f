"""Plain records that results share with the store, and the shapes of the JSON in its rows. It imports no SQL."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict


@dataclass(frozen=True)
class Usage:
    """How much of the disk one kind of thing takes."""

    what: str
    items: int
    bytes: int


class Claim(NamedTuple):
    """What one source says about one photo."""

    label: str | None
    split: str | None
    group: str | None
    # Whether the label is a model's guess.
    suggested: bool = False
    # When a person last moved the photo to this class or edited its row, in nanoseconds; 0 if nobody has.
    edited: int = 0
    # Whether the photo has left the path that the source knows it by, so that the source's silence says nothing.
    detached: bool = False


# One for each of a dataset's sources, in their order; None where a source is silent.
Claims = tuple[Claim | None, ...]


class Trial(TypedDict, total=False):
    """A run's part in a sweep or repeat."""

    # What the experiment varied, with this run's values, and a hash by which it knows the run again.
    point: dict[str, Any]
    key: str
    # Of a repeat only: how its photos were drawn or how many folds there are, and whether its model stays.
    draw: dict[str, Any]
    folds: int
    keep_model: bool


class Request(TypedDict, total=False):
    """What a run was asked to do, before tuning."""

    settings: dict[str, Any]
    per_class: int | None
    all: bool
    target_precision: float
    trial: Trial


class Promise(TypedDict):
    """What held-out photos showed of a precision that was asked for."""

    target: float
    # The confidence from which it holds. None if they did not show it at any.
    threshold: float | None
    # The share of them at or above the threshold, and the share of those that were right.
    kept: float
    precision: float | None
    # How many unrelated ones there were, and how many it takes at the least.
    images: int
    needed: int


class LabelFit(TypedDict):
    """One label of a multi-label run. Its figures are on validation, and None where no photo there has it."""

    images: int
    # The confidence from which a photo has it.
    threshold: float
    f1: float | None
    average_precision: float | None
    # Only with a target precision.
    promise: Promise | None


class SeveralLabelsFit(TypedDict):
    labels: dict[str, LabelFit]
    mean_average_precision: float | None
    macro_f1: float | None


class Validated(TypedDict):
    accuracy: float
    # The log loss, once calibrated.
    loss: float


class Finetuned(TypedDict, total=False):
    """How fine-tuning came out."""

    backbone: str
    # Whether the model has the tuned weights, and if so their hash.
    kept: bool
    weights: str
    # Only if it could not be tried.
    reason: str
    # Both models on the same held-out photos.
    photos: int
    frozen: Validated
    tuned: Validated


class Details(TypedDict, total=False):
    """What training found out. It is empty until the run finishes."""

    classes: list[str]
    # Photos in train and in val.
    images: dict[str, int]
    length: int
    layers: list[dict[str, Any]]
    # The settings that tuning chose, and the classifier's own report.
    tuned: list[str]
    classifier: dict[str, Any]
    # Only if the fit has plainly failed: how, and the likely remedy.
    warning: str
    validated_on: str | None
    validation_images: int
    # Of the validation accuracy, at 95%, with relatives counted once.
    validation_interval: list[float]
    calibrated: bool
    # Whether the confidence rests on a usual temperature, for want of held-out photos.
    confidence_assumed: bool
    # Only with a target precision.
    promise: Promise
    # Only for a multi-label run. Its accuracies are exact matches: the share of photos whose labels are all right.
    several_labels: SeveralLabelsFit
    finetuning: Finetuned
    # Descriptors.
    computed: int
    cached: int
    timings: dict[str, float]
    versions: dict[str, str]
    # The SHA-256 of each set of pretrained weights, by its name on the hub. Release 0.1.0 kept it only in the model.
    weights: dict[str, str]
    # The folder, among the store's imported weights, that came with an imported model.
    carried_weights: str | None


class Plan(TypedDict):
    """What a sweep or repeat was asked to do, and how far it has come."""

    request: dict[str, Any]
    # A hash of its trials' keys.
    trials: str
    # The last job to work on it.
    job: int | None
    complete: bool
