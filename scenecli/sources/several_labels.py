"""Noticing a list that gives a photo several labels, which must not pass for classes such as `forest;river`."""

import re
from collections import Counter
from collections.abc import Collection

_BRACKETED = re.compile(r"[\[{(].*,.*[\]})]", re.DOTALL)
_TITLES_OF_SEVERAL = ("tags", "keywords", "attributes")
_NUMBERS = re.compile(r"\d+([ ,]+\d+)+")


def several_in_one(labels: Collection[str], title: str = "") -> str | None:
    """One of a list's different `labels` that is really several, if there is such a one.

    Commas and spaces also occur within names. They divide only where the parts turn up in other labels too.
    """
    for label in sorted(labels):
        if re.search(r"\S\s*[;|]\s*\S", label) or _BRACKETED.fullmatch(label) or _NUMBERS.fullmatch(label):
            return label
    if joined := _joined(labels, ","):
        return joined[0]
    joined = _joined(labels, " ")
    stand_alone = any(word in labels for label in joined for word in label.split())
    if joined and ((stand_alone and 4 * len(joined) >= len(labels)) or title.casefold() in _TITLES_OF_SEVERAL):
        return joined[0]
    extended = _extended(labels)
    return extended[0] if extended and 4 * len(extended) >= len(labels) else None


def _extended(labels: Collection[str]) -> list[str]:
    """Those that are another label of several words with one word more, as sets of tags are."""
    words = {label: frozenset(label.split()) for label in labels}
    known = set(words.values())
    return sorted(label for label, own in words.items() if len(own) > 2 and any(own - {word} in known for word in own))


def _joined(labels: Collection[str], separator: str) -> list[str]:
    parts = {label: {part.strip() for part in label.split(separator)} - {""} for label in labels}
    uses = Counter(part for own in parts.values() for part in own)
    return sorted(
        label
        for label, own in parts.items()
        if len(own) > 1 and (all(uses[part] > 1 for part in own) or (separator == "," and not own.isdisjoint(labels)))
    )
