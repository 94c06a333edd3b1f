"""Reading a source by its settled plan. Nothing here chooses a list, a column or a level."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from scenecli.errors import SceneError
from scenecli.sources.columns import settled_columns
from scenecli.sources.combining import combine
from scenecli.sources.contents import Contents, folder_of
from scenecli.sources.entries import Entry, Found, Skipped, quoted
from scenecli.sources.folder_names import is_set_aside
from scenecli.sources.layout import classes_of, holding_other_classes
from scenecli.sources.lists import Listed, read_list, unused_columns
from scenecli.sources.numbering import named
from scenecli.sources.one_hot_doubts import refuse_changed_columns
from scenecli.sources.reading import Layout, ListPlan, Plan
from scenecli.sources.refusals import AFRESH, SourceAway, naming
from scenecli.sources.several_labels import refuse_missing_values, refuse_several_in_a_row
from scenecli.sources.sheet import open_sheet
from scenecli.sources.split_folders import positions_of
from scenecli.wording import counted


def follow(contents: Contents, plan: Plan, labelled: bool = True, adding: bool = False) -> Found:
    if plan.lists:
        lists = [_read(contents, each) for each in plan.lists]
        found = by_lists(contents, plan, lists, labelled)
        return found._replace(notes=unused_columns(lists) + found.notes) if adding else found
    if labelled and plan.unlisted:
        return _by_folders(contents, plan.unlisted)
    entries = [
        Entry(folder.prefix + name, None, None, None, size, mtime, ctime)
        for folder in contents.folders
        for name, size, mtime, ctime in folder.photos
    ]
    return Found(entries, [], [])


def by_lists(contents: Contents, plan: Plan, lists: Sequence[Listed], labelled: bool = True) -> Found:
    combined = combine(lists, plan.multi_label)
    skipped = [item for listed in lists for item in listed.skipped]
    skipped += [Skipped(path, why) for path, why in combined.disputed.items()]
    notes = [note for listed in lists for note in listed.notes]
    if combined.straddling:
        photos = counted(len(combined.straddling), "photo")
        notes.append(f"Kept {photos} listed in two splits in the earlier (train, val, test).")
    entries = combined.spread()
    if not labelled:
        return Found(entries, skipped, notes)

    entries = _with_folder_classes(named(contents, plan, entries), plan.listed)
    if bare := {entry.path for entry in entries if entry.lacks_label}:
        files = [listed.file for listed in lists if any(entry.path in bare for _, entry in listed.entries)]
        notes.append(f"Left out {counted(len(bare), 'photo')} that {files[0]} gives no label.")
        entries = [entry for entry in entries if not entry.lacks_label]
    if not contents.only_list:
        mentioned = combined.entries.keys() | {item.path for item in skipped}
        entries += _unlisted(contents, plan.unlisted, mentioned, {entry.split for entry in entries})
        mentioned |= {entry.path for entry in entries}
        if left := sum(
            folder.prefix + photo[0] not in mentioned for folder in contents.folders for photo in folder.photos
        ):
            notes.append(f"Left out {counted(left, 'photo')} that no list names.")
    return Found(with_folder_splits(entries) if plan.folder_splits else entries, skipped, notes)


def _read(contents: Contents, plan: ListPlan) -> Listed:
    plan = replace(plan, file=contents.only_list or plan.file)
    if not (contents.root / plan.file).is_file():
        raise SourceAway(
            f"{contents.root} is read through {plan.file}, which is not there now. Put it back. "
            "To read the folder without it, give `--class-depth auto --list auto`."
        )
    sheet = open_sheet(contents, plan.file, plan.columns.get("path"), plan.place)
    columns = replace(settled_columns(sheet, plan), sets=plan.sets)
    refuse_changed_columns(sheet, columns, plan)
    listed = read_list(sheet, columns)
    if plan.sets is None:
        refuse_several_in_a_row(sheet, columns, listed)
        refuse_missing_values(sheet, columns, listed)
    return listed


def _by_folders(contents: Contents, layout: Layout) -> Found:
    classed = classes_of(contents.filled, layout)
    if layout.classes and (odd := holding_other_classes(classed, layout.classes)):
        raise SceneError(
            f"The folders of {contents.root} have been rearranged since it was added: {quoted(odd)} would become a "
            f"class. To leave that out, give `{naming('--exclude', odd[:3])}`. {AFRESH}"
        )
    later = {found.label for found in classed.values()} - set(layout.classes)
    if set_aside := set(filter(is_set_aside, later)):
        classed = {parts: found for parts, found in classed.items() if found.label not in set_aside}
    entries: list[Entry] = []
    loose: Counter[str] = Counter()
    for folder in contents.folders:
        if found := classed.get(folder.parts):
            prefix, label, split = folder.prefix, found.label, found.split
            entries += [
                Entry(prefix + name, label, split, None, size, mtime, ctime)
                for name, size, mtime, ctime in folder.photos
            ]
        elif folder.photos:
            loose["/".join(folder.parts[: layout.first])] += len(folder.photos)

    notes = []
    if loose:
        where = f", in {quoted(name or '.' for name in loose)}" if any(loose) else ""
        notes.append(f"Left out {counted(loose.total(), 'photo')} outside any class folder{where}.")
    used = {parts[:depth] for parts in contents.filled for depth in range(len(parts) + 1)}
    beside = {parts[:-1] for parts, found in classed.items() if parts[-1] == found.label}
    if empty := ["/".join(f.parts) for f in contents.folders if f.parts not in used and f.parts[:-1] in beside]:
        notes.append(f"Class folders with no photos: {quoted(empty)}.")
    return Found(entries, [], notes)


def _with_folder_classes(entries: list[Entry], layout: Layout | None) -> list[Entry]:
    if layout is None:
        return entries
    folders = {posixpath.dirname(entry.path) for entry in entries if entry.lacks_label}
    parts = {folder: folder_of(f"{folder}/") for folder in folders}
    classed = classes_of(set(parts.values()), layout)
    return [
        entry._replace(label=found.label.strip())
        if entry.lacks_label and (found := classed.get(parts[posixpath.dirname(entry.path)]))
        else entry
        for entry in entries
    ]


def _unlisted(contents: Contents, layout: Layout | None, listed: set[str], splits: set[str | None]) -> list[Entry]:
    """A list of a split names all of that split's photos. The folders speak for the others."""
    if layout is None:
        return []
    rest = "train" if splits - {None} else None
    return [
        entry._replace(split=entry.split or rest)
        for entry in _by_folders(contents, layout).entries
        if entry.path not in listed and (rest is None or (entry.split or rest) not in splits)
    ]


def with_folder_splits(entries: list[Entry]) -> list[Entry]:
    """Photos that their list gives no split take their folder's, unless they all lie in the same one."""
    folders = {folder: folder_of(f"{folder}/") for folder in {posixpath.dirname(entry.path) for entry in entries}}
    positions = positions_of(set(folders.values()), {entry.label for entry in entries if entry.label})
    splits = {folder: positions[parts].split for folder, parts in folders.items()}
    if len(set(splits.values()) - {None}) < 2:
        return entries
    return [entry if entry.split else entry._replace(split=splits[posixpath.dirname(entry.path)]) for entry in entries]
