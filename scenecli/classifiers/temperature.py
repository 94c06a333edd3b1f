"""The temperature T at which softmax(scores / T) suits held-out photos best (Guo et al., 2017).

T minimises the cross-entropy of n photos. Each target gives 1/(n + 2) to the strongest wrong class, as Laplace's rule
of succession does, so n right answers out of n yield a confidence near (n + 1)/(n + 2), not 1.
The loss is convex in 1/T and its slope is the mean of E_softmax[score] − E_target[score], so bisection finds T.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scenecli.classifiers.softmax import softmax

# Fewer held-out photos say too little about a temperature.
LEAST_HELD_OUT = 20


class Tempered(NamedTuple):
    temperature: float
    # The mean cross-entropy at that temperature.
    loss: float


def temper(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> Tempered:
    scores = scores.astype(np.float64)
    is_true = np.arange(scores.shape[1]) == labels[:, None]
    doubt = 1 / (len(labels) + 2)
    targets = (1 - doubt) * scores[is_true] + doubt * np.where(is_true, -np.inf, scores).max(axis=1)
    target = np.average(targets, weights=weights)

    def too_sure(shares: np.ndarray) -> bool:
        return bool(np.average(np.einsum("ij,ij->i", shares, scores), weights=weights) > target)

    temperature = lowest_temperature(scores, too_sure)
    log_totals = scores.max(axis=1) / temperature - np.log(softmax(scores / temperature).max(axis=1))
    return Tempered(temperature, float(np.average(log_totals, weights=weights) - target / temperature))


def lowest_temperature(scores: np.ndarray, too_sure: Callable[[np.ndarray], bool]) -> float:
    """The lowest at which the softmax of the scores is not `too_sure`, to within a thousandth."""
    spread = float(np.ptp(scores, axis=1).mean()) or 1.0
    low, high = spread * 1e-4, spread * 1e3
    while high > low * 1.001:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if too_sure(softmax(scores / middle)) else (low, middle)
    return high
