"""The keywords that a person gave a photo."""

from dataclasses import dataclass

from scenecli.keywords.embedded import embedded_in
from scenecli.keywords.fields import Held, Keyword, distinct, is_persons
from scenecli.keywords.packet import Packet, UnusableSidecar
from scenecli.keywords.sidecars import Sidecars, sidecar_bytes


@dataclass(frozen=True)
class PersonsKeywords:
    # Each once, as its levels: ("Places", "Spain"), or ("beach",).
    keywords: list[Keyword]
    # The reason for each sidecar that could not be read, by its path. `keywords` may then be incomplete.
    unreadable: dict[str, str]


def persons_keywords(photo: str, sidecars: Sidecars) -> PersonsKeywords:
    """From the photo and its `sidecars`, which `Folders.sidecars` finds. Ours and darktable's own are left out.

    The answer holds for as long as the photo and the files in `sidecars.read` are unchanged.
    """
    found: list[Keyword] = []
    unreadable = {}
    for path in sidecars.read:
        try:
            if data := sidecar_bytes(path):
                found += Held.of(Packet(data)).others
        except UnusableSidecar as error:
            unreadable[path] = str(error)
    together = without_flat_copies(found, embedded_in(photo).keywords)
    return PersonsKeywords([keyword for keyword in together if is_persons(keyword)], unreadable)


def without_flat_copies(held: list[Keyword], elsewhere: list[Keyword]) -> list[Keyword]:
    """Both, each once. `Spain` from elsewhere adds nothing to `Places|Spain`."""
    known = {level for keyword in held for level in keyword}
    return distinct([*held, *(each for each in elsewhere if len(each) > 1 or each[0] not in known)])
