"""How a model turns a sensor's samples into colours: which bands, and which values are black and white."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

# Whole numbers and floating point are on unrelated scales, so each has a range of its own.
Numbers = Literal["integers", "floats"]
Bands = tuple[int, int, int]

# The share of photos, at each end, that may be too odd to have a say in the range.
ODD_PHOTOS = 0.01


class Range(NamedTuple):
    black: float
    white: float


@dataclass(frozen=True)
class Levels:
    """What one photo's samples span."""

    # None for 8-bit samples, which need no range.
    numbers: Numbers | None
    # Each band's darkest and brightest values, less a few stray ones. None for a band that holds no data.
    spans: Sequence[Sequence[float] | None]

    def span(self, bands: Bands | None) -> Range | None:
        """Of the bands that are shown. None if it lacks them, or they hold no data."""
        shown = shown_bands(len(self.spans), bands)
        spans = [span for band in shown or () if (span := self.spans[band])]
        return Range(min(span[0] for span in spans), max(span[1] for span in spans)) if spans else None


@dataclass(frozen=True)
class Rendering:
    """It is stored with a model, and changes nothing in an ordinary 8-bit photo."""

    bands: Bands | None = None
    integers: Range | None = None
    floats: Range | None = None
    # 1 is for models that were stored without a rendering: they see a deep or HDR file as Pillow gives it.
    version: int = 2

    @classmethod
    def learned(cls, training: Iterable[Levels], bands: Bands | None) -> "Rendering":
        spans: dict[Numbers | None, list[Range]] = {"integers": [], "floats": [], None: []}
        for levels in training:
            if span := levels.span(bands):
                spans[levels.numbers].append(span)
        return cls(bands, common_range(spans["integers"]), common_range(spans["floats"]))

    @classmethod
    def restore(cls, stored: Mapping[str, Any] | None) -> "Rendering":
        if stored is None:
            return cls(version=1)
        integers, floats = (stored[name] and Range(*stored[name]) for name in ("integers", "floats"))
        return cls(stored["bands"] and tuple(stored["bands"]), integers, floats, stored["version"])

    def saved(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}

    def range_of(self, numbers: Numbers) -> Range | None:
        return self.integers if numbers == "integers" else self.floats


def shown_bands(count: int, bands: Bands | None) -> list[int] | None:
    """The indices to show of `count` bands, or None if `bands` does not settle that. One band is always grey."""
    if count == 1 or (count == 3 and bands is None):
        return list(range(count))
    return [band - 1 for band in bands] if bands and max(bands) <= count else None


def common_range(spans: Sequence[Range]) -> Range | None:
    """The range that holds nearly all of the photos.

    Its ends are round, so that a few more photos seldom move it, which would renew their cache. Data that starts
    near zero gets 0 to a power of two. Other data gets multiples of a power of two near a quarter of its span.
    """
    if not spans:
        return None
    odd = int(ODD_PHOTOS * len(spans))
    low, high = sorted(span.black for span in spans)[odd], sorted(span.white for span in spans)[-1 - odd]
    if 0 <= low < high / 3:
        return Range(0, power_of_two(high))
    step = power_of_two(high - low or abs(high) or 1) / 4
    # Clipping a sliver is better than a whole step that stands nearly empty.
    black, white = math.floor(low / step + 1 / 8), math.ceil(high / step - 1 / 8)
    return Range(black * step, max(white, black + 1) * step)


def viewing_range(span: Range | None) -> Range:
    """For a look at one photo, where there is no model. Zero stays black if that leaves some contrast."""
    if span and 0 <= span.black < 0.8 * span.white:
        return Range(0, power_of_two(span.white))
    return common_range([span] if span else []) or Range(0, 1)


def power_of_two(value: float) -> float:
    """The least that `value` does not pass by more than 3%."""
    return 2.0 ** math.ceil(math.log2(value / 1.03))
