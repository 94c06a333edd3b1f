"""Dense SIFT as VLFeat's `vl_dsift` defines it (Lowe 2004; Vedaldi and Fulkerson 2010).

Gradients are central differences, one-sided at the border. Each pixel splits its gradient's length linearly
between the two nearest of 8 orientations. With b the bin size, a frame is 4×4 cells whose centres lie b apart, and
the first centre of one frame lies `step` from that of the next. Along each axis, cell i sums the votes at
distance u from its centre, |u| < b, with the weight

    (1 − |u|/b) · g(u + (i − 1.5)·b),        g(z) = exp(−z² / (2·(2b)²)),

repeating the border's votes outside the image. The flat window puts the mean of g over the cell in place of g.
The 128 sums, ordered by cell row, cell column and orientation, are L2-normalised, clipped at 0.2 and normalised again.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from scenecli.features.handmade.sift_grid import CELLS, LENGTH, frame_centres


class Frames(NamedTuple):
    # Shape (rows, columns, 128), float32.
    descriptors: np.ndarray
    # Shape (rows, columns): the weighted mean length of the gradient in each frame, which normalising hides.
    contrast: np.ndarray


def dense_sift(grey: np.ndarray, step: int, bin_size: int, fast: bool = True) -> Frames:
    """Describe a (height, width) image with values in [0, 1]. `fast` takes the flat window."""
    from scenecli.features.handmade.kernels import dense_sift as kernels

    rows, columns = (len(frame_centres(side, step, bin_size)) for side in grey.shape)
    descriptors, masses = np.empty((rows, columns, LENGTH), np.float32), np.empty((rows, columns), np.float32)
    weights = _cell_weights(bin_size, fast)
    if rows and columns:
        kernels.describe_frames(np.array(grey, np.float32, order="C"), step, weights, descriptors, masses)
    return Frames(descriptors, masses / weights.sum() ** 2)


@cache
def _cell_weights(bin_size: int, fast: bool) -> np.ndarray:
    """Shape (4, 2b − 1): the weights above, by cell and distance."""
    distances = np.arange(1 - bin_size, bin_size)
    cell_centres = (np.arange(CELLS)[:, None] - (CELLS - 1) / 2) * bin_size
    window = np.exp(-0.5 * ((distances + cell_centres) / (2 * bin_size)) ** 2)
    if fast:
        window = window.mean(axis=1, keepdims=True)
    return ((1 - np.abs(distances) / bin_size) * window).astype(np.float32)
