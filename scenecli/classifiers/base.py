"""What every classifier offers. A fitted classifier is plain arrays plus its resolved settings.

A module that defines a classifier imports nothing heavier than NumPy until work starts.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from scenecli.classifiers.names import Wording
from scenecli.config.runtime import Runtime
from scenecli.features.base import Arrays, Kind
from scenecli.progress import Progress

S = TypeVar("S")


@dataclass(frozen=True)
class Task:
    """What is known before any photo is described."""

    classes: list[str]
    kind: Kind
    # Of one vector: (length,), or (height, width, 3) for pixels.
    shape: tuple[int, ...]
    images: int
    # Whether a photo may have any number of the classes.
    multi_label: bool = False


@dataclass(frozen=True)
class Holdout:
    """Row numbers to fit on, and row numbers to judge that fit by."""

    fit: np.ndarray
    held: np.ndarray


@dataclass(frozen=True)
class Training:
    """Vectors and labels (indices into `task.classes`) of the train and val photos together. In a multi-label task,
    `labels` has a flag for each photo and class.

    The final fit uses the rows `train`, which hold every class. `holdouts` is one (train, val) pair, or folds of
    `train`, or empty when there are too few photos. A holdout's `fit` rows may lack a rare class.
    """

    task: Task
    vectors: np.ndarray
    labels: np.ndarray
    train: np.ndarray
    holdouts: list[Holdout]
    seed: int
    # The vector of each class's name, as long as a photo's. None without a `Classifier.wording` or a text tower.
    names: np.ndarray | None = None

    @property
    def held(self) -> np.ndarray:
        """The held-out rows, in the order of `Fit.held_scores`."""
        return np.concatenate([holdout.held for holdout in self.holdouts] or [np.empty(0, int)])


@dataclass(frozen=True)
class Fit:
    arrays: Arrays
    # Shape (len(training.held), classes): each row scored by a fit that did not see it.
    held_scores: np.ndarray
    # The values picked for the settings that were left to tuning, such as {"k": 7}.
    chosen: dict[str, Any] = field(default_factory=dict)
    # JSON for people to read. "per_class" maps each class name to {column: value}; other keys hold one value.
    details: dict[str, Any] = field(default_factory=dict)
    # A failure that only this kind of classifier can see, with its remedy.
    warning: str | None = None
    # A temperature that is known to suit these scores, where too few photos were held out to find one.
    temperature: float | None = None


@dataclass(frozen=True)
class Layer:
    name: str
    # "convolution", "fully connected", or another word for a layer with nothing to learn.
    kind: str
    shape: tuple[int, ...]
    parameters: int


class Classifier(ABC, Generic[S]):
    Settings: ClassVar[type]
    # Without a val split: None asks for five folds, and a number for one holdout of that share.
    holdout_share: ClassVar[float | None] = None
    # False leaves the vectors uncentred, in the space that they share with texts.
    centred: ClassVar[bool] = True
    # What to read for `Training.names`. With None, no text tower is loaded.
    wording: Wording | None = None

    def __init__(self, settings: S, task: Task, runtime: Runtime) -> None:
        """Cheap. Raises UsageError if the settings cannot work on this task."""
        self.settings = settings
        self.task = task
        self.runtime = runtime

    @property
    def root(self) -> bool:
        """Whether histograms should arrive square-rooted, and so at unit length."""
        return False

    @property
    def remedy(self) -> str:
        """What to try if the fit has plainly failed."""
        return "Try the default settings, or another method."

    def layers(self) -> list[Layer]:
        """A network's layers, worked out without building it."""
        return []

    def scores_from_names(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray | None:
        """The part of `scores` that the class names give, where photos give the rest."""
        return None

    @abstractmethod
    def fit(self, training: Training, progress: Progress) -> Fit:
        """Tune on the holdouts, then fit on the training rows."""

    @abstractmethod
    def scores(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        """Finite scores, shape (len(vectors), classes); the highest wins. A softmax at one temperature makes them
        confidences. Called on an instance whose settings include `Fit.chosen`, perhaps from several threads."""
