"""A file's first frame as 8-bit pixels, by whichever library reads it rightly, within the limits and the memory."""

import contextlib
import importlib
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from PIL import Image, ImageFile, UnidentifiedImageError

from scenecli.errors import UnreadableImage
from scenecli.images import hdr, raw, tiff
from scenecli.images.colour import eight_bit
from scenecli.images.formats import format_of
from scenecli.images.rendering import Bands, Levels, Rendering
from scenecli.parallel import Budget, cores

MAX_PIXELS = 250_000_000
MAX_SAMPLE_BYTES = 2_000_000_000
MAX_ASPECT = 100
TOO_MANY_PIXELS = f"over the limit of {MAX_PIXELS // 1_000_000} megapixels"

# Pillow keeps four bytes a pixel, and the way to sRGB makes a copy.
BYTES_PER_PIXEL = 8
# Of 16 MB each.
SHARED_BLOCKS = 24
_memory = Budget(200_000_000 * max(2, cores()))

# Pillow has only process-wide switches for these, and `catch_warnings` is not safe across threads.
# Its freed blocks go to one pool. Else malloc would keep a large photo's worth for each thread.
Image.core.set_blocks_max(max(Image.core.get_blocks_max(), SHARED_BLOCKS))
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

# The first two are ordinary photos, which look the same to every model, unless it picks a TIFF's bands.
Encoding = Literal["plain", "tiff", "samples", "hdr", "raw"]
Size = tuple[int, int]
_PNG_DEPTH = slice(24, 25)


@dataclass(frozen=True)
class Frame:
    # In a mode that `eight_bit` gives. It may be smaller than `size`.
    pixels: Image.Image
    size: Size
    orientation: int
    profile: bytes | None
    signal: hdr.Signal | None = None
    # Only of samples that were read with no rendering.
    levels: Levels | None = None


def encoding_of(data: bytes, bands: Bands | None = None) -> Encoding:
    """From the header alone."""
    match (known := format_of(data)) and known.name:
        case "TIFF":
            return tiff.encoding_of(data, bands)
        case "PNG" if data[_PNG_DEPTH] == b"\x10":
            return "samples"
        case "AVIF" | "HEIF" if hdr.signal_of(data):
            return "hdr"
        case "RAW":
            return "raw"
    return "plain"


def first_frame(
    data: bytes, rendering: Rendering | None, enough: Callable[[Size], Size], held: contextlib.ExitStack
) -> Frame:
    """`enough` says, from the whole size, how small the pixels may come. Their memory is taken until `held` closes."""
    encoding = encoding_of(data, rendering.bands if rendering else None)
    as_pillow_gives = rendering is not None and rendering.version == 1
    if encoding == "raw":
        return _raw_frame(data, enough, held)
    if encoding == "samples" and not (as_pillow_gives and _pillow_opens(data)):
        return _png_frame(data, rendering, held) if data[1:4] == b"PNG" else _tiff_frame(data, rendering, held)
    frame = _pillow_frame(_open(data), enough, held)
    return replace(frame, signal=hdr.signal_of(data)) if encoding == "hdr" and not as_pillow_gives else frame


def frame_of_image(image: Image.Image, rendering: Rendering | None) -> Frame:
    """For an image that is already in memory."""
    check_size(*image.size)
    image.load()
    if (image.mode == "F" or image.mode.startswith("I")) and (rendering is None or rendering.version > 1):
        from scenecli.images.samples import Samples

        pixels = Samples.of_grey(image).picture(rendering)
    else:
        pixels = eight_bit(image)
    return Frame(pixels, image.size, _orientation(image.getexif), image.info.get("icc_profile"))


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableImage(f"{width}×{height} is {TOO_MANY_PIXELS}")
    if not width or not height:
        raise UnreadableImage("no pixels")
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise UnreadableImage(f"{width}×{height} is a strip, over the limit of {MAX_ASPECT} to 1")


def _pillow_frame(image: Image.Image, enough: Callable[[Size], Size], held: contextlib.ExitStack) -> Frame:
    size = image.size
    drafted = image.draft(None, enough(size))
    # A progressive JPEG is held whole, two bytes a sample, however small it is to come out.
    coefficients = 6 * size[0] * size[1] if image.info.get("progressive") else 0
    held.enter_context(_memory.holding(BYTES_PER_PIXEL * image.width * image.height + coefficients))
    image.load()
    # Some formats know their true size only once they are loaded.
    size = size if drafted else image.size
    return Frame(eight_bit(image), size, _orientation(image.getexif), image.info.get("icc_profile"))


def _raw_frame(data: bytes, enough: Callable[[Size], Size], held: contextlib.ExitStack) -> Frame:
    picture, orientation, sensor_is_wide = raw.embedded(data)
    frame = _pillow_frame(_open(picture) if isinstance(picture, bytes) else picture, enough, held)
    if sensor_is_wide and frame.size[0] < frame.size[1]:
        # Some programs save the preview upright.
        return replace(frame, orientation=1)
    return frame if orientation == 1 else replace(frame, orientation=orientation)


def _tiff_frame(data: bytes, rendering: Rendering | None, held: contextlib.ExitStack) -> Frame:
    with tiff.opened(data) as file:
        _hold_samples(file.size, file.holder.nbytes, held)
        picked = bool(rendering and rendering.bands)
        samples = file.samples(alpha_allowed=not picked)
        # A profile describes the bands in their own order.
        profile = None if rendering and rendering.bands not in (None, (1, 2, 3)) else file.profile
        levels = None if rendering else samples.levels()
        return Frame(samples.picture(rendering), file.size, file.orientation, profile, levels=levels)


def _png_frame(data: bytes, rendering: Rendering | None, held: contextlib.ExitStack) -> Frame:
    from scenecli.images.samples import Samples

    header = _open(data)
    _hold_samples(header.size, 8 * header.width * header.height, held)
    samples = Samples.of_png(data)
    # The PNG plugin's own `getexif` would decode the pixels again.
    orientation = _orientation(lambda: Image.Image.getexif(header))
    levels = None if rendering else samples.levels()
    pixels = samples.picture(rendering and replace(rendering, bands=None))
    return Frame(pixels, header.size, orientation, header.info.get("icc_profile"), levels=levels)


def _hold_samples(size: Size, sample_bytes: int, held: contextlib.ExitStack) -> None:
    check_size(*size)
    if sample_bytes > MAX_SAMPLE_BYTES:
        raise UnreadableImage(f"over the limit of {MAX_SAMPLE_BYTES // 1_000_000:,} MB of samples")
    # A codec may hold a second copy of them.
    held.enter_context(_memory.holding(2 * sample_bytes + BYTES_PER_PIXEL * size[0] * size[1]))


def _open(data: bytes) -> ImageFile.ImageFile:
    if not data:
        raise UnreadableImage("empty file")
    known = format_of(data)
    if known is None:
        raise UnreadableImage("unsupported: not a JPEG, PNG, TIFF, WebP, BMP, GIF, AVIF, HEIC or camera RAW photo")
    importlib.import_module(known.plugin)
    try:
        image = Image.open(io.BytesIO(data), formats=[known.name])
    except UnidentifiedImageError as error:
        raise UnreadableImage(_header_fault(data, known.name)) from error
    check_size(*image.size)
    if image.format == "PNG" and "transparency" in image.info:
        _scale_transparent_colour(image)
    return image


def _header_fault(data: bytes, name: str) -> str:
    """`Image.open` hides why a plugin declined a file, so the plugin is asked again."""
    try:
        Image.OPEN[name][0](io.BytesIO(data), "")
    except Exception as error:
        if any(words in str(error) for words in ("cannot handle", "unknown pixel mode")):
            return f"unsupported {name} ({error})"
    return f"truncated or damaged (unusable {name} header)"


def _pillow_opens(data: bytes) -> bool:
    try:
        _open(data)
    except UnreadableImage:
        return False
    return True


def _scale_transparent_colour(image: ImageFile.ImageFile) -> None:
    """Pillow brings a PNG's samples to 8 bits, but leaves its transparent colour at the depth of the file."""
    colour, layout = image.info["transparency"], image.tile[0].args
    if layout == "RGB;16B":
        image.info["transparency"] = tuple(sample >> 8 for sample in colour)
    elif layout == "L;2" and colour < 4:
        image.info["transparency"] = colour * 85
    elif layout == "L;4" and colour < 16:
        image.info["transparency"] = colour * 17


def _orientation(exif: Callable[[], Image.Exif]) -> int:
    try:
        return exif().get(tiff.ORIENTATION, 1)
    except Exception:
        # Damaged EXIF is no reason to lose good pixels.
        return 1
