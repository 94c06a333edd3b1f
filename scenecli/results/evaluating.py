"""The result of `evaluate`. Accuracies are fractions, and what cannot be computed is None."""

from dataclasses import dataclass
from typing import Any

from scenecli.results.datasets import Skipped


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
class Evaluation:
    run: int
    dataset: str | None
    method: str
    classifier: str
    # `source` is None for the run's own dataset, else a path or, with a split, another dataset's name.
    split: str | None
    source: str | None
    images: int
    excluded: int
    accuracy: float
    accuracy_interval: list[float]
    mean_class_accuracy: float
    mean_class_interval: list[float]
    top_k: dict[str, float]
    calibration_error: float | None
    coverage: list[Coverage]
    unfamiliar: int | None
    # How many of the true labels are a model's suggestions that were accepted.
    suggested_labels: int
    classes: list[str]
    # Classes that the model never saw. Their photos count as wrong.
    unseen_classes: list[str]
    # Rows are true classes.
    confusion: list[list[int]]
    per_class: list[ClassScore]
    skipped: list[Skipped]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Evaluation":
        nested: dict[str, Any] = {"per_class": ClassScore, "coverage": Coverage, "skipped": Skipped}
        rows: dict[str, Any] = {key: [kind(*row.values()) for row in stored[key]] for key, kind in nested.items()}
        return cls(**stored | rows)

    def confused_pairs(self) -> list[tuple[str, str, int]]:
        """Each true class, the class that it was taken for, and how often; the commonest first."""
        pairs = [
            (self.classes[true], self.classes[predicted], count)
            for true, row in enumerate(self.confusion)
            for predicted, count in enumerate(row)
            if count and true != predicted
        ]
        return sorted(pairs, key=lambda pair: -pair[2])
