"""A camera RAW is read by its embedded preview: the picture as the camera developed it, like its JPEG."""

import io
from typing import NamedTuple

from PIL import Image

from scenecli.errors import UnreadableImage

# From LibRaw's `flip` to the EXIF orientation.
ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)


class Embedded(NamedTuple):
    # A JPEG's bytes, or pixels.
    picture: bytes | Image.Image
    # How the camera was held.
    orientation: int
    sensor_is_wide: bool


def embedded(data: bytes) -> Embedded:
    import rawpy

    try:
        with rawpy.imread(io.BytesIO(data)) as raw:
            preview = raw.extract_thumb()
            sizes = raw.sizes
    except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError) as error:
        raise UnreadableImage("unsupported camera RAW (it holds no preview that can be read)") from error
    except rawpy.LibRawFileUnsupportedError as error:
        raise UnreadableImage("unsupported camera RAW (LibRaw does not know its layout, or it is cut short)") from error
    picture = preview.data if isinstance(preview.data, bytes) else Image.fromarray(preview.data.squeeze())
    return Embedded(picture, ORIENTATIONS[sizes.flip & 7], sizes.width > sizes.height)
