"""Find pictures that are one photo, resized or recompressed. It looks at pixels, so it needs no model.

Each picture is squashed to SIDE × SIDE. Its outline, the lowest frequencies of its grey levels, finds a few
candidates among all the others. A candidate is a copy if the two agree in their fine detail, the differences between
nearby pixels, and in their colour: two shots of one horizon share an outline, but no detail.
"""

from collections.abc import Callable, Iterator

import numpy as np

from scenecli.features.unit import unit_rows
from scenecli.parallel import blocks

SIDE = 32
FREQUENCIES = 6
CANDIDATES = 4
# Correlations. In detail, different photos with one outline stay under 0.4, and most copies pass 0.9.
SAME_OUTLINE = 0.97
SAME_DETAIL = 0.7
# Mean differences in levels, out of 255. The second is for pictures too smooth to have any detail.
SAME_COLOUR = 12
SAME_PIXELS = 1

_COSINES = np.cos(np.pi * np.outer(np.arange(FREQUENCIES), np.arange(SIDE) + 0.5) / SIDE).astype(np.float32)


def outlines(squares: np.ndarray) -> np.ndarray:
    """Unit vectors, from uint8 pictures shaped (n, SIDE, SIDE, 3). A flat picture has none, and gets zeros."""
    grey = _grey(squares)
    spectra = _COSINES @ (grey - grey.mean(axis=(1, 2), keepdims=True)) @ _COSINES.T
    return unit_rows(spectra.reshape(len(squares), -1)[:, 1:])


def candidate_pairs(points: np.ndarray, advance: Callable[[int], None]) -> Iterator[tuple[int, int]]:
    """Each row with the few earlier rows whose outline is most like its own. Copies so form chains, and a thousand
    frames of one view cost no more than a thousand different photos."""
    for block in blocks(len(points), len(points)):
        cosines = points[block] @ points[: block.stop].T
        cosines[:, block] = np.tril(cosines[:, block], -1)
        for row in np.flatnonzero(cosines.max(axis=1) > SAME_OUTLINE):
            close = np.flatnonzero(cosines[row] > SAME_OUTLINE)
            for other in close[np.argsort(-cosines[row, close], kind="stable")[:CANDIDATES]]:
                yield block.start + int(row), int(other)
        advance(block.stop - block.start)


def same_picture(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For two stacks of squares, pair by pair."""
    difference = np.abs(first.astype(np.int16) - second).mean(axis=(1, 2, 3))
    same_detail = np.einsum("ij,ij->i", _detail(first), _detail(second)) > SAME_DETAIL
    return difference < np.where(same_detail, SAME_COLOUR, SAME_PIXELS)


def _detail(squares: np.ndarray) -> np.ndarray:
    grey = _grey(squares)
    # Differences along both axes at once are blind to a horizon or a wall, which different photos share.
    down = grey[:, 2:] - grey[:, :-2]
    return unit_rows((down[:, :, 2:] - down[:, :, :-2]).reshape(len(squares), -1))


def _grey(squares: np.ndarray) -> np.ndarray:
    return squares @ np.array([0.299, 0.587, 0.114], np.float32)
