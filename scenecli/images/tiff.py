"""TIFFs that Pillow cannot read, or reads wrongly: deep, floating-point, many-band or rarely compressed."""

import contextlib
import io
import logging
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from scenecli.errors import UnreadableImage
from scenecli.images.rendering import Bands

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage, TiffPageSeries

    from scenecli.images.samples import Samples

BITS, COMPRESSION, PHOTOMETRIC, DESCRIPTION, MAKE, ORIENTATION, SAMPLES = 258, 259, 262, 270, 271, 274, 277
SUB_IMAGES, EXTRA_SAMPLES, SAMPLE_FORMAT, PROFILE, GDAL_NO_DATA, DNG_VERSION = 330, 338, 339, 34675, 42113, 50706
WHITE_IS_ZERO, GREY, RGB, YCBCR, MOSAIC, LINEAR_RAW = 0, 1, 2, 6, 32803, 34892
ALPHAS = {1, 2}
# Pillow cannot parse its header.
BIG_ENDIAN_BIGTIFF = b"MM\0+"
# None, the faxes, LZW, JPEG, Deflate, PackBits, LZMA and Zstandard.
PILLOW_COMPRESSIONS = {1, 2, 3, 4, 5, 6, 7, 8, 32771, 32773, 32809, 32946, 34925, 50000}
# Given an array of height, width and a few bands, tifffile writes a page for each row, and notes the shape.
_PAGE_FOR_EACH_ROW = re.compile(r'\{"shape": \[\d\d+, \d\d+, 1?\d\]')

# It would print a line for each odd tag.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def encoding_of(data: bytes, bands: Bands | None) -> Literal["tiff", "samples", "raw"]:
    """From the first directory alone. A plain "tiff" is for Pillow, which also reports a damaged header."""
    if data.startswith(BIG_ENDIAN_BIGTIFF):
        return "samples"
    try:
        tags = _first_tags(data)
        photometric, count = tags.get(PHOTOMETRIC, GREY), tags.get(SAMPLES, 1)
        if DNG_VERSION in tags or data[8:10] == b"CR" or photometric in (MOSAIC, LINEAR_RAW):
            return "raw"
        if MAKE in tags and SUB_IMAGES in tags and _has_mosaic(data):
            return "raw"
        if tags.get(COMPRESSION, 1) not in PILLOW_COMPRESSIONS:
            return "samples"
        if bands and photometric in (GREY, RGB, YCBCR) and (count >= max(3, *bands) or (count == 1 and tags.next)):
            return "samples"
        if photometric not in (WHITE_IS_ZERO, GREY, RGB, YCBCR):
            return "tiff"
        deep = max(tags.get(BITS, (1,))) > 8 or set(tags.get(SAMPLE_FORMAT, (1,))) != {1}
        if photometric in (RGB, YCBCR):
            return "samples" if deep or count > 4 else "tiff"
        grey = count == 1 or (count == 2 and ALPHAS.issuperset(tags.get(EXTRA_SAMPLES, (0,))))
        folded = count == 1 and _PAGE_FOR_EACH_ROW.match(str(tags.get(DESCRIPTION)))
        return "samples" if deep or not grey or folded else "tiff"
    except Exception:
        # Given a damaged header, the parsers raise nearly every built-in exception.
        return "tiff"


def _first_tags(data: bytes) -> Any:
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    tags, file = ImageFileDirectory_v2(data[: 16 if data[2] == 43 else 8]), io.BytesIO(data)
    file.seek(tags.next)
    tags.load(file)
    return tags


@contextlib.contextmanager
def _tiff_file(data: bytes) -> Iterator["TiffFile"]:
    from tifffile import TiffFile

    # Its objects refer to one another, and would hold an open buffer's bytes until the next garbage collection.
    with io.BytesIO(data) as buffer, TiffFile(buffer) as file:
        yield file


def _has_mosaic(data: bytes) -> bool:
    with _tiff_file(data) as file:
        return any(getattr(page, "photometric", None) in (MOSAIC, LINEAR_RAW) for page in file.pages.first.pages or ())


class Tiff(NamedTuple):
    """An open file, not yet decoded."""

    page: "TiffPage"
    # What holds the samples: the first page, or a series of pages that are one band each.
    holder: "TiffPage | TiffPageSeries"
    # Where height, width and bands are among the holder's axes. One band has no axis.
    axes: list[int]

    @property
    def size(self) -> tuple[int, int]:
        return self.holder.shape[self.axes[1]], self.holder.shape[self.axes[0]]

    @property
    def orientation(self) -> int:
        return self.page.tags.valueof(ORIENTATION, 1)

    @property
    def profile(self) -> bytes | None:
        return self.page.tags.valueof(PROFILE)

    def samples(self, alpha_allowed: bool) -> "Samples":
        import numpy as np

        from scenecli.images.samples import Samples

        page = self.page
        values = np.atleast_3d(self.holder.asarray(maxworkers=1).transpose(self.axes))
        values = values.astype(np.uint8) if values.dtype == bool else values
        alpha = None
        declares_alpha = values.shape[2] in (2, 4) and ALPHAS.intersection(page.extrasamples[-1:])
        if alpha_allowed and declares_alpha and values.dtype == np.uint8:
            values, alpha = values[..., :-1], values[..., -1]
        no_data = page.nodata if GDAL_NO_DATA in page.tags else None
        return Samples(values, page.bitspersample, no_data, alpha, page.photometric == WHITE_IS_ZERO)


@contextlib.contextmanager
def opened(data: bytes) -> Iterator[Tiff]:
    with _tiff_file(data) as file:
        page = file.pages.first
        _check_supported(page)
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > len(data):
            raise EOFError("the file ends before its pixels do")
        series = file.series[0]
        if page.ndim == 2 and series.axes in ("CYX", "QYX"):
            yield Tiff(page, series, [0, 1, 2] if series.shape[2] < series.shape[0] else [1, 2, 0])
        else:
            yield Tiff(page, page, [page.axes.index(axis) for axis in "YXS" if axis in page.axes])


def _check_supported(page: "TiffPage") -> None:
    from tifffile import COMPRESSION, TIFF

    if page.compression not in TIFF.DECOMPRESSORS:
        fault = f"compression {getattr(page.compression, 'name', page.compression)}"
    elif page.dtype is None or page.dtype.kind == "c" or not isinstance(page.bitspersample, int):
        fault = "samples that are neither whole nor real numbers of one depth"
    elif page.photometric > RGB and (page.photometric, page.compression) != (YCBCR, COMPRESSION.JPEG):
        fault = f"colour space {getattr(page.photometric, 'name', page.photometric)} stored in this way"
    elif "Z" in page.axes:
        fault = "a volume"
    else:
        return
    raise UnreadableImage(f"unsupported TIFF ({fault})")
