"""What each photo's label would be, going by all the other photos.

Ridge regression on one-hot labels is robust to wrong ones, and leaving a photo out needs no new fit. Each photo has a
weight w that gives all classes the same total, or else most of a rare class would be doubted. With A = XᵀWX + λI and
the leverage h = w·xᵀA⁻¹x, a photo with the fitted scores ŷ and the labels y has the held-out scores
(ŷ − h·y) / (1 − h). Time is linear in the number of photos.

Each photo's likeness to the class names is added to those scores. No wrong label can sway it.
"""

import numpy as np

from scenecli.classifiers.names import describes
from scenecli.classifiers.temperature import LEAST_HELD_OUT, temper
from scenecli.classifiers.tuning import ENOUGH_TO_TUNE, row_weights
from scenecli.parallel import blocks

# λ for each 1,000 photos, and the least that it is.
RIDGE = 1.0
NAME_WEIGHTS = (0, 1, 2, 4, 8, 16)
USUAL_NAME_WEIGHT = 4


def held_out_scores(points: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """Shape (photos, classes), from centred unit vectors."""
    width, weights = points.shape[1], row_weights(labels, "balanced").astype(np.float32)[:, None]
    moments, sums = ridge_for(len(points)) * np.eye(width), np.zeros((width, classes))
    for block in blocks(len(points), width + classes):
        weighted = (weights[block] * points[block]).T
        moments += weighted @ points[block]
        sums += weighted @ _one_hot(labels[block], classes)
    inverse = np.linalg.inv(moments)
    fitted, inverse = (inverse @ sums).astype(np.float32), inverse.astype(np.float32)
    scores = np.empty((len(points), classes), np.float32)
    for block in blocks(len(points), width + classes):
        leverage = weights[block] * np.einsum("ij,ij->i", points[block] @ inverse, points[block])[:, None]
        scores[block] = (points[block] @ fitted - leverage * _one_hot(labels[block], classes)) / (1 - leverage)
    return scores


def with_names(scores: np.ndarray, likeness: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The held-out scores plus the likeness, at the weight that explains the labels best."""
    if not describes(likeness, labels):
        return scores
    if len(labels) < LEAST_HELD_OUT:
        return scores + USUAL_NAME_WEIGHT * likeness
    rows = np.random.default_rng(0).permutation(len(labels))[:ENOUGH_TO_TUNE]
    weight = min(NAME_WEIGHTS, key=lambda weight: temper(scores[rows] + weight * likeness[rows], labels[rows]).loss)
    return scores + weight * likeness


def ridge_for(photos: int) -> float:
    return RIDGE * max(1, photos / 1000)


def suspects(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The rows where another class wins, the likeliest errors first: by its lead, less the label's own score. A photo
    that suits two classes so comes after one that does not suit its label at all."""
    own = scores[np.arange(len(labels)), labels]
    lead = scores.max(axis=1) - own
    rows = np.flatnonzero(lead > 0)
    return rows[np.argsort((own - lead)[rows], kind="stable")]


def _one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    return (labels[:, None] == np.arange(classes)).astype(np.float32)
