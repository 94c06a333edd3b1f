"""The one way from a file to pixels: upright, opaque, 8-bit sRGB.

A `Rendering` is a model's way to see deep and many-band files. Without one, such a file is shown on its own terms,
which suits a thumbnail but no descriptor.
"""

import contextlib
import hashlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageFile

from scenecli.errors import UnreadableImage
from scenecli.files import read_whole
from scenecli.images.colour import srgb
from scenecli.images.frames import TOO_MANY_PIXELS, Frame, Size, encoding_of, first_frame, frame_of_image
from scenecli.images.hdr import tone_mapped
from scenecli.images.rendering import Levels, Rendering

# Part of every descriptor's key: raise it whenever an ordinary photo would give other pixels.
DECODER_VERSION = 1

MAX_FILE_BYTES = 1_000_000_000
THUMBNAIL_SIDE = 96

# Shrinking is by whole factors with a box-like filter. It stops well above the size asked for, so that the
# caller's own resampling decides the quality, and it leaves photos of ordinary size exactly as they are.
_HEADROOM = 1.5
_SHRINK_FLOOR = 384

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Preview(NamedTuple):
    """The upright size of the whole photo, a small JPEG of it, and what its samples span if they need a rendering."""

    width: int
    height: int
    thumbnail: bytes
    levels: Levels | None


def read_file(path: str | Path) -> bytes:
    too_large = f"over the limit of {MAX_FILE_BYTES // 1_000_000:,} MB for one file"
    return read_whole(path, MAX_FILE_BYTES, too_large, UnreadableImage)


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@contextlib.contextmanager
def decoded(data: bytes, least_side: int, rendering: Rendering | None) -> Iterator[Image.Image]:
    """`decode`, with the photo counted against the memory that all threads share. Decode no other inside the block."""
    with contextlib.ExitStack() as held:
        yield _shrunk(data, kept_side(least_side), rendering, held)


def kept_side(least_side: int) -> int:
    """Callers for which this is equal get the same pixels."""
    return max(round(least_side * _HEADROOM), _SHRINK_FLOOR)


def decode(data: bytes, least_side: int, rendering: Rendering | None = None) -> Image.Image:
    """The first frame in mode RGB. A large photo comes shrunk, with at least `least_side` on its shorter side."""
    with decoded(data, least_side, rendering) as image:
        return image


def normalise(image: Image.Image, rendering: Rendering | None = None) -> Image.Image:
    """What `decode` does, at full size, for an image that the caller opened or made. Returns a new image."""
    with _as_unreadable():
        frame = frame_of_image(image, rendering)
        return _as_shown(frame.pixels, frame)


def file_behind(image: Image.Image, rendering: Rendering) -> bytes | None:
    """The file that a caller opened, where Pillow's pixels are not what the rendering makes of that file."""
    if rendering.version == 1 or not isinstance(image, ImageFile.ImageFile):
        return None
    with _as_unreadable():
        if image.format not in ("TIFF", "PNG", "AVIF", "HEIF") or image.tell():
            return None
        data = _bytes_of(image)
        if data and encoding_of(data, rendering.bands) in ("plain", "tiff"):
            return None
        # An image with tiles has not been loaded, so nobody has drawn on it or resized it.
        if data and (image.tile or Image.open(io.BytesIO(data)).tobytes() == image.tobytes()):
            return data
        if image.mode.startswith("RGB") and max(getattr(image, "tag_v2", {}).get(258, (8,))) > 8:
            raise UnreadableImage("unsupported as a Pillow image, which has lost its deep samples; pass its file")
        return None


def preview(data: bytes) -> Preview:
    """Reads the picture to its end, so a file that passes here will decode."""
    with _as_unreadable(), contextlib.ExitStack() as held:
        frame = first_frame(data, None, _thumbnail_size, held)
        small = frame.pixels.resize(_thumbnail_size(frame.size), Image.Resampling.BILINEAR, reducing_gap=2)
        # Equal thumbnails stand for equal pictures, so one that has a range of its own says what that came from.
        comment = content_hash(repr(frame.levels).encode())[:16] if frame.levels else None
        _as_shown(small, frame).save(thumbnail := io.BytesIO(), "JPEG", quality=75, comment=comment)
        width, height = frame.size[::-1] if frame.orientation in (5, 6, 7, 8) else frame.size
        return Preview(width, height, thumbnail.getvalue(), frame.levels)


def _shrunk(data: bytes, keep: int, rendering: Rendering | None, held: contextlib.ExitStack) -> Image.Image:
    with _as_unreadable():
        frame = first_frame(data, rendering, lambda size: (keep, keep), held)
        factor = min(frame.pixels.size) // keep
        return _as_shown(frame.pixels.reduce(factor) if factor > 1 else frame.pixels, frame)


def _bytes_of(image: ImageFile.ImageFile) -> bytes | None:
    if image.fp is not None:
        # Pillow seeks before it reads.
        image.fp.seek(0)
        return image.fp.read()
    return read_file(os.fsdecode(image.filename)) if os.path.isfile(image.filename) else None


@contextlib.contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except UnreadableImage:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(TOO_MANY_PIXELS) from error
    except MemoryError as error:
        raise UnreadableImage("too large for the memory that is free") from error
    except Exception as error:
        # Given damaged data, the codecs raise nearly every built-in exception.
        cause = " ".join(str(error).split())
        valid = isinstance(error, NotImplementedError) or cause.lower().startswith("unsupported")
        raise UnreadableImage(f"{'unsupported' if valid else 'truncated or damaged'} ({cause})") from error


def _as_shown(pixels: Image.Image, frame: Frame) -> Image.Image:
    """`pixels` with the colours and the orientation of `frame` applied."""
    shown = srgb(tone_mapped(pixels, frame.signal), None) if frame.signal else srgb(pixels, frame.profile)
    turn = _UPRIGHT.get(frame.orientation)
    return shown if turn is None else shown.transpose(turn)


def _thumbnail_size(size: Size) -> Size:
    width, height = size
    scale = min(1, THUMBNAIL_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))
