"""The picture that an array holds. One whose layout or range is in doubt is refused, with the remedy."""

import numpy as np
from PIL import Image

from scenecli.errors import WrongType
from scenecli.images.frames import check_size
from scenecli.images.rendering import Rendering
from scenecli.images.samples import Samples

# Grey, RGB and RGBA.
CHANNELS = (1, 3, 4)
# How far rounding may carry a float past 0 or 1: half a step of an 8-bit photo.
ROUNDING = 0.5 / 255


def picture_of(array: np.ndarray, rendering: Rendering) -> Image.Image:
    """Samples of the kind that the model was trained on, and 16-bit ones, are seen as they would be in a TIFF."""
    values = _channels_last(array, many_bands=rendering.bands is not None)
    check_size(values.shape[1], values.shape[0])
    kind, channels = values.dtype.kind, values.shape[2]
    if values.dtype == np.uint8:
        as_tiff = rendering.bands is not None and channels != 3
    else:
        learned = rendering.floats if kind == "f" else rendering.integers if kind in "iu" else None
        as_tiff = learned is not None or (kind == "u" and values.itemsize == 2) or channels not in CHANNELS
    if as_tiff and kind in "iuf":
        return Samples(values, 8 * values.itemsize).picture(rendering)
    values = values if values.dtype == np.uint8 else _eight_bits(values)
    return Image.fromarray(values[..., 0] if channels == 1 else values)


def _channels_last(array: np.ndarray, many_bands: bool) -> np.ndarray:
    if array.ndim == 2:
        return array[..., None]
    if array.ndim != 3:
        remedy = "Give an encoded file as bytes, with .tobytes()." if array.ndim == 1 else "A batch is N × H × W × 3."
        raise WrongType(f"An array of shape {array.shape} is not a photo, which is height × width × 3. {remedy}")
    height, width, channels = array.shape
    if channels in CHANNELS or (many_bands and channels < min(height, width)):
        return array
    raise WrongType(
        f"A photo's array has the shape {array.shape}, and should end in 1, 3 or 4 channels. If the channels come "
        "first, give numpy.moveaxis(array, -3, -1). If these are several grey photos, give list(array)."
    )


def _eight_bits(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        raise WrongType(
            f"An array of {values.dtype} does not say which value is white. "
            'Bring it to 0 to 255, and give array.astype("uint8").'
        )
    low, high = values.min(), values.max()
    if not -ROUNDING <= low <= high <= 1 + ROUNDING:
        raise WrongType(
            f"An array of floats must run from 0 to 1, and this one runs from {low:.4g} to {high:.4g}. If it is on a "
            "scale of 255, give array / 255. If it was normalised for a network, give the photo as it was before."
        )
    return np.rint(values.astype(np.float32).clip(0, 1) * 255).astype(np.uint8)
