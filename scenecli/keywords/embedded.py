"""The XMP and IPTC inside a photo, read without decoding its pixels."""

import importlib
import re
import struct
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from PIL import Image, PngImagePlugin

from scenecli.images.formats import SIGNATURE_BYTES, format_of
from scenecli.keywords.fields import Held, Keyword
from scenecli.keywords.packet import Packet, UnusableSidecar

IPTC_KEYWORDS = 25
_XMP_TAG, _IPTC_TAG, _IPTC_RESOURCE = 700, 33723, 0x0404
_IPTC_HEADER = struct.Struct(">BBBH")
# Cameras put their packet near the start of a RAW.
_SCANNED_BYTES = 1_000_000
_PACKET = re.compile(rb"<x:xmpmeta[ >].*?</x:xmpmeta>", re.DOTALL)


@dataclass(frozen=True)
class Embedded:
    packet: Packet | None = None
    # The texts of IPTC's application record, by the number of their data set.
    iptc: dict[int, list[str]] = field(default_factory=dict)

    @property
    def keywords(self) -> list[Keyword]:
        """Those that are not ours."""
        return Held.of(self.packet, self.iptc.get(IPTC_KEYWORDS, [])).others


def embedded_in(photo: str) -> Embedded:
    """Nothing, where the metadata is damaged: decoding is what judges a photo."""
    xmp, iptc, packet = b"", b"", None
    # Given damaged data, the readers raise nearly every built-in exception.
    with suppress(Exception), open(photo, "rb") as file:
        xmp, iptc = _blocks(file)
    if xmp:
        with suppress(UnusableSidecar):
            packet = Packet(xmp.rstrip(b"\0"))
    return Embedded(packet, _iptc_texts(iptc))


def _blocks(file: BinaryIO) -> tuple[bytes, bytes]:
    """The XMP and the IPTC."""
    known = format_of(file.read(SIGNATURE_BYTES))
    file.seek(0)
    if known is None:
        return b"", b""
    if known.name == "RAW":
        found = _PACKET.search(file.read(_SCANNED_BYTES))
        return found[0] if found else b"", b""
    if known.name == "TIFF":
        return _tiff_blocks(file)
    if known.name == "PNG":
        return _png_xmp(file), b""
    importlib.import_module(known.plugin)
    with Image.open(file, formats=[known.name]) as image:
        return image.info.get("xmp") or b"", image.info.get("photoshop", {}).get(_IPTC_RESOURCE, b"")


def _tiff_blocks(file: BinaryIO) -> tuple[bytes, bytes]:
    """Most RAWs are TIFFs too. Programs give these tags various types, so their bytes are read as they lie."""
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        tags = tiff.pages.first.tags

        def block(code: int) -> bytes:
            if code not in tags:
                return b""
            file.seek(tags[code].valueoffset)
            return file.read(tags[code].valuebytecount)

        return block(_XMP_TAG), block(_IPTC_TAG)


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
        if record == 2 and (text := _decoded(block[start - length : start]).strip("\0 \t\r\n")):
            texts[number].append(text)
    return dict(texts)


def _decoded(text: bytes) -> str:
    """IPTC seldom names its encoding. The Metadata Working Group's rule is UTF-8 if it is valid."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("cp1252", "replace")
