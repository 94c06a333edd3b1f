"""The photo formats, known by their names in a folder and by their first bytes when read."""

import re
from typing import NamedTuple


class Format(NamedTuple):
    name: str
    suffixes: str
    signature: bytes
    plugin: str


FORMATS = (
    Format("JPEG", "jpg jpeg jpe jfif mpo", rb"\xff\xd8\xff", "PIL.JpegImagePlugin"),
    Format("PNG", "png apng", rb"\x89PNG", "PIL.PngImagePlugin"),
    Format("TIFF", "tif tiff", rb"II[*+]\0|MM\0[*+]", "PIL.TiffImagePlugin"),
    Format("WEBP", "webp", rb"RIFF....WEBP", "PIL.WebPImagePlugin"),
    Format("BMP", "bmp", rb"BM.{13}\0\0\0", "PIL.BmpImagePlugin"),
    Format("GIF", "gif", rb"GIF8[79]a", "PIL.GifImagePlugin"),
    Format("AVIF", "avif", rb"....ftyp(....)*?avi[fs]", "PIL.AvifImagePlugin"),
    Format("HEIF", "heic heif hif", rb"....ftyp(he[iv][cxms]|m[is]f1)", "pillow_heif.HeifImagePlugin"),
    # These are the signatures of Canon, Fujifilm, Olympus, Panasonic and Minolta. Other RAWs begin as TIFFs.
    Format(
        "RAW",
        "dng cr2 cr3 crw nef nrw arw sr2 raf orf rw2 rwl pef srw mrw 3fr iiq erf",
        rb"....ftypcrx |II\x1a\0\0\0HEAPCCDR|FUJIFILMCCD-RAW|IIR[OS]|MMOR|IIU\0|\0MRM",
        "rawpy",
    ),
)
SIGNATURE_BYTES = 48
PHOTO_SUFFIXES = tuple(f".{suffix}" for known in FORMATS for suffix in known.suffixes.split())
# Pictures that are not read. They are counted where they are passed over.
UNSUPPORTED_SUFFIXES = frozenset(
    f".{suffix}"
    for suffixes in ("jxl jp2 j2k jpf jxr exr hdr psd psb xcf", "ppm pgm pbm pnm tga pcx dds qoi dcm fits x3f")
    for suffix in suffixes.split()
)


def format_of(data: bytes) -> Format | None:
    head = data[:SIGNATURE_BYTES]
    return next((known for known in FORMATS if re.match(known.signature, head, re.DOTALL)), None)


def named_like_photo(name: str) -> bool:
    return name.lower().endswith(PHOTO_SUFFIXES)
