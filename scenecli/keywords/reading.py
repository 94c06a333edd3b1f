"""The keywords that a person gave a photo."""

from dataclasses import dataclass

from scenecli.keywords.embedded import embedded_in
from scenecli.keywords.fields import Held, Keyword, distinct, is_persons
from scenecli.keywords.origins import Origins
from scenecli.keywords.packet import Packet, UnusableSidecar
from scenecli.keywords.sidecars import Sidecars, sidecar_bytes


@dataclass(frozen=True)
class PersonsKeywords:
    # Each once, as its levels: ("Places", "Spain"), or ("beach",).
    keywords: list[Keyword]
    # The reason for each file that could not be read, by its path. `keywords` may then be incomplete.
    unreadable: dict[str, str]


def persons_keywords(photo: str, sidecars: Sidecars) -> PersonsKeywords:
    """From the photo and its `sidecars`, which `Folders.sidecars` finds. Ours and darktable's own are left out.

    The answer holds for as long as the photo and the files in `sidecars.read` are unchanged.
    """
    embedded = embedded_in(photo)
    found: list[Keyword] = []
    inside = embedded.held.others
    unreadable = {photo: embedded.fault} if embedded.fault else {}
    for path in sidecars.read:
        try:
            if (data := sidecar_bytes(path)).strip():
                # What a shared sidecar notes is about another photo.
                origins = Origins(Packet(data), embedded.held if sidecars.own else Held([], []))
                found += origins.standing(origins.held.others)
                inside = origins.standing(inside) if sidecars.own else inside
        except UnusableSidecar as error:
            unreadable[path] = str(error)
    together = without_flat_copies(found, inside)
    return PersonsKeywords([keyword for keyword in together if is_persons(keyword)], unreadable)


def without_flat_copies(held: list[Keyword], elsewhere: list[Keyword]) -> list[Keyword]:
    """Both, each once. `Spain` from elsewhere adds nothing to `Places|Spain`."""
    known = {level for keyword in held for level in keyword}
    return distinct([*held, *(each for each in elsewhere if len(each) > 1 or each[0] not in known)])
