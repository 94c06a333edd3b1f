"""The fields that hold keywords, and which of the keywords in them are ours.

Ours lie under ROOT. A flat copy has no root, so it is ours if one of our keywords explains it and none of a person's
does. That needs no record of our own, which a photo manager could drop.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from scenecli.keywords.packet import Field, Packet

# Its levels, from the top down.
Keyword = tuple[str, ...]

ROOT = "Auto scenes"
# darktable keeps notes of its own as keywords, such as darktable|format|jpg.
_PROGRAMS_ROOTS = (ROOT, "darktable")

DUBLIN_CORE = "http://purl.org/dc/elements/1.1/"
SUBJECT = Field("dc", DUBLIN_CORE, "subject", "Bag")
HIERARCHY = Field("lr", "http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject", "Bag", "|")
TAGS_LIST = Field("digiKam", "http://www.digikam.org/ns/1.0/", "TagsList", "Seq", "/")
# digiKam copies every keyword to these two as well.
MICROSOFT = Field("MicrosoftPhoto", "http://ns.microsoft.com/photo/1.0/", "LastKeywordXMP", "Bag", "/")
CATALOG_SETS = Field("mediapro", "http://ns.iview-multimedia.com/mediapro/1.0/", "CatalogSets", "Bag", "|")
ACDSEE = Field("acdsee", "http://ns.acdsee.com/iptc/1.0/", "keywords", "Bag")
LEVELLED = (HIERARCHY, TAGS_LIST, MICROSOFT, CATALOG_SETS)
FLAT = (SUBJECT, ACDSEE)
# IPTC cuts a keyword here, which may be in the middle of a character.
IPTC_KEYWORD_BYTES = 64


def plain(word: str) -> str:
    """What words are compared by. Inside a level, we write a separator full-width, and digiKam writes / as \\."""
    return unicodedata.normalize("NFKC", word).replace("\\", "/")


@lru_cache(4096)
def identity(keyword: Keyword) -> Keyword:
    return tuple(map(plain, keyword))


def distinct(keywords: Iterable[Keyword]) -> list[Keyword]:
    first: dict[Keyword, Keyword] = {}
    for keyword in keywords:
        first.setdefault(identity(keyword), keyword)
    return list(first.values())


@lru_cache(4096)
def levels(text: str, field: Field) -> Keyword:
    return tuple(level.strip() for level in text.split(field.separator) if level.strip())


def keywords_in(packet: Packet, field: Field) -> list[Keyword]:
    return [keyword for text in packet.items(field) if (keyword := levels(text, field))]


def as_in(keyword: Keyword, field: Field) -> Keyword:
    """Its identity in this field. A flat one holds the last level."""
    return identity(keyword if field.separator else keyword[-1:])


def identities_in(packet: Packet, field: Field) -> set[Keyword]:
    return {identity(levels(text, field) if field.separator else (text,)) for text in packet.items(field)}


def is_persons(keyword: Keyword) -> bool:
    return keyword[0] not in _PROGRAMS_ROOTS


@dataclass(frozen=True)
class Held:
    """The keywords of one file."""

    ours: list[Keyword]
    # A flat keyword that no levelled one explains is among these, with one level.
    others: list[Keyword]

    @classmethod
    def of(cls, packet: Packet | None, iptc: Sequence[str] = (), windows: Sequence[str] = ()) -> "Held":
        packet = packet or Packet()
        levelled = distinct(each for field in LEVELLED for each in keywords_in(packet, field))
        ours = [keyword for keyword in levelled if keyword[0] == ROOT]
        others = [keyword for keyword in levelled if keyword[0] != ROOT]
        subjects = packet.items(SUBJECT)
        whole = [word for word in iptc if not is_cut_copy(word, subjects)]
        explained = {plain(word) for keyword in others for word in (*keyword, *_in_one_word(keyword))}
        lists = (subjects, whole, windows, packet.items(ACDSEE))
        flat = [word for words in lists for word in _without_copies(words, ours)]
        return cls(ours, distinct([*others, *((word,) for word in flat if plain(word) not in explained)]))


def flat_copies(keywords: Sequence[Keyword], words: Sequence[str]) -> set[str]:
    """What these keywords of ours explain among flat `words`.

    We write the last level. darktable and Lightroom add those above it, and then the root is there too.
    """
    upper = ROOT in words
    return {plain(word) for each in keywords for word in (*(each if upper else each[-1:]), *_in_one_word(each))}


def _without_copies(words: Sequence[str], ours: Sequence[Keyword]) -> list[str]:
    """Of a word that is there twice, one is a person's."""
    copies, counts = flat_copies(ours, words), Counter(words)
    return [word for word in words if plain(word) not in copies or counts[word] > 1]


def _in_one_word(keyword: Keyword) -> tuple[str, str]:
    """Some programs put the whole path in the flat field."""
    return "/".join(keyword), "|".join(keyword)


def is_cut_copy(word: str, subjects: Sequence[str]) -> bool:
    return len(word.encode()) > IPTC_KEYWORD_BYTES - 4 and any(each.startswith(word[:-1]) for each in subjects)
