"""`spm` as its definition reads, with SciPy and scikit-image, in float64."""

from collections.abc import Sequence

import numpy as np
from PIL.Image import Image
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.color import rgb2lab

from scenecli.config.runtime import Runtime
from scenecli.features.base import Arrays
from scenecli.features.handmade.spm import Spm, SpmSettings
from scenecli.features.resize import fit_within
from scenecli.progress import Progress
from scenecli.reference.difference import Difference


def responses(image: Image, scales: Sequence[float]) -> np.ndarray:
    channels = rgb2lab(np.asarray(image) / 255).transpose(2, 0, 1)
    planes = []
    for sigma in scales:
        planes += [ndimage.gaussian_filter(channel, sigma) for channel in channels]
        planes += [ndimage.gaussian_laplace(channel, sigma) for channel in channels]
        planes += [ndimage.gaussian_filter(channel, sigma, order=(0, 1)) for channel in channels]
        planes += [ndimage.gaussian_filter(channel, sigma, order=(1, 0)) for channel in channels]
    return np.array(planes)


def corner_strength(image: Image, k: float, window: int) -> np.ndarray:
    grey = np.asarray(image.convert("L"), float)
    dx, dy = ndimage.sobel(grey, axis=1), ndimage.sobel(grey, axis=0)
    xx, yy, xy = (ndimage.correlate(product, np.ones((window, window))) for product in (dx * dx, dy * dy, dx * dy))
    return xx * yy - xy**2 - k * (xx + yy) ** 2


def word_map(planes: np.ndarray, codebook: Arrays) -> np.ndarray:
    rows = planes.transpose(1, 2, 0) / codebook["spread"]
    return np.array([cdist(row, codebook["vocabulary"]).argmin(axis=1) for row in rows])


def pyramid(words: np.ndarray, word_count: int, levels: int) -> np.ndarray:
    height, width = words.shape
    y, x = np.indices(words.shape)
    parts = []
    for level in range(levels + 1):
        weight = 2.0**-levels if level <= 1 else 2.0 ** (level - levels - 1)
        side = 2**level
        for row, column in np.ndindex(side, side):
            inside = (y * side // height == row) & (x * side // width == column)
            counts = np.bincount(words[inside], minlength=word_count)
            parts.append(counts / counts.sum() * weight / 4**level)
    return np.concatenate(parts)


def check(image: Image) -> list[Difference]:
    """Compare each stage at the default settings, with a vocabulary learned from this RGB image."""
    s = SpmSettings()
    spm = Spm(s, Runtime())
    spm.check_size(*image.size)
    image = fit_within(image, s.max_side)
    rng = np.random.default_rng(0)
    planes = responses(image, s.scales)
    x, y = spm.points(image, rng)
    strength = corner_strength(image, s.harris_k, s.harris_window)
    too_weak = strength[y, x] < np.sort(strength, axis=None)[-len(x)]
    response_error = max(
        np.abs(spm.responses(image) - planes).max(), np.abs(spm.candidates(image, rng) - planes[:, y, x].T).max()
    )

    pixels = planes.reshape(len(planes), -1).T.astype(np.float32)
    codebook = spm.learn(pixels[rng.permutation(len(pixels))[: 20 * s.words]], 0, Progress())
    words = spm.word_map(image, codebook)
    vector = spm.transform(spm.describe([image], codebook), {})[0]
    pyramid_error = np.abs(vector - pyramid(words, s.words, s.levels)).max()
    return [
        Difference("spm filter responses", "largest difference", float(response_error), 1e-3),
        Difference("spm Harris corners", "share of points that differ", float(too_weak.mean()), 0.01),
        Difference(
            "spm word map", "share of words that differ", float(np.mean(words != word_map(planes, codebook))), 0.01
        ),
        Difference("spm pyramid", "largest difference", float(pyramid_error), 1e-6),
    ]
