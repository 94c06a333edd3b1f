"""What each photo's label would be, going by all the other photos.

Ridge regression on one-hot labels is robust to wrong ones, and leaving a photo out needs no new fit. With
A = XᵀX + λI and the leverage h = xᵀA⁻¹x, a photo with the fitted scores ŷ and the labels y has the held-out scores
(ŷ − h·y) / (1 − h). Time is linear in the number of photos.
"""

import numpy as np

from scenecli.classifiers.space import blocks

RIDGE = 1.0


def held_out_scores(points: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """Shape (photos, classes), from centred unit vectors."""
    width = points.shape[1]
    moments, sums = RIDGE * np.eye(width), np.zeros((width, classes))
    one_hot = np.eye(classes, dtype=np.float32)
    for block in blocks(len(points), width + classes):
        moments += points[block].T @ points[block]
        sums += points[block].T @ one_hot[labels[block]]
    inverse = np.linalg.inv(moments).astype(np.float32)
    weights = inverse @ sums.astype(np.float32)
    scores = np.empty((len(points), classes), np.float32)
    for block in blocks(len(points), width + classes):
        leverage = np.einsum("ij,ij->i", points[block] @ inverse, points[block])[:, None]
        scores[block] = (points[block] @ weights - leverage * one_hot[labels[block]]) / (1 - leverage)
    return scores
