"""Dense SIFT as its definition reads: a weighted sum over each cell's pixels, in float64."""

import numpy as np
from PIL.Image import Image

from scenecli.features.handmade.dense_sift import dense_sift
from scenecli.features.handmade.sift import SiftSettings
from scenecli.features.resize import fit_within
from scenecli.reference.difference import Difference

TOLERANCE = 1e-3


def cell_sums(grey: np.ndarray, step: int, bin_size: int, fast: bool) -> np.ndarray:
    """Shape (rows, columns, 4, 4, 8)."""
    b = bin_size
    dy, dx = np.gradient(grey.astype(float))
    turn = np.arctan2(dy, dx)[..., None] / (np.pi / 4) - np.arange(8)
    votes = np.hypot(dx, dy)[..., None] * np.maximum(0, 1 - np.abs((turn + 4) % 8 - 4))
    height, width = grey.shape
    tops, lefts = np.arange(0, height - 3 * b, step), np.arange(0, width - 3 * b, step)
    u = np.arange(1 - b, b)
    sums = np.zeros((len(tops), len(lefts), 4, 4, 8))
    for i, j in np.ndindex(4, 4):
        window = np.exp(-((u[:, None] + (i - 1.5) * b) ** 2 + (u + (j - 1.5) * b) ** 2) / (2 * (2 * b) ** 2))
        weights = np.outer(1 - np.abs(u) / b, 1 - np.abs(u) / b) * (window.mean() if fast else window)
        for (down, across), weight in np.ndenumerate(weights):
            y, x = np.clip(tops + i * b + u[down], 0, height - 1), np.clip(lefts + j * b + u[across], 0, width - 1)
            sums[:, :, i, j] += weight * votes[np.ix_(y, x)]
    return sums


def descriptors(grey: np.ndarray, step: int, bin_size: int, fast: bool) -> np.ndarray:
    """Shape (rows, columns, 128)."""

    def unit(values: np.ndarray) -> np.ndarray:
        return values / (np.linalg.norm(values, axis=-1, keepdims=True) + np.finfo(np.float32).eps)

    sums = cell_sums(grey, step, bin_size, fast)
    return unit(np.minimum(unit(sums.reshape(*sums.shape[:2], 128)), 0.2))


def check(image: Image) -> list[Difference]:
    """Compare both windows at the default settings."""
    s = SiftSettings()
    grey = np.asarray(fit_within(image, s.max_side).convert("L"), np.float32) / 255
    differences = []
    for window, fast in (("flat", True), ("Gaussian", False)):
        gap = dense_sift(grey, s.step, s.bin_size, fast).descriptors - descriptors(grey, s.step, s.bin_size, fast)
        largest = float(np.abs(gap).max(initial=0))
        differences.append(Difference(f"dense SIFT, {window} window", "largest difference", largest, TOLERANCE))
    return differences
