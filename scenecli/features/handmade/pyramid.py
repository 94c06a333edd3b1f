"""The spatial pyramid (Lazebnik, Schmid and Ponce, 2006).

Level l of L cuts the image into 2^l × 2^l cells. Levels 0 and 1 weigh 2^−L and the others 2^(l−L−1), shared equally
among the level's cells, so all the weights sum to 1. Cells are listed from level 0 down, each level row by row.
With `equal` weights every cell counts alike, which is the plain concatenation of their histograms, scaled to sum to 1.
"""

from typing import Literal

import numpy as np

LevelWeights = Literal["pyramid", "equal"]


def cell_count(levels: int) -> int:
    return (4 ** (levels + 1) - 1) // 3


def finest_cells(x: np.ndarray, y: np.ndarray, width: int, height: int, levels: int) -> np.ndarray:
    """The cell of the last level that holds each position, in pixels. `x` and `y` broadcast."""
    side = 2**levels
    return (y * side // height).astype(np.intp) * side + (x * side // width).astype(np.intp)


def add_up(finest: np.ndarray, levels: int) -> np.ndarray:
    """The sums over every cell (..., cell_count, values), from those over the finest (..., 4^levels, values)."""
    outer, values = finest.shape[:-2], finest.shape[-1]
    sums = [finest]
    for level in reversed(range(levels)):
        quartered = sums[0].reshape(*outer, 2**level, 2, 2**level, 2, values)
        sums.insert(0, quartered.sum(axis=(-4, -2)).reshape(*outer, 4**level, values))
    return np.concatenate(sums, axis=-2)


def cell_weights(levels: int, level_weights: LevelWeights = "pyramid") -> np.ndarray:
    if level_weights == "equal":
        return np.full(cell_count(levels), 1 / cell_count(levels), np.float32)
    level = np.repeat(np.arange(levels + 1), 4 ** np.arange(levels + 1))
    return (2.0 ** (np.maximum(level, 1) - levels - 1) / 4.0**level).astype(np.float32)


def pyramid_histograms(finest: np.ndarray, levels: int, level_weights: LevelWeights = "pyramid") -> np.ndarray:
    """Weighted histograms (..., cell_count, words) that sum to 1, from votes (..., 4^levels, words).

    A cell without votes stays zero, and the others share its weight.
    """
    votes = add_up(finest, levels)
    totals = votes.sum(axis=-1, keepdims=True)
    weights = cell_weights(levels, level_weights)[:, None] * (totals > 0)
    divisor = totals * weights.sum(axis=-2, keepdims=True)
    return votes * np.divide(weights, divisor, out=np.zeros_like(weights), where=totals > 0)
