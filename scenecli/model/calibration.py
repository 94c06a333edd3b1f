"""Temperature scaling: confidences are softmax(scores / T), so the winner never changes.

T is the one with the least cross-entropy on held-out photos. With many classes that leaves the winner about two points
too sure, so T is raised, where need be, until the mean confidence is no more than the share of right answers, plus half
its standard error. That is about what the final model gains on the folds' models, which saw fewer photos.
"""

import numpy as np

from scenecli.classifiers.softmax import softmax
from scenecli.classifiers.temperature import LEAST_HELD_OUT, lowest_temperature, temper

# One number needs no more rows than this.
_MOST_ROWS = 20_000


def confidences(scores: np.ndarray, temperature: float) -> np.ndarray:
    """A float64 distribution over the classes for each row of scores."""
    return softmax(scores.astype(np.float64, copy=False) / temperature)


def fit_temperature(held_scores: np.ndarray, held_labels: np.ndarray) -> float | None:
    """None with fewer than LEAST_HELD_OUT photos, or with photos of one class only."""
    if len(held_labels) < LEAST_HELD_OUT or len(np.unique(held_labels)) < 2:
        return None
    rows = np.random.default_rng(0).permutation(len(held_labels))[:_MOST_ROWS]
    scores, labels = held_scores[rows].astype(np.float64), held_labels[rows]
    right = (np.sum(scores.argmax(axis=1) == labels) + 1) / (len(labels) + 2)
    ceiling = right + np.sqrt(right * (1 - right) / len(labels)) / 2
    modest = lowest_temperature(scores, lambda shares: shares.max(axis=1).mean() > ceiling)
    return max(temper(scores, labels).temperature, modest)
