"""The results of `evaluate`, `mistakes`, `compare` and `classify`.

Accuracies are fractions, and what cannot be computed is None. A photo given in memory has no path.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scenecli.results import UNLESS_DEFAULT
from scenecli.results.datasets import Label, Skipped

USUAL_TOP = 3


@dataclass(frozen=True)
class ClassScore:
    class_: str
    images: int
    accuracy: float | None
    precision: float | None
    f1: float | None


@dataclass(frozen=True)
class Coverage:
    """The accuracy on the most confident `coverage` share of the photos: those at `confidence` or above."""

    coverage: float
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Accepted:
    """The photos that were neither unknown nor under the model's threshold, and the share that were right."""

    target: float
    images: int
    precision: float | None


@dataclass(frozen=True)
class Scored:
    """What an evaluation is of."""

    run: int
    dataset: str | None
    method: str
    classifier: str
    split: str | None
    # None for the run's own dataset, else a path or, with a split, another dataset's name.
    source: str | None
    # Whether relatives of the training photos were scored too, as some published protocols do.
    keep_duplicates: bool
    images: int
    # How many of those are unrelated to one another. The intervals rest on this number.
    independent: int
    # Left out as relatives of photos that the run was fitted on.
    excluded: int


@dataclass(frozen=True)
class Evaluation(Scored):
    # None, as are the next three, for a model of one class.
    accuracy: float | None
    accuracy_interval: list[float] | None
    mean_class_accuracy: float | None
    mean_class_interval: list[float] | None
    top_k: dict[str, float]
    calibration_error: float | None
    coverage: list[Coverage]
    unfamiliar: int | None
    # Left out because their label is a model's guess.
    suggested_labels: int
    classes: list[str]
    # Classes that the model never saw. Their photos count as wrong.
    unseen_classes: list[str]
    # Rows are true classes.
    confusion: list[list[int]]
    per_class: list[ClassScore]
    skipped: list[Skipped]
    # Only for a model with a target precision.
    accepted: Accepted | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Evaluation":
        nested: dict[str, Any] = {"per_class": ClassScore, "coverage": Coverage, "skipped": Skipped}
        rows: dict[str, Any] = {key: [kind(*row.values()) for row in stored[key]] for key, kind in nested.items()}
        rows["accepted"] = Accepted(**stored["accepted"]) if stored.get("accepted") else None
        return cls(**stored | rows)

    @property
    def untested_classes(self) -> list[str]:
        return [row.class_ for row in self.per_class if not row.images]

    def mistakes_by_class(self) -> tuple[int, list[int]]:
        """How many photos are wrong, and how often each class was missed."""
        missed = [sum(row) - row[place] for place, row in enumerate(self.confusion)]
        return sum(missed), missed

    def confused_pairs(self) -> list[tuple[str, str, int]]:
        """Each true class, the class that it was taken for, and how often; the commonest first."""
        pairs = [
            (self.classes[true], self.classes[predicted], count)
            for true, row in enumerate(self.confusion)
            for predicted, count in enumerate(row)
            if count and true != predicted
        ]
        return sorted(pairs, key=lambda pair: -pair[2])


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
    validation_images: int | None
    # On the common photos.
    accuracy: float
    # How many photos its own evaluation scored.
    images: int
    seconds: float | None
    computed: int | None
    cached: int | None
    # Those that another of the runs knows, and this one does not.
    missing_classes: list[str]
    # Only for multi-label runs, whose `accuracy` is exact match. The first is None unless all its photos are common.
    mean_average_precision: float | None = field(default=None, metadata=UNLESS_DEFAULT)
    macro_f1: float | None = field(default=None, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class ComparedClass:
    class_: str
    images: int
    # One per run.
    accuracies: list[float]

    @property
    def figures(self) -> list[float]:
        return self.accuracies


@dataclass(frozen=True)
class ComparedLabel:
    class_: str
    images: int
    # One per run.
    f1: list[float]

    @property
    def figures(self) -> list[float]:
        return self.f1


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
class Gate:
    """Whether a run is shown to be no worse than the baseline by more than `points`."""

    run: int
    points: float
    passed: bool
    # These fail it whatever the interval: classes with no photo in common, which the baseline was scored on or this
    # run has lost; and a target precision that it could not promise.
    unmeasured_classes: list[str]
    accepts_nothing: bool


@dataclass(frozen=True)
class Comparison:
    # The first is the baseline.
    runs: list[ComparedRun]
    # The photos that every run was scored on; copies count once.
    images: int
    # How many of those are unrelated to one another. The tests rest on this number.
    independent: int
    # Those that differ among the runs that have them, with a value per run; None where a run has none.
    settings: dict[str, list[Any]]
    per_class: Sequence[ComparedClass | ComparedLabel]
    tests: list[PairedTest]
    # Those that the first run was scored on, and that none of the photos in common has.
    uncompared_classes: list[str] = field(default_factory=list)
    # One for each test, if a margin was given.
    gates: list[Gate] = field(default_factory=list)
    # If so, the tests count a photo as right only if all its labels are.
    multi_label: bool = field(default=False, kw_only=True, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class Disagreement:
    """A photo to which the runs give different answers. The last three fields have one item for each run."""

    path: str
    hash: str
    true: Label
    predicted: list[Label]
    right: list[bool]
    confidence: list[float | None]


@dataclass(frozen=True)
class Guess:
    label: str
    confidence: float | None
    # The classifier's own number, before calibration. For labels in words and built-in scenes, a cosine.
    score: float


@dataclass(frozen=True)
class Classification:
    path: str | None
    run: int | None
    # The closest class, even when the photo is unknown.
    label: str
    confidence: float | None
    # Whether the photo is unlike all that the model learned from. None if the model cannot tell.
    unfamiliar: bool | None
    # The likeliest classes, the best first.
    top: list[Guess]
    # Every label that the photo is given: none if it is unknown.
    labels: list[str]
    # False if the photo is unknown, or under the model's threshold.
    accepted: bool
    score: float
    # That of `label`, if it is a built-in scene.
    group: str | None
    # Whether the model can give a photo any number of labels.
    multi_label: bool = field(default=False, kw_only=True, metadata=UNLESS_DEFAULT)


@dataclass(frozen=True)
class Unreadable:
    path: str | None
    label: None
    error: str


@dataclass(frozen=True)
class Placed(Classification):
    """A photo that `classify --into` sorted, or would sort. With several labels, there is one for each."""

    folder: str
    destination: str
    # copy or link; move, from an earlier label; keep, for one that is there; skip, for one that a person removed.
    action: str


@dataclass(frozen=True)
class Tagged(Classification):
    """A photo that `classify --xmp` gave its keywords, or would give them."""

    # The answer of the built-in scenes, where they are used beside another model.
    builtin: Classification | None
    # With their levels joined by |. None of them, if the photo is unknown or doubtful.
    keywords: list[str]
    sidecars: list[str]
    # create or update; keep, if nothing had to change; skip, if a sidecar was left alone.
    action: str
    # Which sidecar was left alone, and why.
    reason: str | None
