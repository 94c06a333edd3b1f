"""The results of `runs`, `show`, `mistakes` and `compare`."""

from dataclasses import dataclass
from typing import Any

from scenecli.results.evaluating import Evaluation

STATUSES = ("running", "finished", "failed", "interrupted")


@dataclass(frozen=True)
class RunSummary:
    """A run, or a whole sweep or repeat. A sweep is described by its winner. A repeat is described by its first draw
    of the largest size, with the mean accuracies of that size."""

    run: int
    name: str | None
    dataset: str | None
    method: str
    classifier: str
    status: str
    validation_accuracy: float | None
    # On the run's own test split, less the photos that it has seen.
    accuracy: float | None
    tags: list[str]
    settings: dict[str, Any]
    seconds: float | None
    created: str
    seed: int
    # train, trial or import
    origin: str
    # The name of the sweep or repeat that it belongs to, and which of the two that is.
    experiment: str | None
    experiment_kind: str | None
    # How many runs the row stands for; None for a single run. Then `seconds`, `computed` and `cached` are totals.
    trials: int | None
    # The standard deviation of a repeat's accuracy.
    deviation: float | None
    # How many descriptors were computed in `seconds`, and how many came from the cache.
    computed: int | None
    cached: int | None
    # What sets it apart from the other listed runs of its method.
    differing: dict[str, Any]


@dataclass(frozen=True)
class RunDetail(RunSummary):
    training_error: float | None
    error: str | None
    # The command that trains it again. An imported run's photos are not known, and PHOTOS stands for them.
    command: str
    # classes, images, length, layers, tuned, validated_on, calibrated, classifier, computed, cached, timings, versions
    details: dict[str, Any]
    epochs: list[dict[str, Any]]
    # Newest first.
    evaluations: list[Evaluation]


@dataclass(frozen=True)
class BestRun:
    """One cell of the table of methods by datasets: the run with the highest validation accuracy."""

    method: str
    classifier: str
    dataset: str
    run: int
    validation_accuracy: float
    accuracy: float | None


@dataclass(frozen=True)
class PhotoPrediction:
    run: int
    path: str
    hash: str
    true: str
    predicted: str
    confidence: float | None
    unfamiliar: bool | None


@dataclass(frozen=True)
class ComparedRun:
    run: int
    name: str | None
    dataset: str | None
    method: str
    classifier: str
    validation_accuracy: float | None
    # On the common photos.
    accuracy: float
    # How many photos its own evaluation scored.
    images: int
    seconds: float | None
    computed: int | None
    cached: int | None


@dataclass(frozen=True)
class ComparedClass:
    class_: str
    images: int
    # One per run.
    accuracies: list[float]


@dataclass(frozen=True)
class PairedTest:
    """One run against the first, photo by photo."""

    run: int
    baseline: int
    # Photos that only this run gets right, and that only the baseline does.
    gained: int
    lost: int
    difference: float
    difference_interval: list[float]
    # McNemar's exact test, with Holm's correction when there are several.
    p_value: float
    could_be_chance: bool


@dataclass(frozen=True)
class Comparison:
    # The first is the baseline.
    runs: list[ComparedRun]
    # The photos that every run was scored on; copies count once.
    images: int
    # Those that differ among the runs that have them, with a value per run; None where a run has none.
    settings: dict[str, list[Any]]
    per_class: list[ComparedClass]
    tests: list[PairedTest]
