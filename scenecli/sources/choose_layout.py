"""Which level of folders names the classes, weighed from the shape of the tree."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from scenecli.sources.entries import quoted
from scenecli.sources.folder_names import (
    is_container,
    is_date,
    is_for_prediction,
    is_never_a_class,
    is_set_aside,
    is_weekday,
    worded,
)
from scenecli.sources.labels import class_key, natural_order
from scenecli.sources.layout import classes_of, could_be_class, holding_other_classes
from scenecli.sources.reading import OWN_FOLDER, Layout
from scenecli.sources.refusals import Ambiguous, depth_flag, naming
from scenecli.sources.split_folders import Parts, Position, Tree, positions_of, tree_of

_NEARLY_ALL = 0.8
_EXCLUDE = "--exclude NAME leaves a folder out, and --unlabelled takes the photos without labels."


def choose_layout(root: Path, folders: Mapping[Parts, int]) -> Layout:
    """`folders` are those that hold photos, with how many. Raises `Ambiguous` where two levels are plausible."""
    positions = positions_of(folders)
    inside = [at for parts, at in positions.items() if at.split or not _is_beside_splits(parts, positions.values())]
    tree = tree_of(at.levels for at in inside)
    filled = {at.levels for at in inside if at.split is None or not tree[at.levels]}
    top: Parts = ()
    while not _are_initials(top, tree, filled) and _has_wrapper(top, tree, filled, inside):
        top += tuple(tree[top])

    depth = len(top) + 1
    initials = _are_initials(top, tree, filled)
    if initials and not _could_be_letters(top, tree):
        return _settled(folders, Layout(depth + 1, None, top=top))
    layout = _settled(folders, Layout(depth, depth, top=top))
    _refuse_strays(root, folders, positions, layout)
    classed = classes_of(folders, layout)
    sizes: Counter[str] = Counter()
    for parts, each in classed.items():
        sizes[each.label] += folders[parts]
    if cause := _doubt(top, tree, filled, sizes, initials):
        levels = [(depth, depth), (depth + 1, depth + 1), (depth, depth + 1)]
        choices = {depth_flag(each): labels_under(folders, at_depth(folders, each)) for each in levels}
        raise Ambiguous(f"In {root}, {cause}.", choices, _EXCLUDE)
    odd = [name for name in layout.classes if is_never_a_class(name) or is_set_aside(name)]
    odd = odd or holding_other_classes(classed, ())
    if odd or (len(layout.classes) == 1 and is_container(layout.classes[0])):
        odd = odd or list(layout.classes)
        choices = {
            naming("--exclude", odd): set(layout.classes) - set(odd),
            depth_flag((depth, depth)): {*layout.classes},
        }
        raise Ambiguous(
            f"In {root}, {quoted(odd)} would be a class, but seems only to hold photos.",
            choices,
            "If a file gives the labels, save it as CSV beside the photos. --unlabelled takes them without labels.",
        )
    return layout


def at_depth(folders: Collection[Parts], levels: tuple[int, int]) -> Layout:
    """The layout that `--class-depth` asks for. Split folders count as levels only if nothing else is that deep."""
    layout = _settled(folders, Layout(*levels))
    literal = _settled(folders, Layout(*levels, literal=True))
    return layout if len(layout.classes) > 1 or len(literal.classes) <= len(layout.classes) else literal


def layout_for_list(root: Path, folders: Collection[Parts]) -> Layout | None:
    """For photos that a list names: each one's own folder, unless that is a date or the like, or under an initial."""
    own = {parts[-1] for parts in folders if parts}
    plausible = all(could_be_class(name) and not is_date(name) for name in own)
    try:
        layout = choose_layout(root, dict.fromkeys(folders, 0))
        if len(layout.classes) > 1 and (layout.last is None or not plausible):
            return layout
    except Ambiguous:
        pass
    return OWN_FOLDER if sum(map(could_be_class, own)) > 1 else None


def labels_under(folders: Collection[Parts], layout: Layout) -> set[str]:
    return {each.label for each in classes_of(folders, layout).values()}


def _settled(folders: Collection[Parts], layout: Layout) -> Layout:
    """With its classes, and whether they all lie in split folders."""
    classed, positions = classes_of(folders, layout), positions_of(folders)
    below = {
        class_key(each.label)
        for parts, each in classed.items()
        if each.split and positions[parts].above_split < layout.first
    }
    in_splits = bool(below) and not any(class_key(each.label) in below for each in classed.values() if not each.split)
    classes = {each.label for each in classed.values() if each.split or not in_splits}
    return replace(layout, in_splits=in_splits, classes=tuple(natural_order(classes)))


def _is_beside_splits(parts: Parts, positions: Iterable[Position]) -> bool:
    """Whether it is the part without labels, such as `seg_pred`, of a dataset that has split folders."""
    return any(map(is_for_prediction, parts)) and any(at.split for at in positions)


def _are_initials(parent: Parts, tree: Tree, filled: set[Parts]) -> bool:
    """Whether its folders only sort the classes by their first letters, as in `a/abbey` and `b/beach`."""
    letters = tree[parent]
    if not letters or not all(len(name) == 1 and name.isalpha() and (*parent, name) not in filled for name in letters):
        return False
    names = [(letter, name) for letter in letters for name in tree[(*parent, letter)]]
    if all(class_key(name).startswith(class_key(letter)) for letter, name in names):
        return True
    return len(letters) > 1 and len(worded({name for _, name in names})) == len(names)


def _could_be_letters(parent: Parts, tree: Tree) -> bool:
    """Whether letters that look like initials may be the classes: they are capitals, and each has just one folder."""
    letters = tree[parent]
    return len(letters) > 1 and all(letter.isupper() and len(tree[(*parent, letter)]) == 1 for letter in letters)


def _has_wrapper(parent: Parts, tree: Tree, filled: set[Parts], positions: list[Position]) -> bool:
    """Whether its only folder holds the dataset, rather than being its only class."""
    if len(tree[parent]) != 1:
        return False
    only = (*parent, *tree[parent])
    if any(at.split and at.above_split == len(only) for at in positions):
        return True
    inside = tree[only]
    if is_container(only[-1]):
        return bool(inside)
    return only not in filled and bool(worded(inside) or any(map(is_container, inside)))


def _refuse_strays(root: Path, folders: Collection[Parts], positions: dict[Parts, Position], layout: Layout) -> None:
    strays = {
        "/".join(parts[: layout.first])
        for parts, at in positions.items()
        if not at.split and len(parts) >= layout.first and not any(map(is_for_prediction, parts))
    }
    splits = {
        "/".join(parts[: layout.first]) for parts, at in positions.items() if at.split and at.above_split < layout.first
    }
    if strays and splits and (layout.in_splits or len(classes_of(folders, layout)) < len(strays) + len(splits)):
        flag = naming("--exclude", sorted(strays))
        literal = Layout(layout.first, layout.first, literal=True)
        raise Ambiguous(
            f"{root} has the split folders {quoted(splits)} beside {quoted(strays)}.",
            {flag: layout.classes}
            if layout.in_splits
            else {depth_flag((layout.first, layout.first)): labels_under(folders, literal)},
            "Or add each folder with `scene add FOLDER --dataset NAME --split SPLIT`.",
        )


def _doubt(parent: Parts, tree: Tree, filled: set[Parts], sizes: Counter[str], initials: bool) -> str | None:
    """Why the folders inside the classes could be the classes instead, if they could. `sizes` count their photos."""
    names = tree[parent]
    if len(names) == 1:
        (only,) = names
        if len(inside := [name for name in tree[(*parent, only)] if not is_date(name)]) > 1:
            return f"'{only}' could be the only class, or hold the classes {quoted(inside)}"
        return None
    words = {name: worded(tree[(*parent, name)]) for name in names if (*parent, name) not in filled}
    uses = Counter(name for inside in words.values() for name in inside)
    divided = sum(len(inside) > 1 for inside in words.values())
    mostly_bare = 2 * sum(map(bool, words.values())) >= len(names)
    repeated = sum(count > 1 for count in uses.values()) > 1 or (divided and mostly_bare and uses.total() > len(uses))
    if (
        2 * divided >= len(names) > 0
        or repeated
        or initials
        or (len(uses) > 1 and mostly_bare and not worded(names))
        or _hold_numbered_classes({name: tree[(*parent, name)] for name in words}, names)
    ):
        return f"the classes could be {quoted(names)}, or the folders inside them"
    for name, divisions in words.items():
        if len(divisions) > 1 and sizes[name] > _NEARLY_ALL * sizes.total():
            return f"'{name}' has nearly all the photos, and could be a class or hold the classes {quoted(divisions)}"
    return None


def _hold_numbered_classes(inside: Mapping[str, set[str]], names: Collection[str]) -> bool:
    """Whether folders that are named like patients or days share subfolders that are numbered like classes."""
    uses = Counter(name for each in inside.values() for name in each)
    shared = [int(name) for name, count in uses.items() if name.isdecimal() and len(name) < 4 and count > 1]
    if len(shared) < 2 or 2 * len(inside) <= len(names):
        return False
    return all(map(is_weekday, names)) or (0 in shared and not worded(names))
