"""The results of `runs`, `show`, `export`, `rm`, `gc` and `status`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scenecli.results import UNLESS_DEFAULT
from scenecli.results.label_sets import AnyEvaluation
from store.records import Details, Usage

STATUSES = ("running", "finished", "failed", "interrupted")
# Each name that `sort` takes: the field, and whether the largest comes first.
ORDERS = {
    "run": ("run", True),
    "date": ("created", True),
    "validation": ("validation_accuracy", True),
    "accuracy": ("accuracy", True),
    "time": ("seconds", False),
    **{field: (field, False) for field in ("name", "dataset", "method", "classifier", "status")},
}


def knows_one_class(details: Mapping[str, Any]) -> bool:
    """Such a model answers with its class or with unknown, and has no accuracy."""
    return len(details.get("classes", ())) == 1 and "several_labels" not in details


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
    # How many photos each of the two rests on.
    validation_images: int | None
    test_images: int | None
    # Whether it trained on every split, which leaves it out of rankings.
    all: bool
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
    # If so, its accuracies are exact matches.
    multi_label: bool = field(default=False, kw_only=True, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class RunDetail(RunSummary):
    training_error: float | None
    error: str | None
    # The command that trains it again. An imported run's photos are not known, and PHOTOS stands for them.
    command: str
    details: Details
    epochs: list[dict[str, Any]]
    # Newest first.
    evaluations: list[AnyEvaluation]
    # The one among them that stands for the run.
    own_evaluation: AnyEvaluation | None


@dataclass(frozen=True)
class BestRun:
    """One cell of the table of methods by datasets: the run with the highest validation accuracy."""

    method: str
    classifier: str
    dataset: str
    run: int
    validation_accuracy: float
    accuracy: float | None
    validation_images: int | None
    test_images: int | None
    multi_label: bool = field(default=False, kw_only=True, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class Status:
    store: str
    config: str | None
    format: str
    # Of the store and all that lies beside it.
    bytes: int
    # Of descriptors and vocabularies.
    cache_bytes: int
    datasets: int
    images: int
    runs: int
    evaluations: int
    running_jobs: int
    space: list[Usage]
    # None unless the check was asked for.
    problems: list[str] | None


@dataclass(frozen=True)
class Removal:
    """What went or, while `done` is false, what would."""

    runs: list[int]
    sweeps: list[str]
    datasets: list[str]
    images: list[str]
    # The runs of those datasets, which stay and still classify.
    runs_kept: list[int]
    done: bool
    # By dataset, how many labels that a person set or merged go with it.
    own_labels: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Collected:
    unused: list[Usage]
    bytes: int
    done: bool


@dataclass(frozen=True)
class Agreement:
    """How an ONNX file's answers compare with the model's own."""

    images: int
    # False if none were at hand, so that drawn scenes stood in.
    held_out: bool
    # Counts of photos. For a multi-label model, all of a photo's labels must be the same.
    same_label: int
    same_accepted: int
    # The largest difference among a photo's probabilities, averaged over the photos.
    probability_gap: float


@dataclass(frozen=True)
class Exported:
    run: int
    dataset: str | None
    files: list[str]
    bytes: int
    classes: list[str]
    # Only for ONNX.
    agreement: Agreement | None
