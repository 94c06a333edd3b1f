"""Harris corners (Harris and Stephens, 1988): det(H) − k·tr(H)², where H sums the outer product of the Sobel gradient
over a square window. Edges are reflected, and no non-maximum suppression is done."""

import numpy as np

from scenecli.features.compiled import kernel


def corner_strength(grey: np.ndarray, k: float, window: int) -> np.ndarray:
    """Float32 (height, width), from uint8 of that shape."""
    # Reflecting the image flips the sign of one gradient, so the products are reflected instead.
    products = _gradient_products(np.pad(grey, 1, "symmetric"))
    reach = (window // 2, window // 2)
    return _strength(np.pad(products, ((0, 0), reach, reach), "symmetric"), np.float32(k), window)


def strongest_corners(grey: np.ndarray, count: int, k: float, window: int) -> np.ndarray:
    """The flat indices of the `count` strongest pixels, in raster order. The earlier pixel wins a tie."""
    strength = corner_strength(grey, k, window).ravel()
    weakest = np.partition(strength, -count)[-count]
    stronger = np.flatnonzero(strength > weakest)
    return np.union1d(stronger, np.flatnonzero(strength == weakest)[: count - len(stronger)])


@kernel
def _gradient_products(padded: np.ndarray) -> np.ndarray:
    height, width = padded.shape[0] - 2, padded.shape[1] - 2
    products = np.empty((3, height, width), np.float32)
    grey = padded.astype(np.float32)
    for y in range(height):
        above, level, below = grey[y], grey[y + 1], grey[y + 2]
        for x in range(width):
            falling, rising = below[x + 2] - above[x], above[x + 2] - below[x]
            dx = falling + rising + np.float32(2) * (level[x + 2] - level[x])
            dy = falling - rising + np.float32(2) * (below[x + 1] - above[x + 1])
            products[0, y, x], products[1, y, x], products[2, y, x] = dx * dx, dy * dy, dx * dy
    return products


@kernel
def _strength(products: np.ndarray, k: np.float32, window: int) -> np.ndarray:
    height, width = products.shape[1] - window + 1, products.shape[2] - window + 1
    strength = np.empty((height, width), np.float32)
    for y in range(height):
        sums = np.zeros((3, width), np.float32)
        for product in range(3):
            for down in range(window):
                for across in range(window):
                    shifted = products[product, y + down, across:]
                    for x in range(width):
                        sums[product, x] += shifted[x]
        for x in range(width):
            xx, yy, xy = sums[0, x], sums[1, x], sums[2, x]
            strength[y, x] = xx * yy - xy * xy - k * (xx + yy) * (xx + yy)
    return strength
