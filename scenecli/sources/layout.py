"""Classes and splits from the names of folders, under a layout that is settled."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import takewhile
from typing import NamedTuple

from scenecli.sources.folder_names import is_container, plain_split, worded
from scenecli.sources.labels import class_key, split_named
from scenecli.sources.reading import OWN_FOLDER, Layout
from scenecli.sources.split_folders import Parts, Position, positions_of
from scenecli.sources.walk import is_library


class Classed(NamedTuple):
    label: str
    split: str | None
    # The folders above the class, and those below it.
    others: Parts


def classes_of(folders: Collection[Parts], layout: Layout) -> dict[Parts, Classed]:
    """Those of the `folders` that belong to a class."""
    if layout == OWN_FOLDER:
        return {parts: Classed(parts[-1], None, ()) for parts in folders if parts and parts[-1].strip()}
    if layout.literal:
        positions = {parts: _literal_position(parts, layout.first) for parts in folders}
    else:
        positions = positions_of(folders, layout.classes)
    # A wrapping folder that was renamed still wraps. One that appears beside it does not.
    wrapped = {parts: at for parts, at in positions.items() if at.levels[: len(layout.top)] == layout.top}
    classed = {}
    for parts, position in (wrapped or positions).items():
        names = _class_names(position.levels, layout)
        if "".join(names).strip() and (position.split or not layout.in_splits) and not any(map(is_library, parts)):
            others = position.levels[: layout.first - 1] + position.levels[layout.first - 1 + len(names) :]
            classed[parts] = Classed("/".join(names), position.split, others)
    return classed


def holding_other_classes(classed: Mapping[Parts, Classed], settled: Collection[str]) -> list[str]:
    """The labels, not among the `settled` ones, whose folders look like wrappers, or like parts, of known classes."""
    old = set(map(class_key, settled))
    known = set(map(class_key, worded({*settled, *(each.label for each in classed.values())})))
    met: dict[str, set[str]] = defaultdict(set)
    for each in classed.values():
        if (key := class_key(each.label)) not in old:
            met[each.label] |= set(map(class_key, each.others)) & known - {key}
    rearranged = len(old & set().union(*met.values())) > 1
    return sorted(label for label, classes in met.items() if len(classes) > 1 or (rearranged and classes))


def _class_names(levels: Parts, layout: Layout) -> Parts:
    names = levels[layout.first - 1 : layout.last]
    if layout.last is None:
        return names[:1] + tuple(takewhile(lambda name: worded([name]), names[1:]))
    return names


def _literal_position(parts: Parts, first: int) -> Position:
    split = next(filter(None, map(split_named, reversed(parts[: first - 1]))), None)
    return Position(parts, split, 0)


def could_be_class(name: str) -> bool:
    """Whether a folder's own name could say what its photos show. `train` could, and `train_images` could not."""
    return bool(name.strip()) and not is_container(name) and (name.casefold() == "train" or not plain_split(name))
