"""What the classifiers share in weighing classes and judging a setting on the held-out rows."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from scenecli.classifiers.base import Training
from scenecli.config.settings import setting

ClassWeight = Literal["balanced", "none"]

# This many held-out rows tell settings apart, so further folds are fitted at the chosen setting only.
ENOUGH_TO_TUNE = 4000


def class_weight_setting() -> ClassWeight:
    return setting("balanced", "Weigh the classes equally, so that a rare one is not drowned.")


def row_weights(labels: np.ndarray, class_weight: ClassWeight) -> np.ndarray:
    """Weights with a mean of 1. When balanced, every class present has the same total."""
    if class_weight == "none":
        return np.ones(len(labels))
    counts = np.bincount(labels)
    return len(labels) / (np.count_nonzero(counts) * counts[labels])


def fit_weights(training: Training, rows: np.ndarray, class_weight: ClassWeight) -> np.ndarray:
    """A weight for every row, and 0 outside `rows`. A fit that takes these needs no copy of its vectors."""
    weights = np.zeros(len(training.labels))
    weights[rows] = row_weights(training.labels[rows], class_weight)
    return weights


def tuning_holdouts(training: Training) -> int:
    """How many of the holdouts, from the first, a search for C uses."""
    held = np.cumsum([len(holdout.held) for holdout in training.holdouts])
    return min(len(held), int(np.searchsorted(held, ENOUGH_TO_TUNE)) + 1)


def accuracy(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    # Rounded, so that equal accuracies tie whatever the order of the sum.
    return round(float(np.average(scores.argmax(axis=1) == labels, weights=weights)), 12)


def standard_error(share: float, weights: np.ndarray) -> float:
    """Of a weighted share: √(p(1 − p)/n), with n = (Σw)²/Σw²."""
    return float(np.sqrt(share * (1 - share) * np.sum(weights**2)) / np.sum(weights))


def demote_absent(scores: np.ndarray, fit_labels: np.ndarray) -> np.ndarray:
    """Put the classes that a fit never saw last, but not so far behind that they upset the calibration."""
    seen = np.bincount(fit_labels, minlength=scores.shape[1]) > 0
    return np.where(seen, scores, scores[:, seen].min(axis=1, keepdims=True) - 1e-3)


def stack_scores(parts: Sequence[np.ndarray], classes: int) -> np.ndarray:
    return np.concatenate([np.empty((0, classes), np.float32), *parts])
