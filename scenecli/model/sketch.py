"""One space in which photos are compared, whatever the method: short unit vectors, whose product is a cosine.

A vector v is square-rooted if it is a plain histogram, shortened, centred and scaled to length 1. Shortening is a
count sketch: u[j] = Σ s[i]·v[i] over i ≡ j (mod WIDTH), with fixed random signs s. It keeps each cosine to within
about 1/√WIDTH, and has no matrix to store.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scenecli.features.unit import unit_rows

WIDTH = 1024
# Models keep these vectors, and must hold no photos. So pixels are always shortened, by at least this factor.
PIXELS_MIXED = 16
# Two photos this alike are taken for copies of one another.
COPY = 0.97


@dataclass(frozen=True)
class Sketch:
    root: bool = False
    centre: np.ndarray | None = None

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        short = self.shortened(vectors)
        return unit_rows(short if self.centre is None else short - self.centre)

    def shortened(self, vectors: np.ndarray) -> np.ndarray:
        flat = vectors.reshape(len(vectors), -1)
        length = flat.shape[1]
        width = short_length(length, pixels=vectors.ndim > 2)
        short = np.zeros_like(flat, np.float32, shape=(len(flat), width), order="C")
        for start in range(0, length, width):
            piece = flat[:, start : start + width]
            piece = np.sqrt(piece) if self.root else piece
            short[:, : piece.shape[1]] += piece * _signs(length)[start : start + width] if length > width else piece
        return short


def short_length(length: int, pixels: bool) -> int:
    return min(WIDTH, max(1, length // PIXELS_MIXED) if pixels else length)


@lru_cache(maxsize=4)
def _signs(length: int) -> np.ndarray:
    # NumPy promises never to change RandomState's stream, and saved models depend on these.
    return np.where(np.random.RandomState(0).random_sample(length) < 0.5, np.float32(-1), np.float32(1))


def even_sample(labels: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` sorted row numbers. Classes take turns, so a small one is kept whole."""
    order = np.random.default_rng(0).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    place_in_class = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(place_in_class, kind="stable")[:most]])
