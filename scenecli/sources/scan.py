"""What a folder, a list or a zip holds. No photo is decoded here."""

import os
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.sources.columns import NotAList, PhotosAbsent
from scenecli.sources.entries import Entry, Scan, Skipped, quoted
from scenecli.sources.labels import common_spellings, split_named
from scenecli.sources.layout import by_folders
from scenecli.sources.lists import LIST_SUFFIXES, Listed, combine, read_list
from scenecli.sources.tables import labels_file
from scenecli.sources.walk import Folder, is_hidden, passed_over, walk
from scenecli.wording import counted

__all__ = ["Entry", "Scan", "Skipped", "scan"]


def scan(source: Path, unpack_into: Path, labelled: bool = True) -> Scan:
    """The photos of `source`, sorted by path, with one spelling for each class. A zip is unpacked first."""
    suffix = source.suffix.lower()
    if os.path.isdir(source):
        found = _scan_folder(source.resolve(), labelled)
    elif not os.path.exists(source):
        raise SceneError(f"There is no {source}. Give a folder of photos, a list or a zip.")
    elif os.path.isfile(source) and suffix == ".zip":
        found = _scan_zip(source.resolve(), unpack_into, labelled)
    elif os.path.isfile(source) and suffix in LIST_SUFFIXES:
        root = source.parent.resolve()
        found = combine(root, [read_list(root / source.name, labelled)], labelled)
    else:
        raise SceneError(f"{source} is not a source. Give a folder, a zip, or a list ({', '.join(LIST_SUFFIXES)}).")
    if not found.entries:
        raise _nothing_usable(source, found, labelled)

    spellings = common_spellings(entry.label for entry in found.entries if entry.label)
    respelled = {label: spelling for label, spelling in spellings.items() if label != spelling}
    entries = [
        entry._replace(label=respelled[entry.label]) if entry.label in respelled else entry for entry in found.entries
    ]
    entries.sort(key=lambda entry: entry.path)
    skipped = {item.path: item for item in found.skipped}
    return Scan(found.root, entries, sorted(skipped.values()), found.notes)


def _scan_folder(root: Path, labelled: bool) -> Scan:
    folders = list(walk(str(root)))
    lists: list[Listed] = []
    if not labelled:
        found = Scan(root, [entry for folder in folders for entry in _unlabelled(folder)], [], [])
    else:
        # Lists named for splits outrank the folders. Other lists count only where the folders give no classes.
        names = [name for name in folders[0].others if name.lower().endswith(LIST_SUFFIXES) and not is_hidden(name)]
        lists, unused = _read_lists(root, [name for name in names if split_named(Path(name).stem)])
        if not lists:
            found = by_folders(root, folders)
            if len({entry.label for entry in found.entries}) < 2:
                lists, unused = _read_lists(root, names)
            elif tables := [name for name in names if name.lower().endswith((".csv", ".tsv"))]:
                found.notes.append(f"The folders give the classes. To use a list, add that file: {quoted(tables)}.")
        if lists:
            found = _by_lists(root, lists, folders)
        found.notes.extend(unused)

    used = {path.name for listed in lists for path in (listed.source, labels_file(listed.source)) if path}
    others = (name for folder in folders for name in folder.others if folder.parts or name not in used)
    skipped = found.skipped + [item for folder in folders for item in folder.skipped]
    return Scan(root, found.entries, skipped, found.notes + passed_over(others))


def _unlabelled(folder: Folder) -> list[Entry]:
    prefix = folder.prefix
    return [Entry(prefix + name, None, None, None, size, mtime, ctime) for name, size, mtime, ctime in folder.photos]


def _read_lists(root: Path, names: list[str]) -> tuple[list[Listed], list[str]]:
    """The lists among these files, and notes on those that name photos which are not there."""
    lists, notes = [], []
    for name in sorted(names):
        if os.path.isfile(root / name):
            try:
                lists.append(read_list(root / name))
            except NotAList:
                continue
            except PhotosAbsent as error:
                notes.append(f"Did not use {error}")
    return lists, notes


def _by_lists(root: Path, lists: list[Listed], folders: list[Folder]) -> Scan:
    found = combine(root, lists)
    listed = {entry.path for one in lists for _, entry in one.entries} | {item.path for item in found.skipped}
    if unlisted := sum(entry.path not in listed for folder in folders for entry in _unlabelled(folder)):
        found.notes.append(f"Left out {counted(unlisted, 'photo')} that no list names.")
    return found


def _scan_zip(archive: Path, unpack_into: Path, labelled: bool) -> Scan:
    from scenecli.sources.archive import unpack

    root, refused = unpack(archive, unpack_into.resolve())
    found = _scan_folder(_unwrapped(root), labelled)
    # A list in someone else's zip must not reach for the user's own files.
    inside = []
    for entry in found.entries:
        if os.path.isabs(entry.path) or entry.path.startswith("../"):
            refused.append(Skipped(entry.path, "points outside the zip"))
        else:
            inside.append(entry)
    return Scan(found.root, inside, found.skipped + refused, found.notes)


def _unwrapped(root: Path) -> Path:
    """The one folder that wraps a zip's dataset, or `root` if there is none."""
    folders, has_lists = _contents(root)
    if len(folders) != 1 or has_lists or any(map(named_like_photo, os.listdir(root))):
        return root
    inner, has_lists = _contents(folders[0])
    is_split = split_named(folders[0].name) and not all(split_named(folder.name) for folder in inner)
    return folders[0] if has_lists or (inner and not is_split) else root


def _contents(folder: Path) -> tuple[list[Path], bool]:
    """The folders in `folder`, and whether it holds a list. A plain `.txt` is more often a note."""
    items = list(folder.iterdir())
    lists = (item for item in items if item.suffix.lower() in LIST_SUFFIXES)
    has_lists = any(item.suffix.lower() != ".txt" or split_named(item.stem) for item in lists)
    return [item for item in items if item.is_dir()], has_lists


def _nothing_usable(source: Path, found: Scan, labelled: bool) -> SceneError:
    causes = found.notes[:2] + [f"Skipped '{path}': {why}." for path, why in found.skipped[:1]]
    if labelled:
        remedy = "Put the photos in one folder per class, list them with their labels, or add them with --unlabelled."
    else:
        remedy = "Give a folder that holds some."
    return SceneError(" ".join([f"Found no {'labelled ' * labelled}photos in {source}.", *causes, remedy]))
