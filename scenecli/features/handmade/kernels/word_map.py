"""The nearest word of every pixel, exactly, without trying every word.

The cost of word c at responses x is ‖c‖²/2 − x·c, which orders words as distance does. Neighbouring pixels respond
alike: a tile of them lies in a box with middle m and half-sides h. With b the cheapest word at m, word c can win
somewhere in the box only if cost(c, m) − cost(b, m) ≤ Σ h·|c − b|, the filtering rule of Kanungo and others (2002).
Only those words are tried. The responses exist one band of rows at a time, and so stay in the cache.
"""

from typing import NamedTuple

import numpy as np

from scenecli.features.compiled import kernel
from scenecli.features.handmade.kernels.filterbank import FilterBank, filter_rows
from scenecli.features.handmade.kernels.simd import (
    LANES,
    Lanes,
    absolute,
    greatest,
    least,
    load,
    splat,
    store,
    where_less,
)

# A tile is LANES pixels wide and this many high.
_ROWS = 4
_TILE = _ROWS * LANES
# The words weighed at once against a box.
_GROUP = 4 * LANES


class _Words(NamedTuple):
    centres: np.ndarray
    # The centres again, as (groups, responses, _GROUP), and ‖c‖²/2. The last group is filled with words that never win.
    groups: np.ndarray
    offsets: np.ndarray


def word_map(bank: FilterBank, vocabulary: np.ndarray, stride: int = 1) -> np.ndarray:
    """The word (rows, columns) of every `stride`-th pixel."""
    centres = np.ascontiguousarray(vocabulary, np.float32)
    if centres.shape[1] != len(bank.gains):
        raise ValueError(f"The words have {centres.shape[1]} values, and the pixels {len(bank.gains)} responses.")
    spare = -len(centres) % _GROUP
    groups = np.pad(centres, ((0, spare), (0, 0))).reshape(-1, _GROUP, centres.shape[1]).transpose(0, 2, 1).copy()
    offsets = np.pad((centres**2).sum(axis=1) / 2, (0, spare), constant_values=1e30)
    return _word_map(bank, _Words(centres, groups, offsets), stride)


@kernel
def _word_map(bank: FilterBank, words: _Words, stride: int) -> np.ndarray:
    height, width = bank.height, bank.width
    rows, columns = -(-height // stride), -(-width // stride)
    found = np.empty((rows, columns), np.int32)
    dimensions = words.centres.shape[1]
    band = np.empty((dimensions, min(_ROWS, rows), width + -width % LANES), np.float32)
    tile = np.empty((dimensions, _TILE), np.float32)
    candidates = np.empty(len(words.centres) + 1, np.intp)
    nearest = np.empty(_TILE, np.float32)
    for row in range(0, rows, _ROWS):
        # The last band moves up to stay inside the image.
        top = min(row, rows - band.shape[1])
        filter_rows(bank, top * stride, stride, 0, band)
        for left in range(0, columns, LANES):
            _gather(band, left * stride, stride, tile)
            count = _shortlist(tile, words, candidates)
            _cheapest(tile, words, candidates[:count], nearest)
            for y in range(band.shape[1]):
                for x in range(min(LANES, columns - left)):
                    found[top + y, left + x] = nearest[y * LANES + x]
    return found


@kernel
def _gather(band: np.ndarray, left: int, stride: int, tile: np.ndarray) -> None:
    """Copy a tile out of the band, repeating its last row and column where it ends early."""
    dimensions, rows, columns = band.shape
    for d in range(dimensions):
        for y in range(_ROWS):
            row = min(y, rows - 1)
            if stride == 1:
                store(tile, d * _TILE + y * LANES, load(band, (d * rows + row) * columns + left))
            else:
                for x in range(LANES):
                    tile[d, y * LANES + x] = band[d, row, min(left + x * stride, columns - 1)]


@kernel
def _shortlist(tile: np.ndarray, words: _Words, candidates: np.ndarray) -> int:
    """List the words that can win in the tile's box, and return their number."""
    centres, groups, offsets = words
    dimensions = len(tile)
    middle, half = np.empty(dimensions, np.float32), np.empty(dimensions, np.float32)
    for d in range(dimensions):
        low = high = load(tile, d * _TILE)
        for y in range(1, _ROWS):
            row = load(tile, d * _TILE + y * LANES)
            low, high = where_less(row, low, row, low), where_less(high, row, row, high)
        middle[d], half[d] = (greatest(high) + least(low)) / 2, (greatest(high) - least(low)) / 2

    costs = offsets.copy()
    for group in range(len(groups)):
        first = group * _GROUP
        a, b, c, e = _load_group(costs, first)
        for d in range(dimensions):
            p, q, r, s = _load_group(groups, (group * dimensions + d) * _GROUP)
            m = splat(middle[d])
            a, b, c, e = a - p * m, b - q * m, c - r * m, e - s * m
        _store_group(costs, first, a, b, c, e)
    best = costs.argmin()
    lowest = costs[best]

    for group in range(len(groups)):
        first = group * _GROUP
        a, b, c, e = _load_group(costs, first)
        for d in range(dimensions):
            p, q, r, s = _load_group(groups, (group * dimensions + d) * _GROUP)
            h, o = splat(half[d]), splat(centres[best, d])
            a, b = a - absolute(p - o) * h, b - absolute(q - o) * h
            c, e = c - absolute(r - o) * h, e - absolute(s - o) * h
        _store_group(costs, first, a, b, c, e)
    count = 0
    for word in range(len(centres)):
        candidates[count] = word
        count += costs[word] <= lowest
    return count


@kernel
def _cheapest(tile: np.ndarray, words: _Words, candidates: np.ndarray, nearest: np.ndarray) -> None:
    """Each pixel's cheapest candidate, the first on a tie. Two words by two rows fill the registers."""
    centres, _, offsets = words
    for y in range(0, _TILE, 2 * LANES):
        upper_cost = lower_cost = splat(np.inf)
        upper_word = lower_word = splat(0)
        for i in range(0, len(candidates), 2):
            one, two = candidates[i], candidates[min(i + 1, len(candidates) - 1)]
            upper_one = lower_one = splat(offsets[one])
            upper_two = lower_two = splat(offsets[two])
            first, second = centres[one], centres[two]
            for d in range(len(tile)):
                upper, lower = load(tile, d * _TILE + y), load(tile, d * _TILE + y + LANES)
                upper_one, lower_one = upper_one - upper * splat(first[d]), lower_one - lower * splat(first[d])
                upper_two, lower_two = upper_two - upper * splat(second[d]), lower_two - lower * splat(second[d])
            upper_cost, upper_word = _keep_cheaper(upper_cost, upper_word, upper_one, one)
            upper_cost, upper_word = _keep_cheaper(upper_cost, upper_word, upper_two, two)
            lower_cost, lower_word = _keep_cheaper(lower_cost, lower_word, lower_one, one)
            lower_cost, lower_word = _keep_cheaper(lower_cost, lower_word, lower_two, two)
        store(nearest, y, upper_word)
        store(nearest, y + LANES, lower_word)


@kernel
def _keep_cheaper(cost: Lanes, word: Lanes, new_cost: Lanes, new_word: int) -> tuple[Lanes, Lanes]:
    return where_less(new_cost, cost, new_cost, cost), where_less(new_cost, cost, splat(new_word), word)


@kernel
def _load_group(array: np.ndarray, at: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    return load(array, at), load(array, at + LANES), load(array, at + 2 * LANES), load(array, at + 3 * LANES)


@kernel
def _store_group(array: np.ndarray, at: int, a: Lanes, b: Lanes, c: Lanes, e: Lanes) -> None:
    store(array, at, a)
    store(array, at + LANES, b)
    store(array, at + 2 * LANES, c)
    store(array, at + 3 * LANES, e)
