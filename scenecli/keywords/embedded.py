"""The XMP, IPTC and EXIF inside a photo, read without decoding its pixels."""

import hashlib
import importlib
import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import BinaryIO, NamedTuple

from PIL import Image, PngImagePlugin

from scenecli.charsets import likeliest_text
from scenecli.images.formats import SIGNATURE_BYTES, format_of
from scenecli.keywords.fields import FLAT, LEVELLED, Held
from scenecli.keywords.packet import Packet, UnusableSidecar, storable

IPTC_KEYWORDS = 25
_XMP_TAG, _IPTC_TAG, _WINDOWS_KEYWORDS = 700, 33723, 40094
_IPTC_RESOURCE, _DIGEST_RESOURCE = 0x0404, 0x0425
EXIF_DESCRIPTION, EXIF_ARTIST, EXIF_COPYRIGHT = _EXIF_TEXTS = 270, 315, 33432
_IPTC_HEADER = struct.Struct(">BBBH")
_IPTC_UTF8 = b"\x1c\x01\x5a\x00\x03\x1b%G"
# IPTC seldom names its encoding, and EXIF never.
_ENCODINGS = ["ascii", "utf_8", "cp1252", "cp1251", "latin_1"]
# Cameras put their metadata near the start of a RAW, and programs do in a GIF.
_HEAD_BYTES = 1_000_000
_PACKET = re.compile(rb"<x:xmpmeta[ >].*?</x:xmpmeta>", re.DOTALL)
_JPEG_XMP = b"http://ns.adobe.com/xap/1.0/\0"
# A part of what did not fit in one segment: the name of the whole, its length, this part's offset, and its bytes.
_JPEG_EXTENSION = re.compile(rb"http://ns\.adobe\.com/xmp/extension/\0(.{32}).{4}(.{4})(.*)", re.DOTALL)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_DAMAGED = "the XMP inside the photo is damaged"


@dataclass(frozen=True)
class Embedded:
    packet: Packet | None = None
    # The texts of IPTC's application record, by the number of their data set.
    iptc: dict[int, list[str]] = field(default_factory=dict)
    iptc_is_utf8: bool = False
    iptc_matches_digest: bool = False
    # The description, artist and copyright, by their tags.
    exif: dict[int, str] = field(default_factory=dict)
    # EXIF's XPKeywords.
    windows_text: str = ""
    # Why the photo may have keywords that are not here.
    fault: str | None = None

    @property
    def windows_words(self) -> list[str]:
        return [storable(word.strip()) for word in self.windows_text.split(";") if word.strip()]

    @cached_property
    def held(self) -> Held:
        return Held.of(self.packet, self.iptc.get(IPTC_KEYWORDS, []), self.windows_words)


class _Blocks(NamedTuple):
    xmp: Sequence[bytes] = ()
    iptc: bytes = b""
    iptc_digest: bytes = b""
    exif: bytes = b""


def embedded_in(photo: str) -> Embedded:
    """Nothing, where the file itself is damaged: decoding is what judges a photo."""
    blocks, packet, fault, exif = _Blocks(), None, None, {}
    # Given damaged data, the readers raise nearly every built-in exception.
    with suppress(Exception), open(photo, "rb") as file:
        blocks = _blocks(file)
    try:
        packet = _joined([_parsed(data) for block in blocks.xmp if (data := block.strip(b"\0 \t\r\n"))])
    except UnusableSidecar:
        fault = _DAMAGED
    if blocks.exif:
        with suppress(Exception):
            (tags := Image.Exif()).load(blocks.exif)
            exif = {tag: tags[tag] for tag in (*_EXIF_TEXTS, _WINDOWS_KEYWORDS) if tag in tags}
    windows = exif.get(_WINDOWS_KEYWORDS)
    return Embedded(
        packet=packet,
        iptc=_iptc_texts(blocks.iptc),
        iptc_is_utf8=_IPTC_UTF8 in blocks.iptc,
        iptc_matches_digest=hashlib.md5(blocks.iptc, usedforsecurity=False).digest() == blocks.iptc_digest,
        exif=_exif_texts(exif),
        windows_text=windows.decode("utf-16-le", "replace").partition("\0")[0] if isinstance(windows, bytes) else "",
        fault=fault,
    )


def _parsed(data: bytes) -> Packet:
    """Programs put captions in unescaped. lxml's recovery would drop text in silence, and with it maybe a keyword."""
    with suppress(UnusableSidecar):
        return Packet(data)
    packet = Packet(_BARE_AMPERSAND.sub("&amp;", storable(data.decode(errors="replace"))).encode())
    if any("\ufffd" in text for each in (*FLAT, *LEVELLED) for text in packet.items(each)):
        raise UnusableSidecar(_DAMAGED)
    return packet


def _joined(packets: Sequence[Packet]) -> Packet | None:
    """The first, with what the others add to it."""
    if not packets:
        return None
    first, *others = packets
    for other in others:
        first.adopt(other, lambda tag: True)
        for each in (*FLAT, *LEVELLED):
            present = set(first.items(each))
            first.add(each, [text for text in other.items(each) if text not in present])
    return first


def _blocks(file: BinaryIO) -> _Blocks:
    known = format_of(file.read(SIGNATURE_BYTES))
    file.seek(0)
    if known is None:
        return _Blocks()
    if known.name in ("RAW", "GIF"):
        found = _PACKET.search(file.read(_HEAD_BYTES))
        return _Blocks(xmp=[found[0]] if found else [])
    if known.name == "TIFF":
        return _tiff_blocks(file)
    if known.name == "PNG":
        return _Blocks(xmp=[_png_xmp(file)])
    importlib.import_module(known.plugin)
    with Image.open(file, formats=[known.name]) as image:
        resources = image.info.get("photoshop", {})
        segments = [data for _, data in getattr(image, "applist", [])]
        return _Blocks(
            xmp=_jpeg_xmp(segments) or [image.info.get("xmp") or b""],
            iptc=resources.get(_IPTC_RESOURCE, b""),
            iptc_digest=resources.get(_DIGEST_RESOURCE, b""),
            exif=image.info.get("exif") or b"",
        )


def _jpeg_xmp(segments: Sequence[bytes]) -> list[bytes]:
    """Every packet, and then the extensions that they name."""
    packets = [data.removeprefix(_JPEG_XMP) for data in segments if data.startswith(_JPEG_XMP)]
    extensions: dict[bytes, bytes] = defaultdict(bytes)
    for name, _, part in sorted({found.groups() for data in segments if (found := _JPEG_EXTENSION.match(data))}):
        extensions[name] += part
    return [*packets, *(data for name, data in extensions.items() if any(name in packet for packet in packets))]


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
        return _Blocks(xmp=[xmp], iptc=iptc, exif=bytes_at(0, _HEAD_BYTES))


def _exif_texts(tags: Mapping[int, object]) -> dict[int, str]:
    # Pillow reads these as Latin-1, whatever they are.
    raw = {tag: text.encode("latin-1") for tag in _EXIF_TEXTS if isinstance(text := tags.get(tag), str)}
    encoding = _encoding(raw.values())
    return {tag: text for tag, data in raw.items() if (text := _decoded(data, encoding))}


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
    raw, start = [], 0
    while start + _IPTC_HEADER.size <= len(block):
        marker, record, number, length = _IPTC_HEADER.unpack_from(block, start)
        if marker != 0x1C:
            break
        start += _IPTC_HEADER.size + length
        # The data sets between these two are text; the others are a version and a preview.
        if record == 2 and 0 < number < 200:
            raw.append((number, block[start - length : start]))
    encoding = "utf_8" if _IPTC_UTF8 in block else _encoding(data for _, data in raw)
    texts = defaultdict(list)
    for number, data in raw:
        if text := _decoded(data, encoding):
            texts[number].append(text)
    return dict(texts)


def _encoding(texts: Iterable[bytes]) -> str:
    """One program wrote them all, and together they tell more than a word does."""
    data = b" ".join(texts).replace(b"\0", b"")
    return text.encoding if data and (text := likeliest_text(data, _ENCODINGS)) else "utf_8"


def _decoded(data: bytes, encoding: str) -> str:
    return storable(data.decode(encoding, "replace").strip("\0 \t\r\n"))
