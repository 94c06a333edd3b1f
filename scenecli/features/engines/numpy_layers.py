"""The layers of a convolutional network in NumPy. Maps are shaped (photos, height, width, channels)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# The windows of a band of rows are copied out for one matrix product. This many at a time keep the copy small.
_WINDOWS_PER_BAND = 1024


def convolve(maps: np.ndarray, kernels: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """out[y, x, o] = bias[o] + Σᵢⱼc maps[y+i−r, x+j−r, c] · kernels[i, j, c, o], with zeros beyond the edges.

    The kernels' side is odd, 2r+1. As in torch, they are not flipped.
    """
    side, _, _, outputs = kernels.shape
    photos, height, width, _ = maps.shape
    margin = (side // 2, side // 2)
    padded = np.pad(maps, [(0, 0), margin, margin, (0, 0)])
    windows = sliding_window_view(padded, (side, side), axis=(1, 2)).transpose(0, 1, 2, 4, 5, 3)
    matrix = kernels.reshape(-1, outputs)
    out = np.empty((photos, height, width, outputs), maps.dtype)
    rows = max(1, _WINDOWS_PER_BAND // width)
    for photo in range(photos):
        for top in range(0, height, rows):
            band = windows[photo, top : top + rows].reshape(-1, len(matrix))
            np.add(band @ matrix, bias, out=out[photo, top : top + rows].reshape(-1, outputs))
    return out


def relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)


def max_pool(maps: np.ndarray) -> np.ndarray:
    """The largest of each 2×2 block. An odd last row or column is dropped."""
    rows = np.maximum(maps[:, :-1:2], maps[:, 1::2])
    return np.maximum(rows[:, :, :-1:2], rows[:, :, 1::2])


def flatten(maps: np.ndarray) -> np.ndarray:
    """One row per photo, channel after channel, which is the order that torch's linear weights expect."""
    return maps.transpose(0, 3, 1, 2).reshape(len(maps), -1)


def linear(rows: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """rows · weightᵀ + bias."""
    return (weight @ rows.T).T + bias
