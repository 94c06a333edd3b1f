"""Where a person wrote each of their keywords, as noted in the sidecar.

Each program edits only its own fields, so a keyword that one place lacks may be new, or deleted. The note tells which.
It has a word for each keyword: a short hash, a colon, and a letter for each place.
"""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

from scenecli.keywords.fields import (
    HIERARCHY,
    SUBJECT,
    TAGS_LIST,
    Held,
    Keyword,
    as_in,
    distinct,
    identities_in,
    identity,
)
from scenecli.keywords.packet import Field, Packet

SEEN = Field("scenecli", "scenecli:ns:1.0/", "keywordsSeen", "")
_FIELDS = {"s": SUBJECT, "h": HIERARCHY, "t": TAGS_LIST}
# In the photo, and copied to the sidecar; in the photo, and never in the sidecar.
_PHOTO, _ONLY_PHOTO = "p", "o"


class Origins:
    """A sidecar and its photo, as they are before we change anything."""

    def __init__(self, packet: Packet, photo: Held) -> None:
        self._noted = dict(word.partition(":")[::2] for word in " ".join(packet.items(SEEN)).split())
        self._fields = {letter: identities_in(packet, field) for letter, field in _FIELDS.items()}
        self._photo = set(map(identity, [*photo.ours, *photo.others]))
        self.held = Held.of(packet)
        self.is_noted = bool(self._noted)

    def is_new(self, keyword: Keyword) -> bool:
        return _mark(keyword) not in self._noted

    def is_deleted(self, keyword: Keyword) -> bool:
        """From the whole sidecar, or from every place where the person wrote it, so that only our copies are left."""
        places = self._noted.get(_mark(keyword))
        if places is None or places == _ONLY_PHOTO:
            return False
        if keyword not in self.held.others and not self._places_in_sidecar(keyword):
            return True
        return bool(places) and all(self._has_left(keyword, place) for place in places)

    def standing(self, keywords: Sequence[Keyword]) -> list[Keyword]:
        return [keyword for keyword in keywords if not self.is_deleted(keyword)]

    def note(self, packet: Packet, keywords: Sequence[Keyword], is_first: bool) -> str:
        """For `packet` as we leave it. A first sidecar's fields are copies, whoever laid them out."""
        carried = set(map(identity, (Held.of(packet) if packet.changed else self.held).others))
        words = []
        for keyword in distinct(keywords):
            places = self._noted.get(_mark(keyword))
            if places is None or places == _ONLY_PHOTO:
                places = "" if is_first else self._places_in_sidecar(keyword)
                if not places and identity(keyword) in self._photo:
                    places = _PHOTO if identity(keyword) in carried else _ONLY_PHOTO
            words.append(f"{_mark(keyword)}:{places}")
        return " ".join(sorted(words))

    def _places_in_sidecar(self, keyword: Keyword) -> str:
        return "".join(letter for letter, field in _FIELDS.items() if as_in(keyword, field) in self._fields[letter])

    def _has_left(self, keyword: Keyword, place: str) -> bool:
        """A place with no keyword at all may have been stripped by a program, which is no decision about this one."""
        if place in _FIELDS:
            return bool(self._fields[place]) and as_in(keyword, _FIELDS[place]) not in self._fields[place]
        return bool(self._photo) and identity(keyword) not in self._photo


@lru_cache(4096)
def _mark(keyword: Keyword) -> str:
    return hashlib.sha256("\0".join(identity(keyword)).encode()).hexdigest()[:8]
