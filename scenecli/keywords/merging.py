"""Bring our keywords in a packet up to date, so that every program still shows all of a person's.

Programs read only the first field that they find: Immich and digiKam TagsList, darktable hierarchicalSubject. So a
field that we start gets all of the person's keywords, and later gets those that they add elsewhere.
"""

from collections.abc import Mapping, Sequence

from scenecli.keywords.fields import (
    FLAT,
    HIERARCHY,
    LEVELLED,
    ROOT,
    SUBJECT,
    TAGS_LIST,
    Held,
    Keyword,
    as_in,
    distinct,
    flat_copies,
    identities_in,
    identity,
    levels,
    plain,
)
from scenecli.keywords.origins import SEEN, Origins
from scenecli.keywords.packet import Field, Packet, storable
from scenecli.keywords.reading import without_flat_copies

# The level below ROOT. A command replaces only the branches of the models that it uses.
BUILT_IN, CUSTOM = "Built-in", "Custom"
# Our keywords, by branch.
Branches = Mapping[str, Sequence[Keyword]]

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


def merge(packet: Packet, branches: Branches, photo: Held, borrowed: Sequence[Keyword] | None = None) -> None:
    """For a photo's first sidecar, `borrowed` holds the person's keywords in the shared sidecars that it will hide."""
    origins, is_first = Origins(packet, photo), borrowed is not None
    held, ours = origins.held, replaced(origins.held.ours, branches)
    if not (ours or held.ours or origins.is_noted):
        return
    known = without_flat_copies(held.others, without_flat_copies(list(borrowed or []), photo.others))
    persons = origins.standing(known)
    # What a field of the person's own left out was hidden before we came.
    has_come = is_first or origins.is_noted or held.ours
    fresh = [keyword for keyword in persons if has_come and origins.is_new(keyword)]
    namesakes = flat_namesakes(packet, origins.standing(held.others), [*held.ours, *ours])
    for field in (SUBJECT, HIERARCHY, TAGS_LIST):
        include(packet, field, [*(fresh if packet.items(field) else persons), *namesakes, *ours])
    remove_keywords(packet, [*held.ours, *held.others], staying=[*ours, *persons])
    # A deleted keyword stays noted while the photo has it, so that it is not copied again.
    inside = set(map(identity, photo.others))
    note = origins.note(packet, [*persons, *(each for each in known if identity(each) in inside)], is_first)
    if note != " ".join(packet.items(SEEN)):
        packet.remove(SEEN)
        packet.add(SEEN, [note] if note else [])


def replaced(ours: Sequence[Keyword], branches: Branches) -> list[Keyword]:
    kept = [keyword for keyword in ours if not branches.keys() & keyword[1:2]]
    return distinct([*kept, *(keyword for own in branches.values() for keyword in own)])


def flat_namesakes(packet: Packet, persons: Sequence[Keyword], ours: Sequence[Keyword]) -> list[Keyword]:
    """A person's flat `beach` would pass for the copy of ours, unless it is in the levelled fields as well."""
    words = {plain(level) for keyword in ours for level in keyword}
    alike = [keyword for keyword in persons if len(keyword) == 1 and plain(keyword[0]) in words]
    return [each for each in alike if not any(identity(each) in identities_in(packet, field) for field in LEVELLED)]


def include(packet: Packet, field: Field, keywords: Sequence[Keyword]) -> None:
    present, missing = identities_in(packet, field), []
    for keyword in keywords:
        if as_in(keyword, field) not in present:
            present.add(as_in(keyword, field))
            missing.append(spelled(keyword, field))
    packet.add(field, missing)


def remove_keywords(packet: Packet, keywords: Sequence[Keyword], staying: Sequence[Keyword]) -> None:
    """From every field, but for those that are `staying`."""
    gone = set(map(identity, keywords)) - set(map(identity, staying))
    if not gone:
        return
    for field in LEVELLED:
        packet.remove(field, {text for text in packet.items(field) if identity(levels(text, field)) in gone})
    for field in FLAT:
        packet.remove(field, stale_words(packet.items(field), list(gone), staying))
    if not staying:
        mirrors = {text for text in packet.items(_CATEGORIES) if ROOT in text}
        packet.remove(_CATEGORIES, {text for text in mirrors if text.count('Assigned="1"') == len(gone)})


def stale_words(words: Sequence[str], keywords: Sequence[Keyword], staying: Sequence[Keyword]) -> set[str]:
    """The flat `words` that are copies of `keywords`, and of none that is `staying`."""
    needed = flat_copies(staying, words) | {plain(level) for each in staying if each[0] != ROOT for level in each}
    copies = flat_copies(keywords, words) - needed
    return {word for word in words if plain(word) in copies}
