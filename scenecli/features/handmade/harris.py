"""Harris corners (Harris and Stephens, 1988): det(H) − k·tr(H)², where H sums the outer product of the Sobel gradient
over a square window. Edges are reflected, and no non-maximum suppression is done."""

import numpy as np
from scipy import ndimage


def corner_strength(grey: np.ndarray, k: float, window: int) -> np.ndarray:
    """Float32 (height, width), from uint8 of that shape. scikit-image's window is a Gaussian, not a square."""
    dx, dy = (ndimage.sobel(grey, axis, np.float32) for axis in (1, 0))
    xx, yy, xy = (ndimage.correlate(product, np.ones((window, window))) for product in (dx * dx, dy * dy, dx * dy))
    return xx * yy - xy * xy - k * (xx + yy) * (xx + yy)


def strongest_corners(grey: np.ndarray, count: int, k: float, window: int) -> np.ndarray:
    """The flat indices of the `count` strongest pixels, in raster order. The earlier pixel wins a tie."""
    strength = corner_strength(grey, k, window).ravel()
    weakest = np.partition(strength, -count)[-count]
    stronger = np.flatnonzero(strength > weakest)
    return np.union1d(stronger, np.flatnonzero(strength == weakest)[: count - len(stronger)])
