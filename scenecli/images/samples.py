"""Samples that are not yet a picture, being deeper than 8 bits or in other bands than red, green and blue."""

import logging
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from scenecli.errors import UnreadableImage
from scenecli.images.rendering import Bands, Levels, Numbers, Range, Rendering, shown_bands, viewing_range
from scenecli.parallel import blocks

MEASURED_PIXELS = 128 * 128
# The share of a band's samples, at each end, that may be hot or dead pixels.
STRAY_SAMPLES = 0.001
# What files commonly hold where there is no data, without declaring it. These have no say in a range.
FILL_VALUES = (0, -9999, -32768, 65535)
LARGEST_VALUE = 1e30
STRIP_VALUES = 1 << 18

# It would print each of libpng's warnings.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Samples:
    # (height, width, bands)
    values: np.ndarray
    bits: int
    no_data: float | None = None
    # 8 bits, (height, width)
    alpha: np.ndarray | None = None
    white_is_zero: bool = False

    @classmethod
    def of_png(cls, data: bytes) -> "Samples":
        """Of 16 bits. Pillow would keep only the upper eight of a colour PNG's."""
        import imagecodecs

        values = np.atleast_3d(imagecodecs.png_decode(data))
        if values.shape[2] in (1, 3):
            return cls(values, 16)
        return cls(values[..., :-1], 16, alpha=(values[..., -1] >> 8).astype(np.uint8))

    @classmethod
    def of_grey(cls, image: Image.Image) -> "Samples":
        """Of an image in one of Pillow's deep modes."""
        values, clear = np.asarray(image), image.info.get("transparency")
        alpha = None if clear is None else 255 * (values != clear).astype(np.uint8)
        return cls(values[..., None], 8 * values.itemsize, alpha=alpha)

    @property
    def numbers(self) -> Numbers | None:
        if self.values.dtype.kind == "f":
            return "floats"
        return None if self.values.dtype == np.uint8 else "integers"

    def levels(self) -> Levels:
        grid = self._grid()
        return Levels(self.numbers, [_span(self._telling(grid[..., band])) for band in range(grid.shape[2])])

    def picture(self, rendering: Rendering | None) -> Image.Image:
        """In mode L, LA, RGB or RGBA. With no `rendering`, it shows its first bands over a range of its own."""
        count = self.values.shape[2]
        bands = _checked_bands(count, rendering.bands) if rendering else [0, 1, 2] if count > 2 else [0]
        black, white = self._range(bands, rendering)
        height, width = self.values.shape[:2]
        picture = Image.new("RGB" if len(bands) == 3 else "L", (width, height))
        for rows in blocks(height, width * len(bands), STRIP_VALUES):
            # 256 equal bins, so that an 8-bit picture that was widened to 12 or 16 bits comes back exactly.
            with np.errstate(over="ignore"):
                levels = (self._brightness(self.values[rows][..., bands]) - black) * (256 / (white - black))
            strip = np.fmax(levels, 0).clip(max=255).astype(np.uint8)
            picture.paste(Image.fromarray(strip if len(bands) == 3 else strip[..., 0]), (0, rows.start))
        if self.alpha is not None:
            picture.putalpha(Image.fromarray(self.alpha))
        return picture

    def _range(self, bands: list[int], rendering: Rendering | None) -> Range:
        if self.numbers is None:
            return Range(0, 2**self.bits - 1)
        telling = self._telling(self._grid()[..., bands])
        span = _span(telling)
        if rendering is None:
            return viewing_range(span)
        learned, declared = rendering.range_of(self.numbers), Range(0, self._declared_white())
        if span is None or (_reaches(learned, telling) if learned else _fills(declared, span)):
            return learned or declared
        known = f"far outside the model's {learned.black:g} to {learned.white:g}" if learned else "in no known range"
        raise UnreadableImage(
            f"unsupported samples, from {span.black:g} to {span.white:g}, {known}; "
            "train on photos of its kind, or save it with 8 bits"
        )

    def _declared_white(self) -> float:
        return 1 if self.numbers == "floats" else 2 ** min(self.bits, 16)

    def _grid(self) -> np.ndarray:
        step = max(1, round(math.sqrt(self.values.shape[0] * self.values.shape[1] / MEASURED_PIXELS)))
        return self.values[::step, ::step]

    def _brightness(self, values: np.ndarray) -> np.ndarray:
        """As floats, with NaN where there is no data."""
        levels = values.astype(np.promote_types(values.dtype, np.float32))
        if self.no_data is not None:
            with np.errstate(over="ignore"):
                levels[levels == self.no_data] = np.nan
        if self.white_is_zero:
            return (1 if self.numbers == "floats" else 2**self.bits - 1) - levels
        return levels

    def _telling(self, values: np.ndarray) -> np.ndarray:
        """The brightnesses that say something about the range, in one row."""
        levels = self._brightness(values)
        return levels[(np.abs(levels) < LARGEST_VALUE) & ~np.isin(levels, FILL_VALUES)]


def _span(levels: np.ndarray) -> Range | None:
    stray, ordered = int(STRAY_SAMPLES * len(levels)), np.sort(levels)
    return Range(float(ordered[stray]), float(ordered[-1 - stray])) if len(levels) else None


def _reaches(learned: Range, levels: np.ndarray) -> bool:
    """Whether most samples lie in a range, or no further from it than clouds and glare do."""
    margin = 3 * (learned.white - learned.black)
    return learned.black - margin <= np.median(levels) <= learned.white + margin


def _fills(declared: Range, span: Range) -> bool:
    """Whether a photo uses the range of its type, as an editor's 16-bit export does and a 12-bit sensor does not."""
    return span.black >= -0.1 * declared.white and 0.25 * declared.white < span.white <= 1.5 * declared.white


def _checked_bands(count: int, bands: Bands | None) -> list[int]:
    if shown := shown_bands(count, bands):
        return shown
    if bands:
        raise UnreadableImage(f"unsupported: it has {count} bands, and --bands names band {max(bands)}")
    raise UnreadableImage(f"unsupported without --bands: it has {count} bands, so three must be picked on adding it")
