"""Photos, labels, splits and groups from one list or several."""

import os
import posixpath
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.results.datasets import SPLITS
from scenecli.sources.columns import find_columns, find_paths
from scenecli.sources.entries import Entry, Scan, Skipped, quoted
from scenecli.sources.labels import as_number, class_key, split_named
from scenecli.sources.tables import read_table
from scenecli.wording import counted

LIST_SUFFIXES = (".csv", ".tsv", ".txt", ".npz")


class Listed(NamedTuple):
    """One list's entries, in its own order and perhaps repeated, each with its line."""

    source: Path
    entries: list[tuple[int, Entry]]
    skipped: list[Skipped]
    notes: list[str]


def read_list(source: Path, labelled: bool = True) -> Listed:
    """Where a list has no label column, a photo's folder is its class, if there are several."""
    rows, notes = read_table(source)
    path_column, locator = find_paths(source, rows)
    if locator.base:
        notes.append(f"Found the photos of {source.name} in '{locator.base}'.")
    columns = find_columns(source, rows, path_column, locator)
    if labelled and columns.label is not None and columns.label_is_a_choice:
        notes.append(
            f"Took the labels of {source.name} from column {columns.label + 1}. A 'label' header overrides that."
        )
    own_split = split_named(source.stem)

    entries, skipped, strays = [], [], []
    for row in columns.body:
        name, label, split = row.cell(columns.path), row.cell(columns.label), row.cell(columns.split)
        where = f"{source.name}, line {row.line}"
        found = locator.find(name)
        if "\n" in label or (not found and "\n" in name):
            raise SceneError(f"{source}, line {row.line}: a cell runs on to the next line. Close its quote.")
        if not found:
            if named_like_photo(name) or "/" in name:
                path = locator.path_of(name)
                fault = "not a readable file" if os.path.lexists(os.path.join(locator.root, path)) else "missing"
                skipped.append(Skipped(path, f"{fault} ({where})"))
            else:
                strays.append(row.line)
            continue
        path, status = found
        if labelled and columns.label is not None and not label:
            skipped.append(Skipped(path, f"no label ({where})"))
            continue
        side = split_named(split) if split else own_split
        if split and not side:
            raise SceneError(f"{source}, line {row.line}: '{split}' is not a split. Use train, val or test.")
        group = row.cell(columns.group) or None
        suggested = row.cell(columns.origin) == "suggested"
        entry = Entry(
            path, label or None, side, group, status.st_size, status.st_mtime_ns, status.st_ctime_ns, suggested
        )
        entries.append((row.line, entry if labelled else entry._replace(label=None)))

    if strays:
        notes.append(
            f"Passed over {counted(len(strays), 'row')} with no photo in {source.name}, from line {strays[0]}."
        )
    if labelled and columns.label is None and len({_folder_name(entry) for _, entry in entries}) > 1:
        entries = [(line, entry._replace(label=_folder_name(entry) or None)) for line, entry in entries]
        notes.append(f"{source.name} has no labels, so each photo's folder is its class.")
    return Listed(source, entries, skipped, notes)


def combine(root: Path, lists: list[Listed], labelled: bool = True) -> Scan:
    """One entry a photo. A photo given two labels is skipped; one given two splits takes the earlier."""
    skipped = [item for listed in lists for item in listed.skipped]
    notes = [note for listed in lists for note in listed.notes]
    kept: dict[str, Entry] = {}
    first_seen: dict[str, tuple[str, int]] = {}
    disputed: dict[str, str] = {}
    straddling = set()
    for listed in lists:
        name, unlabelled = listed.source.name, 0
        for line, entry in listed.entries:
            if labelled and entry.label is None:
                unlabelled += 1
            elif (first := kept.get(entry.path)) is None:
                kept[entry.path], first_seen[entry.path] = entry, (name, line)
            elif class_key(first.label or "") != class_key(entry.label or ""):
                first_name, first_line = first_seen[entry.path]
                disputed[entry.path] = (
                    f"labelled both '{first.label}' ({first_name}, line {first_line}) "
                    f"and '{entry.label}' ({name}, line {line})"
                )
            else:
                splits = [split for split in SPLITS if split in (first.split, entry.split)]
                if len(splits) > 1:
                    straddling.add(entry.path)
                kept[entry.path] = first._replace(split=next(iter(splits), None), group=first.group or entry.group)
        if unlabelled:
            notes.append(f"Left out {counted(unlabelled, 'photo')} that {name} gives no label.")
    if straddling:
        notes.append(
            f"Kept {counted(len(straddling), 'photo')} listed in two splits in the earlier (train, val, test)."
        )
    entries = [entry for path, entry in kept.items() if path not in disputed]
    return Scan(
        root, _with_folder_names(entries, notes), skipped + [Skipped(*item) for item in disputed.items()], notes
    )


def _folder_name(entry: Entry) -> str:
    return posixpath.basename(posixpath.dirname(entry.path)).strip()


def _with_folder_names(entries: list[Entry], notes: list[str]) -> list[Entry]:
    """Names in place of numeric labels, where the numbers and the photos' folders match one to one."""
    counts = Counter(entry.label or "" for entry in entries)
    numbers = {label: as_number(label) for label in counts}
    if words := [label for label, number in numbers.items() if number is None]:
        if sum(counts[word] for word in words) < len(entries) / 2:
            notes.append(f"Most labels are numbers. Took these as classes too: {quoted(words)}.")
        return entries
    pairs = {(numbers[entry.label or ""], class_key(_folder_name(entry))) for entry in entries}
    names = {name for _, name in pairs}
    one_to_one = 1 < len(pairs) == len(set(numbers.values())) == len(names)
    if not one_to_one or "" in names or all(map(str.isdecimal, names)):
        return entries
    return [entry._replace(label=_folder_name(entry)) for entry in entries]
