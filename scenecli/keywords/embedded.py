"""The XMP, IPTC and EXIF inside a photo, read without decoding its pixels."""

import importlib
import re
import struct
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from PIL import Image, PngImagePlugin

from scenecli.images.formats import SIGNATURE_BYTES, format_of
from scenecli.keywords.fields import Held, Keyword
from scenecli.keywords.packet import Packet, UnusableSidecar, storable

IPTC_KEYWORDS = 25
_XMP_TAG, _IPTC_TAG, _IPTC_RESOURCE = 700, 33723, 0x0404
EXIF_DESCRIPTION, EXIF_ARTIST, EXIF_COPYRIGHT = _EXIF_TEXTS = 270, 315, 33432
_IPTC_HEADER = struct.Struct(">BBBH")
# Cameras put their metadata near the start of a RAW.
_HEAD_BYTES = 1_000_000
_PACKET = re.compile(rb"<x:xmpmeta[ >].*?</x:xmpmeta>", re.DOTALL)


@dataclass(frozen=True)
class Embedded:
    packet: Packet | None = None
    # The texts of IPTC's application record, by the number of their data set.
    iptc: dict[int, list[str]] = field(default_factory=dict)
    # The description, artist and copyright, by their tags.
    exif: dict[int, str] = field(default_factory=dict)

    @property
    def keywords(self) -> list[Keyword]:
        """Those that are not ours."""
        return Held.of(self.packet, self.iptc.get(IPTC_KEYWORDS, [])).others


class _Blocks(NamedTuple):
    xmp: bytes = b""
    iptc: bytes = b""
    exif: bytes = b""


def embedded_in(photo: str) -> Embedded:
    """Nothing, where the metadata is damaged: decoding is what judges a photo."""
    blocks, packet, exif = _Blocks(), None, {}
    # Given damaged data, the readers raise nearly every built-in exception.
    with suppress(Exception), open(photo, "rb") as file:
        blocks = _blocks(file)
    if blocks.xmp:
        with suppress(UnusableSidecar):
            packet = Packet(blocks.xmp.rstrip(b"\0"))
    if blocks.exif:
        with suppress(Exception):
            exif = _exif_texts(blocks.exif)
    return Embedded(packet, _iptc_texts(blocks.iptc), exif)


def _blocks(file: BinaryIO) -> _Blocks:
    known = format_of(file.read(SIGNATURE_BYTES))
    file.seek(0)
    if known is None:
        return _Blocks()
    if known.name == "RAW":
        found = _PACKET.search(file.read(_HEAD_BYTES))
        return _Blocks(xmp=found[0] if found else b"")
    if known.name == "TIFF":
        return _tiff_blocks(file)
    if known.name == "PNG":
        return _Blocks(xmp=_png_xmp(file))
    importlib.import_module(known.plugin)
    with Image.open(file, formats=[known.name]) as image:
        iptc = image.info.get("photoshop", {}).get(_IPTC_RESOURCE, b"")
        return _Blocks(xmp=image.info.get("xmp") or b"", iptc=iptc, exif=image.info.get("exif") or b"")


def _tiff_blocks(file: BinaryIO) -> _Blocks:
    """Most RAWs are TIFFs too. Programs give these tags various types, so their bytes are read as they lie."""
    import tifffile

    def bytes_at(start: int, count: int) -> bytes:
        file.seek(start)
        return file.read(count)

    with tifffile.TiffFile(file) as tiff:
        tags = tiff.pages.first.tags
        xmp, iptc = (
            bytes_at(tags[code].valueoffset, tags[code].valuebytecount) if code in tags else b""
            for code in (_XMP_TAG, _IPTC_TAG)
        )
        return _Blocks(xmp=xmp, iptc=iptc, exif=bytes_at(0, _HEAD_BYTES))


def _exif_texts(block: bytes) -> dict[int, str]:
    exif = Image.Exif()
    exif.load(block)
    # Pillow reads these as Latin-1, and programs write UTF-8.
    texts = {tag: _decoded(exif[tag].encode("latin-1")) for tag in _EXIF_TEXTS if isinstance(exif.get(tag), str)}
    return {tag: text for tag, text in texts.items() if text}


def _png_xmp(file: BinaryIO) -> bytes:
    """It may follow the pixels, which `Image.open` would have to decode to get there."""
    file.seek(8)
    chunks = PngImagePlugin.PngStream(file)
    while "xmp" not in chunks.im_info:
        kind, start, length = chunks.read()
        if kind == b"IEND":
            return b""
        if kind == b"iTXt":
            chunks.call(kind, start, length)
        file.seek(start + length + 4)
    return chunks.im_info["xmp"]


def _iptc_texts(block: bytes) -> dict[int, list[str]]:
    texts, start = defaultdict(list), 0
    while start + _IPTC_HEADER.size <= len(block):
        marker, record, number, length = _IPTC_HEADER.unpack_from(block, start)
        if marker != 0x1C:
            break
        start += _IPTC_HEADER.size + length
        if record == 2 and (text := _decoded(block[start - length : start])):
            texts[number].append(text)
    return dict(texts)


def _decoded(data: bytes) -> str:
    """IPTC seldom names its encoding, and EXIF never. UTF-8 that is valid is hardly ever anything else."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return storable(text.strip("\0 \t\r\n"))
