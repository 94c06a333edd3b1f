"""A picture as the bytes of each protocol.

Sixel: https://vt100.net/docs/vt3xx-gp/chapter14.html. Kitty: https://sw.kovidgoyal.net/kitty/graphics-protocol/.
"""

import base64
import io
import itertools
import re
from dataclasses import dataclass, replace

from PIL import Image
from textual.geometry import Region, Size

from scenecli.tui.graphics.probe import CLEAR_SCREEN, Graphics

# The pixels that a Sixel picture's colours are chosen from. All of them would take longer than the encoding.
PALETTE_SAMPLE = (80, 80)
TMUX_BYTES = 1_000_000
KITTY_CHUNK = 4096
_kitty_numbers = itertools.count(2)


@dataclass(frozen=True, eq=False)
class Picture:
    # The characters that it covers, counted from the corner of the room that it was made for.
    box: Region
    # To be written with the cursor at the box's corner.
    draw: str
    erase: str


def encoded(image: Image.Image, room: Size, cell: Size, graphics: Graphics) -> Picture:
    """As large as fits, in the middle of `room`. It fills whole characters, so that no edge is left half painted."""
    columns = max(1, min(room.width, graphics.largest.width // cell.width))
    lines = max(1, min(room.height, graphics.largest.height // cell.height))
    columns_a_line = image.width / image.height * cell.height / cell.width
    lines = max(1, min(lines, round(columns / columns_a_line)))
    columns = max(1, min(columns, round(lines * columns_a_line)))
    box = Region((room.width - columns) // 2, (room.height - lines) // 2, columns, lines)
    pixels = Size(columns * cell.width, lines * cell.height)
    if graphics.protocol == "kitty":
        return _kitty(image.convert("RGB"), box, pixels)
    sixels = _sixel(image.convert("RGB").resize(pixels, Image.Resampling.LANCZOS), graphics.colours)
    if graphics.through_tmux and len(sixels) > TMUX_BYTES:
        return encoded(image, room, cell, replace(graphics, colours=graphics.colours // 2))
    # Text that is written over a Sixel picture takes its place. But tmux would bring it back at its next redrawing.
    return Picture(box, sixels, erase=CLEAR_SCREEN if graphics.through_tmux else "")


def _sixel(image: Image.Image, colours: int) -> str:
    # The package's public modules question the terminal as they are imported, and swallow the keys typed meanwhile.
    from textual_image._sixel import image_to_sixels

    palette = image.resize(PALETTE_SAMPLE, Image.Resampling.NEAREST).quantize(colours)
    sixels = image_to_sixels(image.quantize(palette=palette, dither=Image.Dither.NONE))
    # Its older releases take a colour's definition to select it as well, which in xterm it does not.
    return re.sub(r"(#\d+);2;\d+;\d+;\d+", r"\g<0>\1", sixels)


def _kitty(image: Image.Image, box: Region, pixels: Size) -> Picture:
    """The terminal stretches it over the box, so a small photo is sent small."""
    sent = image.resize((min(image.width, pixels.width), min(image.height, pixels.height)), Image.Resampling.LANCZOS)
    sent.save(png := io.BytesIO(), "PNG", compress_level=1, icc_profile=None)
    data, number = base64.b64encode(png.getvalue()).decode(), next(_kitty_numbers)
    # Show a PNG at once, over so many columns and rows; leave the cursor where it is; and do not answer.
    keys = f"a=T,f=100,i={number},c={box.width},r={box.height},C=1,q=2,"
    chunks = []
    for start in range(0, len(data), KITTY_CHUNK):
        more = int(start + KITTY_CHUNK < len(data))
        chunks.append(f"\x1b_G{'' if start else keys}m={more};{data[start : start + KITTY_CHUNK]}\x1b\\")
    return Picture(box, "".join(chunks), erase=f"\x1b_Ga=d,d=I,i={number},q=2\x1b\\")
