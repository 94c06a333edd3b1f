"""For terminals of 256 colours. Rich rounds each channel alone, which turns dark greys into teal or navy."""

import functools

from PIL import Image
from rich.color import Color
from rich.color_triplet import ColorTriplet

# The first 16 are whatever the user's theme makes them.
_FIRST = 16


def in_256_colours(image: Image.Image) -> Image.Image:
    """Each pixel as the nearest of them."""
    return image.quantize(palette=_palette(), dither=Image.Dither.NONE)


@functools.lru_cache(4096)
def nearest_of_256(colour: ColorTriplet) -> Color:
    return Color.from_ansi(_FIRST + in_256_colours(Image.new("RGB", (1, 1), colour)).tobytes()[0])


@functools.cache
def _palette() -> Image.Image:
    palette = Image.new("P", (1, 1))
    palette.putpalette([level for number in range(_FIRST, 256) for level in Color.from_ansi(number).get_truecolor()])
    return palette
