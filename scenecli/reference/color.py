"""`color` as its definition reads: one NumPy histogram per block."""

from collections.abc import Iterator

import numpy as np
from PIL.Image import Image

from scenecli.config.runtime import Runtime
from scenecli.features.handmade.color import ORIENTATIONS, Color, ColorSettings
from scenecli.reference.difference import Difference


def blocks(array: np.ndarray, settings: ColorSettings) -> Iterator[np.ndarray]:
    dw, dh = array.shape[1] // (settings.blocks_x + 1), array.shape[0] // (settings.blocks_y + 1)
    for n, m in np.ndindex(settings.blocks_y, settings.blocks_x):
        yield array[n * dh : n * dh + 2 * dh, m * dw : m * dw + 2 * dw].reshape(-1, array.shape[2])


def colour_counts(rgb: np.ndarray, settings: ColorSettings) -> np.ndarray:
    return np.array(
        [np.histogramdd(block, settings.bins, range=[(0, 256)] * 3)[0].ravel() for block in blocks(rgb, settings)]
    )


def orientation_sums(image: Image, settings: ColorSettings) -> np.ndarray:
    grey = np.pad(np.asarray(image.convert("L"), float), 1, "edge")
    dx, dy = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    degrees = (np.degrees(np.arctan2(dy, dx)) + 90 / ORIENTATIONS) % 180
    gradients = blocks(np.dstack([degrees, np.hypot(dx, dy)]), settings)
    return np.array([np.histogram(block[:, 0], ORIENTATIONS, (0, 180), weights=block[:, 1])[0] for block in gradients])


def check(image: Image) -> list[Difference]:
    """Compare at the default settings, with gradients, on an RGB image."""
    settings = ColorSettings(gradients=True)
    color = Color(settings, Runtime())
    color.check_size(*image.size)
    counts, sums = np.split(color.describe([image], {})[0], [settings.bins**3], axis=1)
    count_error = np.abs(counts - colour_counts(np.asarray(image), settings)).max()
    expected = orientation_sums(image, settings)
    sum_error = np.max(np.abs(sums - expected) / np.maximum(expected, 1))
    return [
        Difference("color counts", "largest difference", float(count_error), 0),
        Difference("color gradients", "largest relative difference", float(sum_error), 1e-5),
    ]
