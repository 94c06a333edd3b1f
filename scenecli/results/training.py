"""The results of `extract`, `train` and `methods`."""

from collections.abc import Callable
from dataclasses import InitVar, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scenecli.config.settings import Setting
from scenecli.results.datasets import Skipped
from store.records import Details

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Vectors:
    features: "np.ndarray"
    paths: "np.ndarray"
    labels: "np.ndarray"
    splits: "np.ndarray"
    groups: "np.ndarray"


@dataclass(frozen=True)
class Extracted:
    """It also has arrays, with a row for each photo, which are not in the JSON. They are read from the cache when one
    is first used, so a program that only fills a large cache need not hold them."""

    dataset: str
    method: str
    computed: int
    cached: int
    seconds: float
    skipped: list[Skipped]
    out: str | None
    load: InitVar[Callable[[], Vectors] | None] = None

    def __post_init__(self, load: Callable[[], Vectors] | None) -> None:
        vars(self)["_load"] = load

    def __getstate__(self) -> dict[str, Any]:
        """For another process, which gets the arrays in place of a way into this one's store."""
        return vars(self) | {"_vectors": self._vectors, "_load": None}

    @cached_property
    def _vectors(self) -> Vectors:
        return vars(self)["_load"]()

    @property
    def features(self) -> "np.ndarray":
        """The vectors. What is learned for them, such as a mean, comes from the train split alone."""
        return self._vectors.features

    @property
    def paths(self) -> "np.ndarray":
        """Each is absolute."""
        return self._vectors.paths

    @property
    def labels(self) -> "np.ndarray":
        """Text, which is empty for an unlabelled photo. In a multi-label dataset, each is a list, or None."""
        return self._vectors.labels

    @property
    def splits(self) -> "np.ndarray":
        """Each is train, val, test or empty."""
        return self._vectors.splits

    @property
    def groups(self) -> "np.ndarray":
        """Empty for a photo in none."""
        return self._vectors.groups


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
