"""The two kinds of local descriptor that `fisher` encodes, at one scale.

Each is a patch's appearance and its context: x and y, from −¼ to ¼ across the image, and for RootSIFT the logarithm of
the contrast that normalising took away. These ranges matter only to the k-means that starts the mixture.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL.Image import Image

from scenecli.features.handmade.dense_sift import dense_sift
from scenecli.features.handmade.sift_grid import CELLS, LENGTH, frame_centres

SHAPE_CONTEXT = 3
COLOR_CONTEXT = 2
COLOR_LENGTH = CELLS * CELLS * 6
# The gradient of a step of one grey level; fainter patches all count as about equally blank.
_NOISE = 0.002


class Patches(NamedTuple):
    """Float32, one row per patch."""

    appearance: np.ndarray
    context: np.ndarray


def root_sift(grey: np.ndarray, step: int, bin_size: int) -> Patches:
    """The square roots of L1-normalised SIFT (Arandjelović and Zisserman, 2012), from values in [0, 1]."""
    descriptors, contrast = dense_sift(grey, step, bin_size)
    rows = descriptors.reshape(-1, LENGTH)
    rows *= 1 / (rows @ np.ones((LENGTH, 1), np.float32) + 1e-9)
    y, x = (frame_centres(side, step, bin_size) / side for side in grey.shape)
    return Patches(np.sqrt(rows, out=rows), _context(x, y, np.log(contrast + _NOISE) / 10))


def color_statistics(image: Image, cell: int, stride: int) -> Patches:
    """Mean and deviation of R, G and B in each of 4×4 cells of `cell` pixels, for a patch every `stride` cells."""
    rows, columns = image.height // cell, image.width // cell
    pixels = np.asarray(image)[: rows * cell, : columns * cell].astype(np.float32)
    means, squares = _cell_means(pixels, cell), _cell_means(pixels * pixels, cell)
    cells = np.concatenate([means, np.sqrt(np.maximum(squares - means**2, 0))], axis=2) / 255
    windows = sliding_window_view(cells, (CELLS, CELLS, 6))[::stride, ::stride]
    y, x = ((np.arange(0, count - CELLS + 1, stride) + CELLS / 2) / count for count in (rows, columns))
    return Patches(windows.reshape(-1, COLOR_LENGTH), _context(x, y))


def _cell_means(values: np.ndarray, cell: int) -> np.ndarray:
    strips = values.reshape(-1, cell, *values.shape[1:]).sum(axis=1)
    return sum((strips[:, i::cell] for i in range(1, cell)), strips[:, ::cell]) / cell**2


def _context(x: np.ndarray, y: np.ndarray, *more: np.ndarray) -> np.ndarray:
    planes = np.broadcast_arrays((x - 0.5) / 2, (y[:, None] - 0.5) / 2, *more)
    return np.stack(planes, axis=2, dtype=np.float32).reshape(-1, len(planes))
