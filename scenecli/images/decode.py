"""The one way from a file to pixels: upright, opaque, 8-bit sRGB."""

import contextlib
import hashlib
import importlib
import io
import os
import stat
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageFile, UnidentifiedImageError

from scenecli.errors import UnreadableImage
from scenecli.images.colour import eight_bit, srgb
from scenecli.images.formats import format_of

# Part of every descriptor's key: raise it whenever the same bytes would give other pixels.
DECODER_VERSION = 1

MAX_FILE_BYTES = 1_000_000_000
MAX_PIXELS = 250_000_000
MAX_ASPECT = 100
THUMBNAIL_SIDE = 96

# Shrinking is by whole factors with a box-like filter. It stops well above the size asked for, so that the
# caller's own resampling decides the quality, and it leaves photos of ordinary size exactly as they are.
_HEADROOM = 1.5
_SHRINK_FLOOR = 384

# Photos that take hundreds of megabytes are decoded one at a time, however many threads there are.
_HUGE_PIXELS = 50_000_000
_one_huge_photo = threading.Lock()

_ORIENTATION_TAG = 0x0112
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow has only process-wide switches for these two, and `catch_warnings` is not safe across threads.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_TOO_MANY_PIXELS = f"over the limit of {MAX_PIXELS // 1_000_000} megapixels"


class Preview(NamedTuple):
    """The upright size of the whole photo, and a small JPEG of it."""

    width: int
    height: int
    thumbnail: bytes


def read_file(path: str | Path) -> bytes:
    try:
        # Asked before opening, because opening a named pipe waits for a writer.
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableImage("not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise UnreadableImage(f"over the limit of {MAX_FILE_BYTES // 1_000_000:,} MB for one file")
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise UnreadableImage((error.strerror or "cannot be read").lower()) from error
    except ValueError as error:
        raise UnreadableImage("not a possible file name") from error


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def decode(data: bytes, least_side: int) -> Image.Image:
    """The first frame in mode RGB. A large photo comes shrunk, with at least `least_side` on its shorter side."""
    keep = max(round(least_side * _HEADROOM), _SHRINK_FLOOR)
    with _as_unreadable():
        image = _open(data)
        with _memory_for(image):
            image.draft(None, (keep, keep))
            image.load()
            pixels = eight_bit(image)
            if (factor := min(pixels.size) // keep) > 1:
                pixels = pixels.reduce(factor)
            return _as_shown(pixels, image)


def normalise(image: Image.Image) -> Image.Image:
    """What `decode` does, at full size, for an image that the caller opened or made. Returns a new image."""
    with _as_unreadable():
        _check_size(image)
        image.load()
        return _as_shown(eight_bit(image), image)


def preview(data: bytes) -> Preview:
    """Reads the picture to its end, so a file that passes here will decode."""
    with _as_unreadable():
        image = _open(data)
        width, height = image.size
        with _memory_for(image):
            drafted = image.draft(None, _thumbnail_size(width, height))
            image.load()
            if not drafted:
                # Some formats know their true size only once they are loaded.
                width, height = image.size
            small = eight_bit(image).resize(_thumbnail_size(width, height), Image.Resampling.BILINEAR, reducing_gap=2)
        thumbnail = io.BytesIO()
        _as_shown(small, image).save(thumbnail, "JPEG", quality=75)
        if _orientation(image) >= 5:
            width, height = height, width
        return Preview(width, height, thumbnail.getvalue())


@contextlib.contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except UnreadableImage:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(_TOO_MANY_PIXELS) from error
    except MemoryError as error:
        raise UnreadableImage("too large for the memory that is free") from error
    except Exception as error:
        # Given damaged data, the codecs raise nearly every built-in exception.
        raise UnreadableImage(f"truncated or damaged ({' '.join(str(error).split())})") from error


def _open(data: bytes) -> ImageFile.ImageFile:
    if not data:
        raise UnreadableImage("empty file")
    known = format_of(data)
    if known is None:
        raise UnreadableImage("not a JPEG, PNG, TIFF, WebP, BMP, GIF, AVIF or HEIC photo")
    importlib.import_module(known.plugin)
    try:
        image = Image.open(io.BytesIO(data), formats=[known.name])
    except UnidentifiedImageError as error:
        raise UnreadableImage(f"truncated or damaged (unusable {known.name} header)") from error
    _check_size(image)
    if image.format == "PNG" and "transparency" in image.info:
        _scale_transparent_colour(image)
    return image


def _check_size(image: Image.Image) -> None:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise UnreadableImage(f"{width}×{height} is {_TOO_MANY_PIXELS}")
    if not width or not height:
        raise UnreadableImage("no pixels")
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise UnreadableImage(f"{width}×{height} is a strip, over the limit of {MAX_ASPECT} to 1")


def _scale_transparent_colour(image: ImageFile.ImageFile) -> None:
    """Pillow brings a PNG's samples to 8 bits, but leaves its transparent colour at the depth of the file."""
    colour, layout = image.info["transparency"], image.tile[0].args
    if layout == "RGB;16B":
        image.info["transparency"] = tuple(sample >> 8 for sample in colour)
    elif layout == "L;2" and colour < 4:
        image.info["transparency"] = colour * 85
    elif layout == "L;4" and colour < 16:
        image.info["transparency"] = colour * 17


def _memory_for(image: Image.Image) -> contextlib.AbstractContextManager[object]:
    return _one_huge_photo if image.width * image.height > _HUGE_PIXELS else contextlib.nullcontext()


def _as_shown(pixels: Image.Image, original: Image.Image) -> Image.Image:
    """`pixels` with the colour profile and the orientation of `original` applied."""
    shown = srgb(pixels, original.info.get("icc_profile"))
    turn = _UPRIGHT.get(_orientation(original))
    return shown if turn is None else shown.transpose(turn)


def _orientation(image: Image.Image) -> int:
    try:
        orientation = image.getexif().get(_ORIENTATION_TAG)
    except Exception:
        # Damaged EXIF is no reason to lose good pixels.
        return 1
    return orientation if orientation in _UPRIGHT else 1


def _thumbnail_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1, THUMBNAIL_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))
