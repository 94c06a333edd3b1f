"""Temperature scaling (Guo et al., 2017): confidences are softmax(scores / T), so the winner never changes.

T minimises the cross-entropy of n held-out photos. Each target gives 1/(n + 2) to the strongest wrong class, as
Laplace's rule of succession does, so n right answers out of n yield a confidence near (n + 1)/(n + 2), not 1.
The loss is convex in 1/T and its slope is the mean of E_softmax[score] − E_target[score], so bisection finds T.
"""

import numpy as np

from scenecli.classifiers.softmax import softmax

LEAST_HELD_OUT = 20
# One number needs no more rows than this.
_MOST_ROWS = 20_000


def confidences(scores: np.ndarray, temperature: float) -> np.ndarray:
    """A float64 distribution over the classes for each row of scores."""
    return softmax(np.asarray(scores, np.float64) / temperature)


def fit_temperature(held_scores: np.ndarray, held_labels: np.ndarray) -> float | None:
    """None with fewer than LEAST_HELD_OUT photos, or with photos of one class only."""
    if len(held_labels) < LEAST_HELD_OUT or len(np.unique(held_labels)) < 2:
        return None
    rows = np.random.default_rng(0).permutation(len(held_labels))[:_MOST_ROWS]
    scores = held_scores[rows].astype(np.float64)
    is_true = np.arange(scores.shape[1]) == held_labels[rows, None]
    doubt = 1 / (len(rows) + 2)
    target = np.mean((1 - doubt) * scores[is_true] + doubt * np.where(is_true, -np.inf, scores).max(axis=1))

    spread = float(np.ptp(scores, axis=1).mean()) or 1.0
    low, high = spread * 1e-4, spread * 1e3
    while high > low * 1.001:
        middle = (low * high) ** 0.5
        too_sure = np.vdot(confidences(scores, middle), scores) / len(rows) > target
        low, high = (middle, high) if too_sure else (low, middle)
    return high
