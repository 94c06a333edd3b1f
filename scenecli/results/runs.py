"""The results of `runs` and `show`."""

from dataclasses import dataclass
from typing import Any

from scenecli.results.evaluating import Evaluation


@dataclass(frozen=True)
class RunSummary:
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


@dataclass(frozen=True)
class RunDetail(RunSummary):
    seed: int
    training_error: float | None
    error: str | None
    # The command that trains it again.
    command: str
    # classes, images, length, layers, tuned, validated_on, calibrated, classifier, computed, cached, timings, versions
    details: dict[str, Any]
    epochs: list[dict[str, Any]]
    # Newest first.
    evaluations: list[Evaluation]
