"""Propose the few pictures that each one may be a relative of, without comparing every pair.

An outline is the lowest frequencies of a window of a picture, as a unit vector. The index holds the outline of each
picture's middle, and of its mirror image. A picture asks with the outlines of all the windows where the middle of a
shifted, cropped or uncropped relative would lie. The index is cut into cells, and each window looks in one of them.
"""

from functools import cache
from itertools import product
from math import isqrt

import numpy as np

from scenecli.analysis.alignment import grid, sampler
from scenecli.features.unit import unit_rows
from scenecli.parallel import blocks, parallel_map

# Of a fingerprint: the whole picture, squashed to a grey square.
SIDE = 16
MIDDLE = 0.8
FREQUENCIES = 7
# Each outline is filed in this many cells, since a relative's falls near it and not on it.
FILINGS = 4
# No cell holds more than this many times the mean.
FULLEST = 16
CANDIDATES = 4
LEAST_COSINE = 0.65

# The scale of each kind of relative, and how far off centre it is looked for.
_KINDS = {1.0: 0.045, 0.85: 0.05, 1 / 0.85: 0.06}
PLACEMENTS = np.array(
    [[[scale, y], [scale, x]] for scale, far in _KINDS.items() for y, x in product((0, -far, far), repeat=2)],
    np.float32,
)

PAIR = np.dtype([("first", np.intp), ("second", np.intp), ("mirrored", bool), ("window", np.intp), ("cosine", "f4")])


class Index:
    """Of fingerprints shaped (n, SIDE, SIDE). The more of them will ask, the more cells it pays to make."""

    def __init__(self, fingerprints: np.ndarray, askers: int) -> None:
        self.fingerprints = fingerprints
        parts = (fingerprints[block] for block in blocks(len(fingerprints), SIDE * SIDE))
        # Entry 2n is picture n, and 2n + 1 is its mirror image.
        self.entries = np.concatenate([_outlines(_with_mirrors(part), windows=1) for part in parts])
        # Centres drawn from the entries are dense where those are, so a long video is spread over many cells.
        count = min(len(self.entries), 1 + isqrt(FILINGS * askers))
        self.centres = self.entries[np.random.default_rng(0).choice(len(self.entries), count, replace=False)]
        filed = np.concatenate(list(parallel_map(self._nearest_cells, blocks(len(self.entries), count, 1 << 19))))
        # Only outlines that are all but equal overfill a cell, and then some of them can stand for the rest.
        most = FULLEST * filed.size // count
        cells = _rows_by_value(filed.ravel(), count)
        self.cells = [rows[:: 1 + len(rows) // most] // filed.shape[1] for rows in cells]

    def _nearest_cells(self, block: slice) -> np.ndarray:
        cosines, nearest = self.entries[block] @ self.centres.T, []
        for _ in range(min(FILINGS, len(self.centres))):
            nearest.append(cosines.argmax(axis=1))
            cosines[np.arange(len(cosines)), nearest[-1]] = -np.inf
        return np.stack(nearest, axis=1)

    def candidates(self, askers: np.ndarray, families: np.ndarray) -> np.ndarray:
        """PAIRs of each of these rows with the few pictures of other families that are most like it."""
        outlines = _outlines(self.fingerprints[askers], windows=len(PLACEMENTS))
        pairs = np.zeros(len(outlines), PAIR)
        pairs["first"] = askers.repeat(len(PLACEMENTS))
        pairs["window"] = np.tile(np.arange(len(PLACEMENTS)), len(askers))
        own = families[pairs["first"]]
        parts = blocks(len(outlines), len(self.centres), 1 << 19)
        homes = np.concatenate([(outlines[part] @ self.centres.T).argmax(axis=1) for part in parts])
        best, cosine = np.zeros(len(pairs), np.intp), np.zeros(len(pairs), np.float32)
        for cell, asking in zip(self.cells, _rows_by_value(homes, len(self.cells)), strict=True):
            if not len(cell) or not len(asking):
                continue
            entries, theirs = self.entries.take(cell, axis=0), families[cell // 2]
            for block in blocks(len(asking), len(cell), 1 << 19):
                rows = asking[block]
                cosines = outlines[rows] @ entries.T
                np.putmask(cosines, own[rows, None] == theirs, -1)
                nearest = cosines.argmax(axis=1)
                best[rows], cosine[rows] = cell[nearest], cosines[np.arange(len(rows)), nearest]
        pairs["second"], pairs["mirrored"], pairs["cosine"] = best // 2, best % 2, cosine
        pairs = pairs[cosine > LEAST_COSINE]
        pairs = best_of_each(pairs, pairs["first"] * len(families) + pairs["second"], 1)
        return best_of_each(pairs, pairs["first"], CANDIDATES)


def best_of_each(pairs: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """Of the pairs that share a key, the `count` with the highest cosines."""
    order = np.lexsort((-pairs["cosine"], keys))
    ranks = np.arange(len(order)) - np.searchsorted(keys[order], keys[order])
    return pairs[order[ranks < count]]


def _rows_by_value(values: np.ndarray, count: int) -> list[np.ndarray]:
    order = np.argsort(values.astype(np.uint16), kind="stable")
    return np.split(order, np.bincount(values, minlength=count).cumsum()[:-1])


def _with_mirrors(pictures: np.ndarray) -> np.ndarray:
    return np.stack([pictures, pictures[:, :, ::-1]], axis=1).reshape(-1, SIDE, SIDE)


def _outlines(fingerprints: np.ndarray, windows: int) -> np.ndarray:
    """For each fingerprint, a row for each of the first few placements."""
    levels = fingerprints.reshape(len(fingerprints), -1).astype(np.float32)
    levels -= levels.mean(axis=1, keepdims=True)
    projections = _projections()[:windows]
    return unit_rows((levels @ projections.reshape(-1, SIDE * SIDE).T).reshape(-1, projections.shape[1]))


@cache
def _projections() -> np.ndarray:
    """Shaped (placements, outline, pixels)."""
    frequencies = np.arange(FREQUENCIES)
    cosines = np.cos(np.pi * np.outer(frequencies, grid(SIDE) + 0.5))
    # What does not change along an axis, such as a horizon, is common to many photos.
    cosines[0] *= 0.4
    lines = cosines @ sampler(PLACEMENTS[..., :1] * MIDDLE * grid(SIDE) + PLACEMENTS[..., 1:], SIDE)
    radii = np.hypot(frequencies[:, None], frequencies).reshape(-1, 1)
    kept = ((radii > 0) & (radii <= FREQUENCIES)).ravel()
    # Photos are strongest in their lowest frequencies, which say the least about which photo it is.
    return np.stack([(np.kron(down, across) * radii**1.2)[kept] for down, across in lines]).astype(np.float32)
