"""Arguments with which ExifTool puts our keywords inside JPEGs, where Lightroom looks for them.

They add and remove single words, and remove only ours. So they cannot lose a keyword that we failed to read. A photo
that has changed is passed over, because a word that was ours may by then be a person's.
"""

import os
from collections.abc import Mapping, Sequence

from scenecli.keywords.embedded import IPTC_KEYWORDS, Embedded, embedded_in
from scenecli.keywords.fields import (
    ACDSEE,
    CATALOG_SETS,
    HIERARCHY,
    IPTC_KEYWORD_BYTES,
    MICROSOFT,
    SUBJECT,
    TAGS_LIST,
    Keyword,
    is_cut_copy,
    plain,
)
from scenecli.keywords.merging import Branches, flat_namesakes, include, remove_keywords, replaced, stale_words
from scenecli.keywords.packet import Packet

_JPEG = (".jpg", ".jpeg", ".jpe")
_TAGS = {
    SUBJECT: "XMP-dc:Subject",
    ACDSEE: "XMP-acdsee:Keywords",
    HIERARCHY: "XMP-lr:HierarchicalSubject",
    TAGS_LIST: "XMP-digiKam:TagsList",
    MICROSOFT: "XMP-microsoft:LastKeywordXMP",
    CATALOG_SETS: "XMP-mediapro:CatalogSets",
}
# Keep the file's time, and read its name as UTF-8 on Windows too.
_OPTIONS = ["-P", *(["-charset", "filename=utf8"] if os.name == "nt" else [])]
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r"})


def argument_file(photos: Mapping[str, Branches]) -> bytes:
    """One command for each JPEG that must change."""
    arguments: list[str] = []
    for photo, branches in photos.items():
        if not photo.lower().endswith(_JPEG):
            continue
        unchanged = _if_unchanged(photo)
        if edits := _edits(embedded_in(photo), branches):
            # ExifTool would replace a link by a copy.
            arguments += [*(["-execute"] if arguments else []), *_OPTIONS, *unchanged, *edits, os.path.realpath(photo)]
    lines = map(_line, arguments or ["-echo", "No JPEG needs to change."])
    return "".join(lines).encode(errors="surrogateescape")


def _if_unchanged(photo: str) -> list[str]:
    status = os.stat(photo)
    return ["-d", "%s", "-if", f"$FileSize# == {status.st_size} and $FileModifyDate == {int(status.st_mtime)}"]


def _edits(embedded: Embedded, branches: Branches) -> list[str]:
    if embedded.fault:
        return []
    packet, held = embedded.packet or Packet(), embedded.held
    before = {field: packet.items(field) for field in _TAGS}
    ours = replaced(held.ours, branches)
    namesakes = flat_namesakes(packet, held.others, [*held.ours, *ours])
    include(packet, HIERARCHY, [*namesakes, *ours])
    include(packet, SUBJECT, [*namesakes, *ours])
    remove_keywords(packet, held.ours, staying=[*ours, *held.others])
    edits = [edit for field, tag in _TAGS.items() for edit in _difference(tag, before[field], packet.items(field))]
    dropped = [word for word in before[SUBJECT] if word not in packet.items(SUBJECT)]
    return [*edits, *_iptc_edits(embedded, ours, dropped), *_windows_edits(embedded, ours)] if edits else []


def _iptc_edits(embedded: Embedded, ours: list[Keyword], dropped: list[str]) -> list[str]:
    """Lightroom copies dc:subject to IPTC. A copy that outlived our keyword would pass for a person's."""
    if not (words := embedded.iptc.get(IPTC_KEYWORDS, [])):
        return []
    stale = stale_words(words, embedded.held.ours, staying=[*ours, *embedded.held.others])
    kept = [word for word in words if word not in stale and not is_cut_copy(word, dropped)]
    new = [word for *_, word in ours if plain(word) not in map(plain, kept) and _fits_iptc(word, embedded)]
    edits = _difference("IPTC:Keywords", words, [*kept, *new])
    # Adobe's programs take IPTC that differs from its digest to be newer than the XMP.
    return [*edits, "-Photoshop:IPTCDigest=new"] if edits and embedded.iptc_matches_digest else edits


def _fits_iptc(word: str, embedded: Embedded) -> bool:
    return len(word.encode()) <= IPTC_KEYWORD_BYTES and (word.isascii() or embedded.iptc_is_utf8)


def _windows_edits(embedded: Embedded, ours: list[Keyword]) -> list[str]:
    """Windows copies dc:subject too, into one text. ExifTool replaces that only if it is still the one that we read."""
    stale = stale_words(embedded.windows_words, embedded.held.ours, staying=[*ours, *embedded.held.others])
    kept = ";".join(word for word in embedded.windows_words if word not in stale)
    return [f"-EXIF:XPKeywords-={embedded.windows_text}", f"-EXIF:XPKeywords={kept}"] if stale else []


def _difference(tag: str, before: Sequence[str], after: Sequence[str]) -> list[str]:
    """A new word is removed first, so that running the file twice does not double it."""
    gone = [word for word in dict.fromkeys(before) if word not in after]
    new = [word for word in dict.fromkeys(after) if word not in before]
    return [*(f"-{tag}-={word}" for word in [*gone, *new]), *(f"-{tag}+={word}" for word in new)]


def _line(argument: str) -> str:
    """A line break in a name must not start another argument."""
    return f"#[CSTR]{argument.translate(_ESCAPES)}\n" if {"\n", "\r"} & set(argument) else f"{argument}\n"
