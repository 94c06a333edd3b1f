"""The results of `extract`, `train` and `methods`."""

from dataclasses import dataclass
from typing import Any

from scenecli.config.settings import Setting
from scenecli.results.datasets import Skipped
from store.records import Details


@dataclass(frozen=True)
class Extracted:
    dataset: str
    method: str
    computed: int
    cached: int
    seconds: float
    skipped: list[Skipped]
    out: str | None


@dataclass(frozen=True)
class Trained:
    run: int
    dataset: str
    method: str
    classifier: str
    settings: dict[str, Any]
    computed: int
    cached: int
    training_error: float
    validation_accuracy: float | None
    seconds: float
    skipped: list[Skipped]
    details: Details


@dataclass(frozen=True)
class DryRun:
    method: str
    classifier: str
    settings: dict[str, Any]
    # None when there is no dataset to plan for.
    dataset: str | None
    classes: int
    length: int
    layers: list[dict[str, Any]]


@dataclass(frozen=True)
class MethodSummary:
    method: str
    classifier: str
    summary: str
    settings: list[Setting]
