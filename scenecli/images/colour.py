"""From any of Pillow's modes and colour profiles to plain 8-bit sRGB."""

import functools
import io
import itertools
from typing import TYPE_CHECKING

from PIL import Image, ImageChops

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

BACKGROUND = (255, 255, 255)


def eight_bit(image: Image.Image) -> Image.Image:
    """The same picture in mode L, LA, RGB, RGBA or CMYK, which can all be resampled. May be `image` itself."""
    if image.mode == "F" or image.mode.startswith("I"):
        return _scaled_grey(image)
    if image.mode == "CMYK":
        return image
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return image if image.mode == mode else image.convert(mode)


def _scaled_grey(image: Image.Image) -> Image.Image:
    import numpy as np

    samples = np.asarray(image)
    levels = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    if image.mode.startswith("I;16"):
        white = 65535.0
    else:
        # 32-bit samples declare no range, so take the smallest customary one that holds them.
        brightest = float(levels.max())
        white = next((limit for limit in (1.0, 255.0, 65535.0) if brightest <= limit), brightest)
    levels *= 255 / white
    grey = Image.fromarray(levels.round(out=levels).clip(0, 255, out=levels).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(samples != image.info["transparency"]))
    return grey


def srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A new opaque RGB image without metadata, from a result of `eight_bit` and its ICC profile."""
    alpha = image.getchannel("A") if image.mode.endswith("A") else None
    if alpha is not None:
        image = image.convert(image.mode[:-1])
    transform = _to_srgb(profile, image.mode) if profile and isinstance(profile, bytes) else None
    image = transform.apply(image) if transform else image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, BACKGROUND), alpha)
    image.info = {}
    return image


@functools.lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """None for a profile that changes nothing, and for one that viewers ignore: damaged, or for another mode."""
    from PIL import ImageCms

    try:
        # Without its one-pixel cache a transform can be shared between threads.
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
    grid = list(itertools.product(range(0, 256, 51), repeat=Image.getmodebands(mode)))
    probe = Image.frombytes(mode, (len(grid), 1), bytes(itertools.chain.from_iterable(grid)))
    change = ImageChops.difference(transform.apply(probe), probe.convert("RGB"))
    return transform if max(change.tobytes()) > 1 else None
