"""The shape of a SIFT frame, and where `dense_sift` lays its frames."""

import numpy as np

CELLS = 4
ORIENTATIONS = 8
LENGTH = CELLS * CELLS * ORIENTATIONS


def frame_side(bin_size: int) -> int:
    """The least image side that holds one frame."""
    return (CELLS - 1) * bin_size + 1


def frame_centres(pixels: int, step: int, bin_size: int) -> np.ndarray:
    """Where the frames lie along a side of so many pixels; the first pixel is at 0."""
    return np.arange(0, pixels - frame_side(bin_size) + 1, step) + (frame_side(bin_size) - 1) / 2
