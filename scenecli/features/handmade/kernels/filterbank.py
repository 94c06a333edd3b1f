"""The filter bank: at each scale a Gaussian, its Laplacian and its x and y derivatives, on L, a and b.

With g the sampled Gaussian cut at 4σ, as in `scipy.ndimage`, the four are g(x)g(y), g″(x)g(y) + g(x)g″(y), g′(x)g(y)
and g(x)g′(y). They share three vertical passes, and as each kernel is even or odd, opposite taps share a product.
Response 12·scale + 3·filter + channel is that filter on that channel. Edges are reflected.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenecli.features.compiled import kernel
from scenecli.features.handmade.kernels.lab import to_lab
from scenecli.features.handmade.kernels.simd import LANES, load, splat, store


class FilterBank(NamedTuple):
    """One image, ready to be filtered anywhere."""

    # Lab (3, rows, columns), reflected by `margin` on every side and further on the right, so that lanes may overrun.
    planes: np.ndarray
    height: int
    width: int
    margin: int
    # (scales, margin + 1, 3): g, g′ and g″ from the centre outwards. The centre is halved, as it pairs with itself.
    taps: np.ndarray
    radii: np.ndarray
    # What each response is multiplied by.
    gains: np.ndarray


def filter_bank(rgb: np.ndarray, scales: Sequence[float], spread: np.ndarray | float = 1.0) -> FilterBank:
    """From uint8 (height, width, 3). Responses will come out divided by `spread`."""
    height, width, _ = rgb.shape
    radii = np.array([_radius(sigma) for sigma in scales])
    margin = int(radii.max())
    taps = np.zeros((len(scales), margin + 1, 3), np.float32)
    for scale, (sigma, radius) in enumerate(zip(scales, radii, strict=True)):
        taps[scale, : radius + 1] = _half_taps(sigma)
    # An odd number of cache lines per row spreads a column of pixels over the whole cache.
    columns = ((width + 2 * margin) // LANES + 3 | 1) * LANES
    right = columns - width - margin
    planes = np.pad(to_lab(rgb), ((0, 0), (margin, margin), (margin, right)), "symmetric")
    return FilterBank(planes, height, width, margin, taps, radii, np.full(12 * len(scales), 1 / spread, np.float32))


def filter_kernels(sigma: float) -> np.ndarray:
    """The four filters (4, side, side), as the weight that each gives to the pixels around the one that it is on."""
    half = _half_taps(sigma)
    whole = np.vstack([half[:0:-1] * (1, -1, 1), 2 * half[:1], half[1:]])
    g, slope, curvature = whole.T
    laplacian = np.outer(g, curvature) + np.outer(curvature, g)
    return np.array([np.outer(g, g), laplacian, np.outer(g, slope), np.outer(slope, g)])


def _radius(sigma: float) -> int:
    return int(4 * sigma + 0.5)


def _half_taps(sigma: float) -> np.ndarray:
    """As `FilterBank.taps` has them for one scale."""
    x = np.arange(_radius(sigma) + 1)
    g = np.exp(-0.5 * (x / sigma) ** 2)
    g[0] /= 2
    g /= 2 * g.sum()
    return np.column_stack([g, g * x / sigma**2, g * (x**2 - sigma**2) / sigma**4])


@kernel
def filter_rows(bank: FilterBank, top: int, stride: int, left: int, out: np.ndarray) -> None:
    """Fill `out` (responses, rows, columns) from pixel (left, top), with rows `stride` apart.

    Its columns are a multiple of LANES, and fewer than LANES of them may lie past the image.
    """
    planes, _, _, margin, taps, radii, gains = bank
    _, rows, columns = out.shape
    _, height, pitch = planes.shape
    span = columns + 2 * margin + LANES
    passes = np.empty(3 * span, np.float32)
    plane = rows * columns
    for channel in range(3):
        for row in range(rows):
            corner = (channel * height + margin + top + row * stride) * pitch + margin + left
            for scale in range(len(radii)):
                radius = radii[scale]
                for x in range(0, columns + 2 * radius, LANES):
                    smooth = slope = curve = splat(0)
                    for k in range(radius + 1):
                        after = load(planes, corner - radius + x + k * pitch)
                        before = load(planes, corner - radius + x - k * pitch)
                        smooth = smooth + (after + before) * splat(taps[scale, k, 0])
                        slope = slope + (after - before) * splat(taps[scale, k, 1])
                        curve = curve + (after + before) * splat(taps[scale, k, 2])
                    store(passes, x, smooth)
                    store(passes, span + x, slope)
                    store(passes, 2 * span + x, curve)
                for x in range(0, columns, LANES):
                    at = radius + x
                    gaussian = laplacian = dx = dy = splat(0)
                    for k in range(radius + 1):
                        g = splat(taps[scale, k, 0])
                        after, before = load(passes, at + k), load(passes, at - k)
                        gaussian = gaussian + (after + before) * g
                        dx = dx + (after - before) * splat(taps[scale, k, 1])
                        dy = dy + (load(passes, span + at + k) + load(passes, span + at - k)) * g
                        curve = load(passes, 2 * span + at + k) + load(passes, 2 * span + at - k)
                        laplacian = laplacian + ((after + before) * splat(taps[scale, k, 2]) + curve * g)
                    first, pixel = 12 * scale + channel, row * columns + x
                    store(out, first * plane + pixel, gaussian * splat(gains[first]))
                    store(out, (first + 3) * plane + pixel, laplacian * splat(gains[first + 3]))
                    store(out, (first + 6) * plane + pixel, dx * splat(gains[first + 6]))
                    store(out, (first + 9) * plane + pixel, dy * splat(gains[first + 9]))


def responses(bank: FilterBank, stride: int = 1) -> np.ndarray:
    """Float32 (responses, rows, columns) at every `stride`-th pixel."""
    out = np.empty((len(bank.gains), -(-bank.height // stride), bank.width + -bank.width % LANES), np.float32)
    filter_rows(bank, 0, stride, 0, out)
    return out[:, :, : bank.width : stride]


@kernel
def responses_at(bank: FilterBank, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Float32 (points, responses) at these pixels only."""
    found = np.empty((len(x), len(bank.gains)), np.float32)
    run = np.empty((len(bank.gains), 1, LANES), np.float32)
    for point in range(len(x)):
        filter_rows(bank, y[point], 1, x[point], run)
        for response in range(len(run)):
            found[point, response] = run[response, 0, 0]
    return found
