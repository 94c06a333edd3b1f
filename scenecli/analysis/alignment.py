"""Lay one grey picture over another, and measure how well they agree. Everything works on stacks of pairs.

A picture is squashed to a square that runs from -1/2 to 1/2. A placement, shaped (2, 2), holds a scale and a shift for
each axis, y first: the point u of the second picture lies at scale × u + shift in the first. Placements are refined by
Gauss-Newton steps on the part that both pictures show (Lucas and Kanade, 1981).
"""

from functools import cache
from math import hypot

import numpy as np

from scenecli.features.unit import unit_rows

# Interpolation weights are tabulated at this many places in a pixel.
SUBPIXELS = 16
# No step goes further, and no placement beyond these: what shares less of a picture is no longer slightly cropped.
LONGEST_STEP = 0.08
LARGEST_SCALE = 1.4
LARGEST_SHIFT = 0.2
LARGEST_TURN = 0.08  # radians
# Keeps a picture from sliding along an axis on which it does not change.
DAMPING = 0.1
# In grey levels. Detail much fainter than this is the noise of JPEG, and all that is much stronger counts alike.
FAINT = 3.0
# Added to each picture's pixels of detail, as a share of all pixels, so that a lone mark in a plain sky proves little.
DOUBT = 0.03
# In pixels, in every direction of a half turn.
SLIDE = 4
SLIDES = [
    (down, across)
    for down in range(SLIDE + 1)
    for across in range(-SLIDE, SLIDE + 1)
    if round(hypot(down, across)) == SLIDE
]


def grid(side: int) -> np.ndarray:
    """The centres of the pixels."""
    return (np.arange(side, dtype=np.float32) + 0.5) / side - 0.5


def sampler(places: np.ndarray, side: int) -> np.ndarray:
    """Weights, shaped (*places.shape, side), that read a line of `side` pixels at these places."""
    rows = np.rint((places + 0.5) * (side * SUBPIXELS)).astype(np.intp)
    return _weights(side).take(rows, axis=0, mode="clip")


@cache
def _weights(side: int) -> np.ndarray:
    return _bell(np.linspace(-0.5, 0.5, side * SUBPIXELS + 1), side, width=0.6)


@cache
def _blur(side: int) -> np.ndarray:
    return _bell(grid(side), side, width=2)


def _bell(places: np.ndarray, side: int, width: float) -> np.ndarray:
    distances = (places[:, None] - grid(side)) * side / width
    # The far tail is cut, since numbers that small slow every product down.
    weights = np.exp(-(distances**2) / 2) * (np.abs(distances) < 4)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@cache
def _slope(side: int) -> np.ndarray:
    return np.asarray(np.gradient(np.eye(side, dtype=np.float32), 1 / side, axis=0))


class Overlay:
    """The part that both pictures of each pair show. `first` and `second` are shaped (n, side, side).

    Contrast counts up to about `strong` grey levels. Where that is low, a bright subject that has moved cannot pull
    the pictures away from the background that they share.
    """

    def __init__(self, first: np.ndarray, second: np.ndarray, placements: np.ndarray, strong: float) -> None:
        self.side, self.strong = first.shape[1], strong
        self.scale, self.shift = placements[..., :1], placements[..., 1:]
        low = np.maximum(-0.5, (-0.5 - self.shift) / self.scale)
        high = np.minimum(0.5, (0.5 - self.shift) / self.scale)
        self.centre, self.extent = (low + high) / 2, high - low
        places = self.centre + self.extent * grid(self.side)
        self.first = _sampled(first, self.scale * places + self.shift)
        self.second = _sampled(second, places)

    def step(self) -> tuple[np.ndarray, np.ndarray]:
        """The correlation of each pair, broad shading aside, and a better placement."""
        first, second = self._shapes(self.first), self._shapes(self.second)
        count, places = len(first), grid(self.side)
        down, across = _slopes((first + second) / 2)
        moves = np.stack([down * places[:, None], down, across * places, across], axis=1).reshape(count, 4, -1)
        normal = moves @ moves.mT + DAMPING * np.eye(4, dtype=np.float32)
        found = np.linalg.solve(normal, moves @ (second - first).reshape(count, -1, 1)).reshape(count, 2, 2)
        stretch, slide = np.split(found.clip(-LONGEST_STEP, LONGEST_STEP), 2, axis=2)
        scale = (self.scale * (1 + stretch)).clip(1 / LARGEST_SCALE, LARGEST_SCALE)
        shift = self.shift + self.scale * (slide * self.extent - stretch * self.centre)
        return _dots(first, second), np.concatenate([scale, shift.clip(-LARGEST_SHIFT, LARGEST_SHIFT)], axis=2)

    def shared_detail(self) -> tuple[np.ndarray, np.ndarray]:
        """The correlation of the fine detail, and the highest that it has when one picture is slid a few pixels.

        The first is about the share of detail that is the same in both. Two stretches of one straight road share
        much, but they do so wherever along it they are laid.
        """
        first, second = map(_detail, self._levelled())
        inner = _inner(first, 0, 0)
        slid = [_correlation(inner, _inner(second, down, across)) for down, across in SLIDES]
        return _correlation(first, second), np.max(slid, axis=0)

    def _levelled(self) -> tuple[np.ndarray, np.ndarray]:
        """Both pictures turned to meet halfway. A hand turns a camera so little that the first order will do."""
        first, second = self._shapes(self.first), self._shapes(self.second)
        move = _turning((first + second) / 2)
        angles = _dots(move, second - first) / (_dots(move, move) + DAMPING)
        half = angles.clip(-LARGEST_TURN, LARGEST_TURN)[:, None, None] / 2
        return self.first + half * _turning(self.first), self.second - half * _turning(self.second)

    def _shapes(self, pictures: np.ndarray) -> np.ndarray:
        blur = _blur(self.side)
        shapes = np.tanh((pictures - blur @ pictures @ blur.T) / self.strong)
        return unit_rows(shapes.reshape(len(shapes), -1)).reshape(shapes.shape)


def _sampled(pictures: np.ndarray, places: np.ndarray) -> np.ndarray:
    weights = sampler(places, pictures.shape[1])
    return weights[:, 0] @ pictures.astype(np.float32) @ weights[:, 1].mT


def _slopes(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    slope = _slope(pictures.shape[1])
    return slope @ pictures, pictures @ slope.T


def _turning(pictures: np.ndarray) -> np.ndarray:
    """How fast each pixel changes as the picture turns."""
    (down, across), places = _slopes(pictures), grid(pictures.shape[1])
    return down * places - across * places[:, None]


def _detail(pictures: np.ndarray) -> np.ndarray:
    # Differences along both axes at once are blind to a horizon, a wall or a border, which different photos share.
    down = pictures[:, 2:] - pictures[:, :-2]
    return np.tanh((down[:, :, 2:] - down[:, :, :-2]) / FAINT)


def _inner(pictures: np.ndarray, down: int, across: int) -> np.ndarray:
    end = pictures.shape[1] - SLIDE
    return pictures[:, SLIDE + down : end + down, SLIDE + across : end + across]


def _correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    doubt = DOUBT * first.shape[1] ** 2
    return _dots(first, second) / np.sqrt((_dots(first, first) + doubt) * (_dots(second, second) + doubt))


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nij->n", first, second)
