"""The results of `sweep`, `repeat` and `report`."""

from dataclasses import dataclass, field
from typing import Any

from scenecli.results import UNLESS_DEFAULT
from scenecli.results.datasets import Label
from scenecli.results.label_sets import AnyEvaluation
from scenecli.results.runs import RunDetail
from scenecli.results.scoring import ClassScore, Comparison


@dataclass(frozen=True)
class SweepTrial:
    run: int
    # Its place in the grid, less the keys that its method and classifier do not have.
    point: dict[str, Any]
    method: str
    classifier: str
    status: str
    error: str | None
    validation_accuracy: float | None
    # None until someone evaluates the run, as `sweep --test` does.
    accuracy: float | None
    validation_images: int | None
    test_images: int | None
    seconds: float | None
    computed: int | None
    cached: int | None
    # Why its fit is plainly of no use, with the likely remedy.
    warning: str | None = None


@dataclass(frozen=True)
class Sweep:
    name: str
    dataset: str | None
    status: str
    grid: dict[str, list[Any]]
    # In the grid's order.
    trials: list[SweepTrial]
    winner: int | None
    # Of the winner: what it was validated on, and the 95% interval of its validation accuracy.
    validated_on: str | None
    validation_interval: list[float] | None
    # The plot, if one was written.
    out: str | None = None
    # If so, its accuracies are exact matches.
    multi_label: bool = field(default=False, kw_only=True, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class Draw:
    run: int
    # The size that was asked for; None for the whole train split.
    train: int | None
    seed: int
    # From 1, in a cross-validation.
    fold: int | None
    status: str
    error: str | None
    validation_accuracy: float | None
    accuracy: float | None
    mean_class_accuracy: float | None
    seconds: float | None
    # The photos that were scored, and those left out because the run had seen them or their relatives.
    images: int | None
    excluded: int | None
    # Of a fold: the groups that it holds out.
    groups: list[str]
    # Whether validation kept the tuned backbone; None if fine-tuning was not asked for.
    finetuned: bool | None


@dataclass(frozen=True)
class DrawSize:
    """The scored draws of one size. Deviations are of the sample, and need two draws."""

    train: int | None
    draws: int
    # The photos of a draw, on average.
    train_images: int
    test_images: int
    accuracy: float
    deviation: float | None
    lowest: float
    highest: float
    # None for a multi-label dataset, which has the figures below instead.
    mean_class_accuracy: float | None
    mean_class_deviation: float | None
    mean_average_precision: float | None = field(default=None, metadata=UNLESS_DEFAULT)
    mean_average_precision_deviation: float | None = field(default=None, metadata=UNLESS_DEFAULT)
    macro_f1: float | None = field(default=None, metadata=UNLESS_DEFAULT)
    macro_f1_deviation: float | None = field(default=None, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class FoldPrediction:
    """What the model that never saw this photo made of it."""

    path: str
    label: Label
    predicted: Label
    fold: int
    confidence: float | None
    group: str | None


@dataclass(frozen=True)
class Repeat:
    name: str
    dataset: str | None
    status: str
    method: str
    classifier: str
    # Whether sizes count the photos of each class, and whether draws ignored the dataset's splits.
    per_class: bool
    pool: bool
    # Smallest first.
    sizes: list[DrawSize]
    draws: list[Draw]
    # Of a cross-validation only. The classes' figures are of all the folds' predictions together.
    folds: int | None
    classes: list[ClassScore]
    predictions: list[FoldPrediction]
    out: str | None = None
    # If so, its accuracies are exact matches, and it has no figures by class.
    multi_label: bool = field(default=False, kw_only=True, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class Example:
    """A photo on the report's page."""

    path: str | None
    hash: str
    # Only where it is not the class that the photo is shown under.
    true: str | None = None
    predicted: str | None = None
    # That of `predicted`.
    confidence: float | None = None


@dataclass(frozen=True)
class Examples:
    # How many there are, of which `shown` are the most confident.
    total: int
    shown: list[Example]


@dataclass(frozen=True)
class ClassExamples:
    training: Examples
    true_positives: Examples
    false_positives: Examples
    false_negatives: Examples


@dataclass(frozen=True)
class ReportedRun:
    detail: RunDetail
    evaluation: AnyEvaluation
    examples: dict[str, ClassExamples]
    # Shares of the photos, most confident first, each with the accuracy on that share.
    accuracy_by_coverage: list[tuple[float, float]]


@dataclass(frozen=True)
class ReportContent:
    runs: list[ReportedRun]
    comparisons: list[Comparison]
    experiments: list[Sweep | Repeat]
    notes: list[str]
    # A small JPEG by content hash.
    thumbnails: dict[str, bytes]


@dataclass(frozen=True)
class Reported:
    out: str
    runs: list[int]
    datasets: list[str]
    experiments: list[str]
    photos: int
    bytes: int
