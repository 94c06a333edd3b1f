"""Which folders are splits. A name alone is not enough, since a class may be called `train`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from scenecli.sources.folder_names import (
    beside_split,
    is_container,
    is_for_prediction,
    plain_split,
    splits_among,
    worded,
)
from scenecli.sources.labels import class_key, split_named

# The names that lead from the root to a folder.
Parts = tuple[str, ...]
Tree = Mapping[Parts, set[str]]


class Position(NamedTuple):
    """A folder's path, taken apart."""

    # Its names, without the split folders.
    levels: Parts
    split: str | None
    # How many of the `levels` lie above the split folder.
    above_split: int


def tree_of(folders: Iterable[Parts]) -> Tree:
    """The names under each folder that lead to one of `folders`."""
    children: dict[Parts, set[str]] = defaultdict(set)
    for parts in folders:
        for depth, name in enumerate(parts):
            children[parts[:depth]].add(name)
    return children


def positions_of(folders: Collection[Parts], classes: Collection[str] = ()) -> dict[Parts, Position]:
    """`folders` are those that hold photos. `classes` are names that are known to be classes."""
    tree, known = tree_of(folders), set(map(class_key, classes))
    splits = {
        (*parent, name): split for parent in list(tree) for name, split in _splits_in(parent, tree, known).items()
    }
    if len(splits) == 1 and len(only := next(iter(splits))) > 1 and not tree[only]:
        # One `vehicles/train` full of photos divides nothing.
        splits = {}
    return {parts: _position(parts, tree, splits) for parts in folders}


def _splits_in(parent: Parts, tree: Tree, known: set[str]) -> dict[str, str]:
    names = tree[parent]
    named = splits_among(names)
    if not named:
        return {}
    alike = defaultdict(set)
    for name, split in named.items():
        alike[beside_split(name)].add(split)
    alone = all(name in named or is_for_prediction(name) for name in names)
    classes = known | set(map(class_key, names))

    def is_split(name: str) -> bool:
        inside = tree[(*parent, name)]
        if 2 * len(classes.intersection(map(class_key, inside)) - {class_key(name)}) > len(inside):
            return True
        has_twin = len(alike[beside_split(name)]) > 1
        if class_key(name) in known:
            return alone and has_twin and not known.issuperset(map(class_key, names))
        return has_twin or (alone and bool(plain_split(name) or worded(inside)))

    return {name: split for name, split in named.items() if is_split(name)}


def _position(parts: Parts, tree: Tree, splits: Mapping[Parts, str]) -> Position:
    start = next((depth for depth in range(len(parts)) if parts[: depth + 1] in splits), None)
    if start is None:
        return Position(parts, None, len(parts))
    split, end = splits[parts[: start + 1]], start + 1
    # A split's only folder may just wrap it: seg_train/seg_train, val/images.
    while end < len(parts) and len(tree[parts[:end]]) == 1:
        if not (is_container(parts[end]) or split_named(parts[end]) == split_named(parts[start])):
            break
        end += 1
    return Position(parts[:start] + parts[end:], split, start)
