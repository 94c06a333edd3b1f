"""The loops of `dense_sift`.

A row of votes is stored by phase: the pixels x, x + b, x + 2b… lie side by side, 8 orientations each. So the four
cells of a frame's row read 32 neighbouring values at every distance: two vectors.
"""

from typing import Any

import numpy as np

from scenecli.features.compiled import kernel
from scenecli.features.handmade.kernels.simd import LANES, load, splat, store, where_less
from scenecli.features.handmade.sift_grid import CELLS, LENGTH, ORIENTATIONS

F = np.float32
U = np.uint64
RUN = CELLS * ORIENTATIONS
EPSILON = np.finfo(F).eps
# atan(t)/t on [0, 1] as a polynomial in t², in units of 45°; good to 2e-5 of a unit.
ARCTANGENT = tuple(F(c * 4 / np.pi) for c in (0.9998660, -0.3302995, 0.1801410, -0.0851330, 0.0208351))


@kernel
def _row_gradients(grey: np.ndarray, y: int, dx: np.ndarray, dy: np.ndarray) -> None:
    height, width = grey.shape
    up, down = max(y - 1, 0), min(y + 1, height - 1)
    above, row, below, scale = grey[up], grey[y], grey[down], F(1 / (down - up))
    for x in range(width):
        dy[x] = (below[x] - above[x]) * scale
    for x in range(width - 2):
        dx[x + 1] = (row[x + 2] - row[x]) * F(0.5)
    dx[0], dx[-1] = row[1] - row[0], row[-1] - row[-2]


@kernel
def _split_votes(dx: np.ndarray, dy: np.ndarray, bins: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    """The orientation just below each gradient's angle, its vote, and the vote of the next one."""
    c0, c1, c2, c3, c4 = ARCTANGENT
    for x in range(len(dx)):
        across, down = abs(dx[x]), abs(dy[x])
        t = min(across, down) / max(across, down, F(1e-20))
        s = t * t
        angle = t * (c0 + s * (c1 + s * (c2 + s * (c3 + s * c4))))
        angle = F(2) - angle if down > across else angle
        angle = F(4) - angle if dx[x] < 0 else angle
        angle = F(8) - angle if dy[x] < 0 else angle
        length = np.sqrt(across * across + down * down)
        below = np.floor(angle)
        bins[x] = np.int32(below)
        upper[x] = length * (angle - below)
        lower[x] = length - length * (angle - below)


@kernel
def _total(lanes: Any, scratch: np.ndarray) -> np.float32:
    store(scratch, 0, lanes)
    a = b = c = d = F(0)
    for i in range(0, LANES, 4):
        a, b, c, d = a + scratch[i], b + scratch[i + 1], c + scratch[i + 2], d + scratch[i + 3]
    return (a + b) + (c + d)


@kernel
def _normalise(descriptors: np.ndarray, masses: np.ndarray) -> None:
    """In place, keeping in `masses` the sum of each descriptor as it was."""
    scratch, limit = np.empty(LANES, F), splat(0.2)
    for n in range(len(descriptors)):
        mass = squares = splat(0)
        for i in range(n * LENGTH, (n + 1) * LENGTH, LANES):
            values = load(descriptors, i)
            mass, squares = mass + values, squares + values * values
        masses[n] = _total(mass, scratch)
        scale, squares = splat(F(1) / (np.sqrt(_total(squares, scratch)) + EPSILON)), splat(0)
        for i in range(n * LENGTH, (n + 1) * LENGTH, LANES):
            values = load(descriptors, i) * scale
            values = where_less(values, limit, values, limit)
            store(descriptors, i, values)
            squares = squares + values * values
        scale = splat(F(1) / (np.sqrt(_total(squares, scratch)) + EPSILON))
        for i in range(n * LENGTH, (n + 1) * LENGTH, LANES):
            store(descriptors, i, load(descriptors, i) * scale)


@kernel
def describe_frames(
    grey: np.ndarray, step: int, weights: np.ndarray, descriptors: np.ndarray, masses: np.ndarray
) -> None:
    height, width = grey.shape
    rows, columns = masses.shape
    taps = weights.shape[1]
    bin_size = (taps + 1) // 2
    padded = width + taps - 1
    per_phase = (padded + bin_size - 1) // bin_size
    # Unsigned indices spare the test for negative ones, which would keep the loops scalar.
    source = np.array([U(min(max(x - bin_size + 1, 0), width - 1)) for x in range(padded)])
    place = np.array([U((x % bin_size * per_phase + x // bin_size) * ORIENTATIONS) for x in range(padded)])
    across = np.empty((taps, RUN), F)
    for i in range(across.shape[1]):
        for tap in range(taps):
            across[tap, i] = weights[i // ORIENTATIONS, tap]
    # Only the rows under one row of frames are kept, so that they stay in the cache.
    kept = (CELLS - 1) * bin_size + taps
    line_length = (bin_size * per_phase * ORIENTATIONS + RUN - 1) // RUN * RUN
    votes = np.empty((kept, line_length), F)
    lines = np.empty(taps, np.intp)
    strips = np.empty((CELLS, votes.shape[1]), F)
    dx, dy, lower, upper = np.empty(width, F), np.empty(width, F), np.empty(width, F), np.empty(width, F)
    bins = np.empty(width, np.int32)

    ready = 0
    for row in range(rows):
        top = row * step
        for y in range(max(ready, top), top + kept):
            _row_gradients(grey, min(max(y - bin_size + 1, 0), height - 1), dx, dy)
            _split_votes(dx, dy, bins, lower, upper)
            line = votes[y % kept]
            line[:] = 0
            for x in range(padded):
                pixel = source[x]
                line[place[x] + U(bins[pixel] & 7)] = lower[pixel]
                line[place[x] + U((bins[pixel] + 1) & 7)] = upper[pixel]
        ready = top + kept

        for cell in range(CELLS):
            for tap in range(taps):
                lines[tap] = (top + cell * bin_size + tap) % kept * line_length
            for i in range(0, line_length, 2 * LANES):
                first = second = splat(0)
                for tap in range(taps):
                    weight = splat(weights[cell, tap])
                    first = first + weight * load(votes, lines[tap] + i)
                    second = second + weight * load(votes, lines[tap] + i + LANES)
                store(strips, cell * line_length + i, first)
                store(strips, cell * line_length + i + LANES, second)

        for column in range(columns):
            descriptor = descriptors[row, column]
            for cell in range(CELLS):
                first = second = splat(0)
                for tap in range(taps):
                    start = cell * line_length + np.intp(place[U(column * step + tap)])
                    first = first + load(across, tap * RUN) * load(strips, start)
                    second = second + load(across, tap * RUN + LANES) * load(strips, start + LANES)
                store(descriptor, cell * RUN, first)
                store(descriptor, cell * RUN + LANES, second)
        _normalise(descriptors[row], masses[row])
