"""The names of numbered classes, from the photos' folders or from a file of categories."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.sources.categories import Names, names_in_file
from scenecli.sources.choose_layout import layout_for_list
from scenecli.sources.contents import Contents, folder_of
from scenecli.sources.entries import NOTHING, Entry
from scenecli.sources.from_python import is_given_table
from scenecli.sources.labels import as_number, class_key
from scenecli.sources.layout import classes_of, could_be_class
from scenecli.sources.reading import Plan
from scenecli.sources.refusals import AFRESH
from scenecli.sources.tables import LIST_SUFFIXES

_CATEGORIES_FILE = re.compile("categor|class|label|synset|names|wnids", re.IGNORECASE)
# The share of photos that must lie in their number's folder. The others are rows that someone corrected.
_AGREEMENT = 0.75


def with_names(contents: Contents, plan: Plan, entries: Collection[Entry], known: Mapping[str, str]) -> Plan:
    """With the names settled, if the labels are numbers. `known` are those of the dataset's other sources."""
    if contents.only_list and is_given_table(contents.root / contents.only_list):
        # The program that gave these numbers will compare the answers with them.
        return plan
    numbers = _numbers(entries)
    if 2 * sum(numbers.values()) <= sum(entry.label not in (None, NOTHING) for entry in entries):
        return plan
    names = from_folders(contents, entries)
    if names.keys() >= numbers.keys():
        return replace(plan, names=names)
    for file in _category_files(contents, plan):
        if (categories := names_in_file(contents, file, numbers)).keys() >= numbers.keys():
            return replace(plan, names=categories, names_file=file)
    return replace(plan, names=dict(known) | names)


def named(contents: Contents, plan: Plan, entries: list[Entry]) -> list[Entry]:
    """With names in place of numbers. A `3.0` beside a `3` is that class, as pandas saves it beside an empty cell."""
    labels = {entry.label for entry in entries if entry.label}
    new = {label: whole for label in labels if (whole := label.removesuffix(".0")) != label and whole in labels}
    if plan.names:
        names = _names_now(contents, plan, entries)
        new |= {label: name for label in labels if (name := names.get(_number(label) or ""))}
    return [entry._replace(label=new[entry.label]) if entry.label in new else entry for entry in entries]


def latest_names(source: Path, plan: Plan) -> Names:
    """As the source's file of categories has them now, or else as they were settled."""
    if plan.names_file is None:
        return plan.names
    contents = Contents(source if os.path.isdir(source) else source.parent)
    is_archive = os.path.isfile(source) and not source.name.lower().endswith(LIST_SUFFIXES)
    return plan.names if is_archive else names_in_file(contents, plan.names_file, (), _first(plan)) or plan.names


def _first(plan: Plan) -> int:
    return min(map(int, plan.names))


def _names_now(contents: Contents, plan: Plan, entries: list[Entry]) -> Names:
    """A file of categories is read afresh. Otherwise the settled names stand, unless the classes were renumbered."""
    if plan.names_file is None:
        now = from_folders(contents, entries)
        settled = {class_key(name): number for number, name in plan.names.items()}
        renumbered = any(settled.get(class_key(name), number) != number for number, name in now.items())
        return plan.names | now if renumbered else now | plan.names
    if not (path := contents.root / plan.names_file).exists():
        return plan.names
    if names := names_in_file(contents, plan.names_file, _numbers(entries), _first(plan)):
        return names
    raise SceneError(f"{path} no longer gives each class a name of its own. Put one on each line. {AFRESH}")


def from_folders(contents: Contents, entries: Collection[Entry]) -> Names:
    """Each number's own folder, if the numbers and the folders match one to one but for a few photos."""
    pairs = Counter((entry.label, posixpath.dirname(entry.path)) for entry in entries)
    folders = {folder: folder_of(f"{folder}/") for _, folder in pairs}
    classed = {}
    if layout := layout_for_list(contents.root, set(folders.values())):
        classed = classes_of(set(folders.values()), layout)
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for (label, folder), count in pairs.items():
        if (number := _number(label)) and (found := classed.get(folders[folder])) and could_be_class(found.label):
            votes[number][found.label.strip()] += count
    names = {number: counts.most_common(1)[0][0] for number, counts in votes.items()}
    agreeing = sum(
        n
        for number, counts in votes.items()
        for name, n in counts.items()
        if class_key(name) == class_key(names[number])
    )
    one_to_one = 1 < len(names) == len(set(map(class_key, names.values())))
    enough = agreeing >= _AGREEMENT * sum(counts.total() for counts in votes.values())
    return names if one_to_one and enough and not all(map(str.isdecimal, names.values())) else {}


def _number(label: str | None) -> str | None:
    value = as_number(label or "")
    return None if value is None else str(int(value))


def _numbers(entries: Iterable[Entry]) -> Counter[str]:
    numbers: Counter[str] = Counter()
    for label, count in Counter(entry.label for entry in entries).items():
        if number := _number(label):
            numbers[number] += count
    return numbers


def _category_files(contents: Contents, plan: Plan) -> list[str]:
    lists = {each.file for each in plan.lists}
    files = [
        posixpath.join(folder, name)
        for folder in dict.fromkeys([*sorted(map(posixpath.dirname, lists)), ""])
        for name in sorted(os.listdir(contents.root / folder))
        if _CATEGORIES_FILE.search(name) and name.lower().endswith(LIST_SUFFIXES) and not name.startswith(".")
    ]
    return [file for file in files if file not in lists and not contents.excluded(file)]
