"""What the cells of a column show: sets of labels, or names that only have several words or levels."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import combinations

from scenecli.sources.label_cells import (
    TITLES_OF_SEVERAL,
    are_flags,
    has_other_structure,
    names_in_cell,
    places_set,
    rare_separator,
    separator_of,
    written_as_list,
)
from scenecli.sources.labels import class_key

_BRACKETED = re.compile(r"[\[{(].*,.*[\]})]", re.DOTALL)
_NUMBERS = re.compile(r"-?\d+(\.0)?([ ,]+-?\d+(\.0)?)+")


def overlap_freely(sets: Collection[Collection[str]]) -> bool:
    """Whether these are sets of labels, rather than the levels of a hierarchy or the words of names.

    They differ in size, and most of those with several have two labels that each occur without the other too.
    """
    distinct = {frozenset(map(class_key, names)) for names in sets}
    uses = Counter(name for names in distinct for name in names)
    pairs = {names: list(combinations(sorted(names)[:30], 2)) for names in distinct if len(names) > 1}
    together = Counter(pair for own in pairs.values() for pair in own)
    free = sum(any(together[a, b] < min(uses[a], uses[b]) for a, b in own) for own in pairs.values())
    return len({len(names) for names in distinct if names}) > 1 and 2 * free > len(pairs)


def could_be_names(cells: Collection[Sequence[str]], separator: str) -> bool:
    """Whether the order of the parts is that of names, though they overlap freely.

    In a hierarchy each part keeps its level, as `pool` does in `indoor|pool` and `outdoor|pool`. In a phrase a word
    either leads or follows, as in `forest road` and `Paris, Texas`, while some tag does both.
    """
    levels = defaultdict(set)
    for parts in cells:
        for level, part in enumerate(parts):
            levels[class_key(part)].add(level)
    leading = {class_key(part) for parts in cells for part in parts[:-1]}
    following = {class_key(part) for parts in cells for part in parts[1:]}
    is_hierarchy = all(len(own) == 1 for own in levels.values())
    return is_hierarchy or separator in "+/" or (separator in ", " and leading.isdisjoint(following))


def separator_for(cells: Collection[str], titles: Collection[str]) -> str:
    """Spaces divide only where the words recur as tags do."""
    like_tags = any(several_in_one(cells, title) for title in titles)
    return separator_of(cells, spaces_divide=like_tags or overlap_freely([cell.split() for cell in cells]))


def names_if_several(cells: Collection[str], title: str) -> set[str]:
    """The labels that a column gives when it is read as multi-label."""
    separator = separator_for(cells, [title])
    sets = [names_in_cell(cell, separator) for cell in cells]
    by_place = are_flags(sets)
    return {name for names in sets for name in (places_set(names) if by_place else names)}


def several_in_one(labels: Collection[str], title: str = "") -> str | None:
    """One of a list's different `labels` that is really several, if there is such a one.

    Commas and spaces also occur within names. They divide only where the parts turn up in other labels too.
    """
    for label in sorted(labels):
        if (written_as_list(label) and not label[1:2].isdecimal()) or has_other_structure(label):
            return label
        if re.search(r"\S\s*[;|]\s*\S", label) or _BRACKETED.fullmatch(label) or _NUMBERS.fullmatch(label):
            return label
    if joined := _joined(labels, rare_separator(labels) or ",") or _joined(labels, ","):
        return joined[0]
    joined = _joined(labels, " ")
    stand_alone = any(word in labels for label in joined for word in label.split())
    if joined and ((stand_alone and 4 * len(joined) >= len(labels)) or title.casefold() in TITLES_OF_SEVERAL):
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
