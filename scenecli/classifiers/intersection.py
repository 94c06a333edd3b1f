"""The histogram-intersection kernel: K(a, b) = Σᵢ min(aᵢ, bᵢ)."""

import numba
import numpy as np

from scenecli.features.compiled import kernel
from scenecli.parallel import parallel_map

_ROWS = 64
# 64 rows of this many values stay in the second-level cache while the other side streams past.
_SPAN = 1024


@numba.njit(inline="always")
def _least(a: np.float32, b: np.float32) -> np.float32:
    return a if a < b else b


@numba.njit(fastmath=True)
def _tile(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, p: np.ndarray, q: np.ndarray) -> tuple:
    """Four rows against two. The eight sums stay in registers, and each value loaded is used several times."""
    ap = bp = cp = dp = aq = bq = cq = dq = np.float32(0)
    for k in range(len(p)):
        ap += _least(a[k], p[k])
        bp += _least(b[k], p[k])
        cp += _least(c[k], p[k])
        dp += _least(d[k], p[k])
        aq += _least(a[k], q[k])
        bq += _least(b[k], q[k])
        cq += _least(c[k], q[k])
        dq += _least(d[k], q[k])
    return (ap, aq), (bp, bq), (cp, cq), (dp, dq)


@kernel
def _add_minima(left: np.ndarray, right: np.ndarray, sums: np.ndarray) -> None:
    """A tile that overhangs the edge repeats the last row, so `sums` needs three spare rows and a spare column."""
    last_left, last_right = len(left) - 1, len(right) - 1
    for start in range(0, left.shape[1], _SPAN):
        stop = start + _SPAN
        for j in range(0, len(right), 2):
            p, q = right[j, start:stop], right[min(j + 1, last_right), start:stop]
            for i in range(0, len(left), 4):
                a, b = left[i, start:stop], left[min(i + 1, last_left), start:stop]
                c, d = left[min(i + 2, last_left), start:stop], left[min(i + 3, last_left), start:stop]
                for row, (with_p, with_q) in enumerate(_tile(a, b, c, d, p, q)):
                    sums[i + row, j] += with_p
                    sums[i + row, j + 1] += with_q


def _read_only(rows: np.ndarray) -> np.ndarray:
    """Numba compiles again for each layout, and for arrays that cannot be written, so all are made alike."""
    view = np.ascontiguousarray(rows, np.float32).view()
    view.flags.writeable = False
    return view


def intersection(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Every row of `left` against every row of `right`, on one core."""
    left, right = _read_only(left), _read_only(right)
    padded = np.zeros((len(left) + 3, len(right) + 1), np.float32)
    for start in range(0, len(left), _ROWS):
        _add_minima(left[start : start + _ROWS], right, padded[start:])
    return padded[: len(left), : len(right)]


def intersection_gram(histograms: np.ndarray) -> np.ndarray:
    """Every pair of rows, each computed once, on all cores."""
    gram = np.empty((len(histograms), len(histograms)), np.float32)
    starts = range(0, len(histograms), _ROWS)
    strips = parallel_map(lambda start: intersection(histograms[start : start + _ROWS], histograms[start:]), starts)
    for start, strip in zip(starts, strips, strict=True):
        gram[start : start + _ROWS, start:] = strip
        gram[start:, start : start + _ROWS] = strip.T
    return gram
