"""From held-out logits t to calibrated log-odds, (a + aₖ)·t + bₖ for label k (after Platt, 1999).

The labels share the slope a, and each departs from it only as far as its own photos show. Priors hold every number
near a usual value, so a rare label, or a fit with nothing held out, still gets a sensible one. Of n photos with a
label, each has the target (n + 1)/(n + 2) in place of 1, and likewise for those without it.
"""

from typing import NamedTuple

import numpy as np

from scenecli.classifiers.logistic.lbfgs import minimise
from scenecli.classifiers.softmax import sigmoid

USUAL_SLOPE = 2.0
# The priors' standard deviations: of a, of each aₖ, and of each bₖ.
_SHARED, _OWN, _OFFSET = 2.0, 0.5, 1.0
# A slope of zero or less would lose the order of the photos.
_LEAST_SLOPE = 0.01


class Platt(NamedTuple):
    slopes: np.ndarray
    offsets: np.ndarray
    # The log loss, summed over the held-out photos and the labels.
    loss: float


def fit_platt(logits: np.ndarray, labels: np.ndarray, counted: np.ndarray, usual_offsets: np.ndarray) -> Platt:
    """The first three have a row for each photo and a column for each label. Only the `counted` cells have a say."""
    count, logits = labels.shape[1], logits.astype(np.float64)
    having, lacking = (labels & counted).sum(axis=0), (~labels & counted).sum(axis=0)
    targets = np.where(labels, (having + 1) / (having + 2), 1 / (lacking + 2))
    usual = np.concatenate([[USUAL_SLOPE], np.zeros(count), usual_offsets])
    stiffness = np.repeat([_SHARED, _OWN, _OFFSET], [1, count, count]) ** -2.0

    def parts(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return point[0] + point[1 : count + 1], point[count + 1 :]

    def sums(of_slope: np.ndarray, of_offset: np.ndarray) -> np.ndarray:
        return np.concatenate([[of_slope.sum()], of_slope.sum(axis=0), of_offset.sum(axis=0)])

    def loss_at(point: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, offsets = parts(point)
        odds = slopes * logits + offsets
        residuals = (sigmoid(odds) - targets) * counted
        return float(np.sum(np.logaddexp(0, odds) - targets * odds, where=counted)), sums(residuals * logits, residuals)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = loss_at(point)
        pull = stiffness * (point - usual)
        return loss + float(pull @ (point - usual)) / 2, gradient + pull

    curvature = sums(counted * logits**2, counted) / 20 + stiffness
    best, _ = minimise(objective, usual, lambda gradient: gradient / curvature, tolerance=1e-7)
    slopes, offsets = parts(best)
    return Platt(np.maximum(slopes, _LEAST_SLOPE), offsets, loss_at(best)[0])
