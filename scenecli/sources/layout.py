"""Classes and splits from the names of folders."""

import re
from collections import defaultdict
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.sources.entries import Entry, Scan, quoted
from scenecli.sources.labels import SPLIT_WORDS, class_key, split_named
from scenecli.sources.walk import Folder
from scenecli.wording import counted

_Parts = tuple[str, ...]
_SPLIT_WORD = re.compile("|".join(sorted(SPLIT_WORDS, key=len, reverse=True)))


def by_folders(root: Path, folders: list[Folder]) -> Scan:
    """The photos of `root/<class>/…` or `root/<split>/<class>/…`. There may be none."""
    holders = _class_holders(root, folders)
    entries: list[Entry] = []
    loose = 0
    class_folders: dict[_Parts, int] = defaultdict(int)
    for folder in folders:
        holder = next((parts for parts in holders if folder.parts[: len(parts)] == parts), None)
        label = folder.parts[len(holder)] if holder is not None and len(folder.parts) > len(holder) else ""
        if holder is None or not label.strip():
            loose += len(folder.photos)
            continue
        prefix, split = folder.prefix, holders[holder]
        entries += [
            Entry(prefix + name, label, split, None, size, mtime, ctime) for name, size, mtime, ctime in folder.photos
        ]
        class_folders[(*holder, label)] += len(folder.photos)

    notes = []
    if loose:
        notes.append(f"Left out {counted(loose, 'photo')} outside any class folder.")
    if empty := ["/".join(parts) for parts, photos in class_folders.items() if not photos]:
        notes.append(f"Class folders with no photos: {quoted(empty)}.")
    filled = [parts for parts, photos in class_folders.items() if photos]
    if len(filled) == 1 and any(folder.photos and len(folder.parts) > len(filled[0]) for folder in folders):
        notes.append(f"There is one class. If the folders inside it are the classes, add {root.joinpath(*filled[0])}.")
    return Scan(root, entries, [], notes)


def _class_holders(root: Path, folders: list[Folder]) -> dict[_Parts, str | None]:
    """The folders whose own folders are the classes, each with its split."""
    # Only folders that lead to photos count, so `annotations` beside `train` and `test` changes nothing.
    children: dict[_Parts, set[str]] = defaultdict(set)
    for folder in folders:
        if folder.photos:
            for depth, name in enumerate(folder.parts):
                children[folder.parts[:depth]].add(name)

    top: _Parts = ()
    while not _are_splits(top, children):
        if len(children[top]) != 1:
            _refuse_splits_among_classes(root, top, children)
            return {(): None}
        top += tuple(children[top])

    holders: dict[_Parts, str | None] = {}
    for name in children[top]:
        holder, split = (*top, name), split_named(name)
        # Archives often repeat the folder: seg_train/seg_train/<class>.
        if children[holder] == {name} and children[(*holder, name)]:
            holder += (name,)
        holders[holder] = split
    return holders


def _are_splits(parent: _Parts, children: dict[_Parts, set[str]]) -> bool:
    names = children[parent]
    if not names or not all(map(split_named, names)):
        return False
    # `train_station` and `test_track` with photos directly inside are classes.
    return any(children[(*parent, name)] for name in names) or all(class_key(name) in SPLIT_WORDS for name in names)


def _refuse_splits_among_classes(root: Path, parent: _Parts, children: dict[_Parts, set[str]]) -> None:
    """Stop where `train` and `test` hold class folders, but a stray sibling would turn them into classes."""
    splits = {name for name in children[parent] if split_named(name) and children[(*parent, name)]}
    # Splits are named alike (seg_train, seg_test). Classes are not (train_station, test_track).
    stems = {_SPLIT_WORD.sub("", class_key(name)) for name in splits}
    if len(splits) > len(stems):
        others = children[parent] - splits
        raise SceneError(
            f"{root.joinpath(*parent)} has the split folders {quoted(splits)} beside {quoted(others)}. "
            "Move what is not a split away, or add each split folder with --dataset NAME --split SPLIT."
        )
