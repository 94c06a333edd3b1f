"""Bring our keywords in a packet up to date, so that every program still shows all of a person's.

Programs read only the first field that they find: Immich and digiKam TagsList, darktable hierarchicalSubject. So a
field that we start gets all of the person's keywords, and later gets those that they add elsewhere. Each program also
edits only its own fields, so a keyword that one field lacks may be new, or deleted. SEEN tells which.
"""

import hashlib
from collections.abc import Mapping, Sequence

from scenecli.keywords.fields import (
    HIERARCHY,
    LEVELLED,
    ROOT,
    SUBJECT,
    TAGS_LIST,
    Held,
    Keyword,
    distinct,
    flat_copies,
    identity,
    keywords_in,
    levels,
    plain,
)
from scenecli.keywords.packet import Field, Packet, storable
from scenecli.keywords.reading import without_flat_copies

# The level below ROOT. A command replaces only the branches of the models that it uses.
BUILT_IN, CUSTOM = "Built-in", "Custom"
# Our keywords, by branch.
Branches = Mapping[str, Sequence[Keyword]]

# A short hash for each of the person's keywords, as they were when we last wrote.
SEEN = Field("scenecli", "scenecli:ns:1.0/", "keywordsSeen", "")
# All keywords in one text, which digiKam writes, and reads where the other fields are empty.
_CATEGORIES = Field("acdsee", "http://ns.acdsee.com/iptc/1.0/", "categories", "")
_FULL_WIDTH = {"|": "｜", "/": "／", ",": "，"}


def our_keyword(branch: str, group: str | None, label: str) -> Keyword:
    # darktable cuts a keyword in two at a comma.
    word = storable(label).strip().replace(",", _FULL_WIDTH[","])
    return (ROOT, branch, group, word) if group else (ROOT, branch, word)


def spelled(keyword: Keyword, field: Field) -> str:
    """A separator inside a level is written full-width. So is | in TagsList, which digiKam copies to the others."""
    if not field.separator:
        return keyword[-1]
    signs = str.maketrans({sign: _FULL_WIDTH[sign] for sign in ("|", field.separator)})
    return field.separator.join(level.translate(signs) for level in keyword)


def merge(packet: Packet, branches: Branches, elsewhere: list[Keyword], is_new: bool = False) -> None:
    """`elsewhere` holds the person's keywords in the files that this one can hide, such as the photo."""
    held = Held.of(packet)
    wanted = [keyword for own in branches.values() for keyword in own]
    seen = " ".join(packet.items(SEEN)).split()
    if not (wanted or held.ours or seen):
        return
    ours = distinct([*(each for each in held.ours if not branches.keys() & each[1:2]), *wanted])
    persons = without_flat_copies(held.others, elsewhere)
    if is_new or seen or held.ours:
        fresh = [each for each in persons if _mark(each) not in seen]
        carried = {SUBJECT: fresh, HIERARCHY: fresh, TAGS_LIST: fresh}
    else:
        # What a TagsList of the person's own leaves out was hidden before we came. The other two fields get the
        # photo's keywords, since embedding them for Lightroom replaces those in the photo.
        embedded = persons[len(held.others) :]
        carried = {SUBJECT: embedded, HIERARCHY: embedded, TAGS_LIST: []}
    namesakes = _flat_namesakes(packet, held.others, [*held.ours, *wanted])
    for field, keywords in carried.items():
        _include(packet, field, [*(keywords if packet.items(field) else persons), *namesakes, *ours])
    _remove_stale(packet, held.ours, ours, persons)
    if packet.changed:
        packet.remove(SEEN)
        packet.add(SEEN, [" ".join(map(_mark, persons))] if persons else [])


def _flat_namesakes(packet: Packet, persons: Sequence[Keyword], ours: Sequence[Keyword]) -> list[Keyword]:
    """A person's flat `beach` would pass for the copy of ours, unless it is in the levelled fields as well."""
    words = {plain(level) for keyword in ours for level in keyword}
    alike = [keyword for keyword in persons if len(keyword) == 1 and plain(keyword[0]) in words]
    levelled = {identity(each) for field in LEVELLED for each in keywords_in(packet, field)} if alike else set()
    return [keyword for keyword in alike if identity(keyword) not in levelled]


def _include(packet: Packet, field: Field, keywords: Sequence[Keyword]) -> None:
    if field.separator:
        present = set(map(identity, keywords_in(packet, field)))
    else:
        present, keywords = {(plain(word),) for word in packet.items(field)}, [each[-1:] for each in keywords]
    packet.add(field, [spelled(each, field) for each in distinct(keywords) if identity(each) not in present])


def _remove_stale(packet: Packet, old: list[Keyword], new: list[Keyword], persons: list[Keyword]) -> None:
    current = set(map(identity, new))
    stale = [keyword for keyword in old if identity(keyword) not in current]
    if not stale:
        return
    gone = set(map(identity, stale))
    for field in LEVELLED:
        packet.remove(field, {text for text in packet.items(field) if identity(levels(text, field)) in gone})
    words = packet.items(SUBJECT)
    copies = flat_copies(stale, words) - flat_copies(new, words) - {plain(level) for each in persons for level in each}
    packet.remove(SUBJECT, {word for word in words if plain(word) in copies})
    if not (new or persons):
        mirrors = {text for text in packet.items(_CATEGORIES) if ROOT in text}
        packet.remove(_CATEGORIES, {text for text in mirrors if text.count('Assigned="1"') == len(stale)})


def _mark(keyword: Keyword) -> str:
    return hashlib.sha256("\0".join(identity(keyword)).encode()).hexdigest()[:8]
