"""The steps of a transformer, in the terms of `code.py`. Matrices are float32 and in row order, unless said otherwise.

Every row of a result is computed by the same instructions, whatever its place and whatever the other rows hold. A tile
that would pass the last row repeats that row instead, so no matrix needs padding.
"""

import functools
import math
from collections.abc import Callable
from typing import get_args

from scenecli.features.engines.transformer import HEAD_WIDTH, QUICK_GELU_GAIN
from scenecli.features.engines.vnni.code import LANES, Code, Memory, Value
from scenecli.features.engines.vnni.layout import PANEL, QUERIES_AT_ONCE, Ending

# With a panel's four vectors, this many rows of sums fill 24 of the 32 registers.
_TILE_ROWS = 6
_KEYS_AT_ONCE = 10
_QUERY_ROWS = 4
_LOG2_E = math.log2(math.e)
# Adding this rounds a float to a whole number, which is then found in its low bits.
_ROUNDER = 1.5 * 2**23

Step = Callable[[Value, Value, Value], Value]


def product(
    code: Code,
    rows: Memory,
    scales: Memory,
    panels: Memory,
    columns: Memory,
    out: Memory,
    count: Value,
    depth: Value,
    width: Value,
    *,
    in_bytes: bool,
    ending: Ending,
) -> None:
    """out = ending(rows · weight + bias), where `panels` and `columns` are those of a `layout.Layer`.

    A row is `depth` words long. With `in_bytes`, `rows` and `scales` are as `round_rows` leaves them.
    """
    for left in code.range(width, PANEL):
        for top in code.range(count, _TILE_ROWS):
            places = _places(top, _TILE_ROWS, count)
            panel, starts = panels + left * depth, [rows + place * depth for place in places]
            step = Value.plus_byte_products if in_bytes else _float_step
            sums = _tile(code, starts, panel, depth, step=step, meanwhile=_fetch_next(panel, depth, top, count))
            finished = []
            for place, totals in zip(places, sums, strict=True):
                target = out + place * width + left
                if in_bytes:
                    values = _unrounded(totals, scales + place * 2, columns + left, width)
                else:
                    values = _plus(totals, columns + left)
                finished.append((target, _plus(values, target) if ending == "add" else values))
            # Only now, since a repeated row would otherwise be added twice.
            for target, values in finished:
                if ending in ("gelu", "quick_gelu"):
                    values = _mixed(code, [_activated(code, value, ending) for value in values])
                _store(target, values)


def _fetch_next(panel: Memory, depth: Value, top: Value, count: Value) -> Callable[[Value], None]:
    """Fetches a little of the next panel from main memory at each step, so that all has come when this one is done."""
    words_per_step = (count + (PANEL * _TILE_ROWS - 1)) / count
    ahead = panel + depth * (top / _TILE_ROWS * words_per_step + PANEL)
    return lambda index: (ahead + index * words_per_step).prefetch()


def _unrounded(totals: list[Value], scale: Memory, columns: Memory, width: Value) -> list[Value]:
    step, lowest = scale.spread(), (scale + 1).spread()
    biases, steps, sums = (_load(columns + width * row) for row in range(3))
    return [
        (total.as_float() * step).times_plus(column_step, lowest.times_plus(column_sum, bias))
        for total, bias, column_step, column_sum in zip(totals, biases, steps, sums, strict=True)
    ]


def round_rows(
    code: Code, rows: Memory, epsilon: Memory, out: Memory, scales: Memory, count: Value, width: Value, *, normal: bool
) -> None:
    """Each row, normalised first if `normal`, as byte·step + lowest. `scales` gets each row's step and lowest."""
    for place in code.range(count):
        row = rows + place * width
        low, high = code.variable(math.inf), code.variable(-math.inf)
        for left in code.range(width, PANEL):
            values = _load(row + left)
            low.value = low.value.at_most(functools.reduce(Value.at_most, values))
            high.value = high.value.at_least(functools.reduce(Value.at_least, values))
        lowest = _across(low.value, Value.at_most)
        step = ((_across(high.value, Value.at_least) - lowest) * (1 / 255)).at_least(1e-30)
        per_step = code.constant(1) / step
        mean, gain = _moments(code, row, width, epsilon) if normal else (code.constant(0), code.constant(1))
        (scales + place * 2).store_first(step * gain)
        (scales + place * 2 + 1).store_first((lowest - mean) * gain)
        for word in code.range(width / 4, PANEL // 4):
            for lane in range(0, PANEL, LANES):
                levels = ((row + word * 4 + lane).load() - lowest).times_plus(per_step, _ROUNDER)
                (out + place * (width / 4) + word + lane // 4).store_low_bytes(levels)


def normalise_rows(code: Code, rows: Memory, epsilon: Memory, out: Memory, count: Value, width: Value) -> None:
    for place in code.range(count):
        mean, gain = _moments(code, rows + place * width, width, epsilon)
        for left in code.range(width, LANES):
            (out + place * width + left).store(((rows + place * width + left).load() - mean) * gain)


def attend(
    code: Code, joined: Memory, scratch: Memory, out: Memory, photos: Value, tokens: Value, asking: Value, width: Value
) -> None:
    """Attention for the first `asking` tokens of each photo. A row of `joined` is a token's query, key and value.

    Scores are held with a row for each key and a lane for each query, so the softmax never works across lanes.
    `scratch` holds QUERIES_AT_ONCE × (HEAD_WIDTH + tokens + 1) words.
    """
    stride = width * 3
    queries, totals = scratch, scratch + HEAD_WIDTH * QUERIES_AT_ONCE
    scores = totals + QUERIES_AT_ONCE
    for photo in code.range(photos):
        for head in code.range(width, HEAD_WIDTH):
            first = joined + photo * tokens * stride + head
            for top in code.range(asking, QUERIES_AT_ONCE):
                _turn_queries(code, first, stride, top, asking, queries)
                _score(code, queries, first + width, stride, tokens, scores)
                _exponentiate(code, scores, tokens, totals)
                left_over = (asking - top).at_most(QUERIES_AT_ONCE)
                for query in code.range(left_over, _QUERY_ROWS):
                    places = _places(query, _QUERY_ROWS, left_over)
                    shares = [scores + place for place in places]
                    sums = _tile(code, shares, first + width * 2, tokens, QUERIES_AT_ONCE, stride)
                    for place, row in zip(places, sums, strict=True):
                        target = out + (photo * asking + top + place) * width + head
                        _store(target, [value * (totals + place).spread() for value in row])


def _turn_queries(code: Code, first: Memory, stride: Value, top: Value, asking: Value, out: Memory) -> None:
    """A head's queries as columns, scaled so that the softmax may use powers of 2."""
    halves = [[lane // 2 + half + lane % 2 * LANES for lane in range(LANES)] for half in (0, LANES // 2)]
    for group in code.range(QUERIES_AT_ONCE, LANES):
        for left in code.range(HEAD_WIDTH, LANES):
            square = [(first + place * stride + left).load() for place in _places(top + group, LANES, asking)]
            # Four perfect shuffles transpose 16 × 16.
            for _ in range(4):
                square = [a.shuffled(b, half) for a, b in zip(square[:8], square[8:], strict=True) for half in halves]
            for row, values in enumerate(square):
                (out + (left + row) * QUERIES_AT_ONCE + group).store(values * (_LOG2_E / HEAD_WIDTH**0.5))


def _score(code: Code, queries: Memory, keys: Memory, stride: Value, tokens: Value, out: Memory) -> None:
    for top in code.range(tokens, _KEYS_AT_ONCE):
        places = _places(top, _KEYS_AT_ONCE, tokens)
        rows = [keys + place * stride for place in places]
        sums = _tile(code, rows, queries, HEAD_WIDTH, 1, QUERIES_AT_ONCE, width=QUERIES_AT_ONCE)
        for place, row in zip(places, sums, strict=True):
            _store(out + place * QUERIES_AT_ONCE, row)


def _exponentiate(code: Code, scores: Memory, tokens: Value, totals: Memory) -> None:
    """Each score becomes 2^(score − its query's highest). `totals` gets 1 / each query's sum of those."""
    lanes = range(0, QUERIES_AT_ONCE, LANES)
    highest, sums = [code.variable(-math.inf) for _ in lanes], [code.variable() for _ in lanes]
    for key in code.range(tokens):
        for lane, high in zip(lanes, highest, strict=True):
            high.value = high.value.at_least((scores + key * QUERIES_AT_ONCE + lane).load())
    for key in code.range(tokens):
        for lane, high, total in zip(lanes, highest, sums, strict=True):
            score = scores + key * QUERIES_AT_ONCE + lane
            power = _power_of_two(code, (score.load() - high.value).at_least(-60))
            score.store(power)
            total.value += power
    for lane, total in zip(lanes, sums, strict=True):
        (totals + lane).store(code.constant(1) / total.value)


def _float_step(total: Value, left: Value, right: Value) -> Value:
    return left.times_plus(right, total)


def _tile(
    code: Code,
    rows: list[Memory],
    right: Memory,
    depth: Value | int,
    row_step: int = 1,
    right_step: Value | int = PANEL,
    width: int = PANEL,
    step: Step = _float_step,
    meanwhile: Callable[[Value], None] = lambda index: None,
) -> list[list[Value]]:
    """For each row, Σᵢ row[i·row_step] · right[i·right_step :][:width], as vectors."""
    sums = [[code.variable() for _ in range(width // LANES)] for _ in rows]
    for index in code.range(depth):
        meanwhile(index)
        vectors = _load(right + index * right_step, width)
        for row, totals in zip(rows, sums, strict=True):
            word = (row + index * row_step).spread()
            for total, vector in zip(totals, vectors, strict=True):
                total.value = step(total.value, word, vector)
    return [[total.value for total in totals] for totals in sums]


def _places(top: Value, rows: int, count: Value) -> list[Value]:
    return [(top + row).at_most(count - 1) for row in range(rows)]


def _across(values: Value, join: Callable[[Value, Value], Value]) -> Value:
    """All the lanes joined, in every lane."""
    for distance in (8, 4, 2, 1):
        values = join(values, _swapped(values, distance))
    return values


def _moments(code: Code, row: Memory, width: Value, epsilon: Memory) -> tuple[Value, Value]:
    """A row's mean, and the gain that gives it unit variance."""
    total, squares = code.variable(), code.variable()
    for left in code.range(width, 2 * LANES):
        first, second = (row + left).load(), (row + left + LANES).load()
        total.value += first + second
        squares.value += first.times_plus(first, second * second)
    mean, square = (_across(each.value, Value.__add__) / width.as_float() for each in (total, squares))
    return mean, code.constant(1) / ((square - mean * mean).at_least(0) + epsilon.spread()).sqrt()


def _power_of_two(code: Code, exponents: Value) -> Value:
    """To within 0.01%, for exponents between ±126."""
    rounded = exponents + (_ROUNDER + 127)
    fraction = exponents - (rounded - (_ROUNDER + 127))
    power = code.constant(0.05517167)
    for coefficient in (0.24261113, 0.69326099, 0.99992807):
        power = power.times_plus(fraction, coefficient)
    return power * rounded.shifted(23)


def _activated(code: Code, values: Value, activation: str) -> Value:
    """Both activations are x / (1 + e^−y). GELU's tanh form is within 0.0005 of its erf form."""
    if activation == "gelu":
        gain = -2 * (2 / math.pi) ** 0.5 * _LOG2_E
        exponents = (values * values).times_plus(0.044715 * gain, gain) * values
    else:
        exponents = values * (-QUICK_GELU_GAIN * _LOG2_E)
    return values / (_power_of_two(code, exponents.at_least(-60).at_most(60)) + 1)


def _mixed(code: Code, values: list[Value]) -> list[Value]:
    """64 activations times Hadamard's matrix. A few are far larger than the rest, and this spreads them out."""
    for distance in (1, 2, 4, 8):
        signs = code.lanes([-1 if lane & distance else 1 for lane in range(LANES)])
        values = [value.times_plus(signs, _swapped(value, distance)) for value in values]
    for _ in range(2):
        a, b, c, d = values
        values = [a + b, c + d, a - b, c - d]
    return values


def _swapped(values: Value, distance: int) -> Value:
    return values.shuffled(values, [lane ^ distance for lane in range(LANES)])


def _load(source: Memory, width: int = PANEL) -> list[Value]:
    return [(source + lane).load() for lane in range(0, width, LANES)]


def _store(target: Memory, values: list[Value]) -> None:
    for place, value in enumerate(values):
        (target + place * LANES).store(value)


def _plus(values: list[Value], source: Memory) -> list[Value]:
    return [value + term for value, term in zip(values, _load(source), strict=True)]


KERNELS: dict[str, Callable[..., None]] = {
    "attend": attend,
    "normalise_rows": normalise_rows,
    "round_rows": functools.partial(round_rows, normal=False),
    "round_normal_rows": functools.partial(round_rows, normal=True),
}
KERNELS |= {
    f"{kind}_product_{ending}": functools.partial(product, in_bytes=kind == "int8", ending=ending)
    for kind in ("int8", "float32")
    for ending in get_args(Ending)
}
