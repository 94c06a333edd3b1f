"""What a folder, a list or an archive holds. No photo is decoded here."""

import os
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.label_sets import joined
from scenecli.paths import real_path
from scenecli.sources.contents import Contents
from scenecli.sources.entries import NOTHING, Entry, Found, Skipped, quoted
from scenecli.sources.folder_names import is_date
from scenecli.sources.following import follow
from scenecli.sources.labels import as_number, common_spellings, split_named
from scenecli.sources.reading import Plan, Reading
from scenecli.sources.recovering import Held, recover
from scenecli.sources.refusals import AFRESH, SourceAway
from scenecli.sources.remedies import with_given_flags
from scenecli.sources.tables import LIST_SUFFIXES, labels_file
from scenecli.sources.walk import passed_over

__all__ = ["ARCHIVE_SUFFIXES", "Entry", "Scan", "Skipped", "scan"]

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")


class Scan(NamedTuple):
    root: Path
    entries: list[Entry]
    skipped: list[Skipped]
    notes: list[str]
    # With its plan settled.
    reading: Reading


def scan(
    source: Path,
    unpack_into: Path,
    labelled: bool = True,
    reading: Reading | None = None,
    *,
    names: Mapping[str, str] | None = None,
    held: Held | None = None,
    adding: bool = False,
    keywords_cache: Path | None = None,
) -> Scan:
    """The photos of `source`, sorted by path, with one spelling for each class. An archive is unpacked first.
    Where the reading `gives_sets`, each label is a photo's names, `joined`.

    A reading with no plan gets one: from the labels that a store has `held` for the source, or else afresh, with the
    `names` that its dataset has for numbered classes. When `adding`, notes name the lists and columns that go unused.
    """
    reading = reading or Reading()
    contents, unpacked = _open(source, unpack_into, reading)
    if _is_empty(contents):
        raise SourceAway(_nothing_usable(source, Found([], contents.folders[0].skipped, []), labelled=False))
    plan = reading.plan or (recover(contents, held) if held and labelled else None)
    try:
        if labelled and reading.keywords is not None:
            from scenecli.sources.keyword_labels import by_keywords

            plan = Plan(multi_label=True)
            found = by_keywords(contents, reading.keywords, keywords_cache, adding=not reading.plan)
        elif plan:
            found = _followed(contents, reading, plan, labelled, adding)
        else:
            from scenecli.sources.settling import settle

            plan, found = settle(contents, reading, labelled, names or {})
    except SceneError as refusal:
        refusal.args = (with_given_flags(str(refusal), reading),)
        raise
    if unpacked:
        found = _kept_inside(found, unpacked)
    found = _with_leftovers(found, contents, plan, reads_sidecars=reading.keywords is not None)
    if not found.entries:
        fault = SceneError if contents.only_list or contents.filled else SourceAway
        raise fault(_nothing_usable(source, found, labelled) + f" {AFRESH}" * bool(reading.plan))

    spellings = common_spellings([entry.label for entry in found.entries if entry.label])
    respelled = {label: spelling for label, spelling in spellings.items() if label != spelling}
    entries = found.entries
    if respelled:
        entries = [entry._replace(label=respelled.get(entry.label or "", entry.label)) for entry in entries]
    entries.sort(key=attrgetter("path"))
    skipped = {item.path: item for item in found.skipped}
    notes = found.notes + (_words_among_numbers(entries) if plan.lists else [])
    entries = _as_sets(entries) if plan.multi_label else entries
    return Scan(contents.root, entries, sorted(skipped.values()), notes, replace(reading, plan=plan))


def _followed(contents: Contents, reading: Reading, plan: Plan, labelled: bool, adding: bool) -> Found:
    found = follow(contents, plan, labelled, adding)
    if not (adding and labelled) or contents.only_list:
        return found
    from scenecli.sources.later_lists import later_lists

    return found._replace(notes=later_lists(contents, reading, plan) + found.notes)


def _as_sets(entries: list[Entry]) -> list[Entry]:
    """From one entry for each photo and label, sorted by path, to one for each photo."""
    photos = []
    for _, rows in groupby(entries, attrgetter("path")):
        own = list(rows)
        labels = {entry.label for entry in own if entry.label}
        photos.append(own[0]._replace(label=joined(labels - {NOTHING}) if labels else None))
    return photos


def _open(source: Path, unpack_into: Path, reading: Reading) -> tuple[Contents, Found | None]:
    """For an archive, also what unpacking it had to say."""
    name = source.name.lower()
    if os.path.isdir(source):
        return Contents(Path(real_path(source)), reading.exclude), None
    if not os.path.exists(source):
        raise SourceAway(f"There is no {source} now.")
    if os.path.isfile(source) and name.endswith(ARCHIVE_SUFFIXES):
        from scenecli.sources.archive import unpack

        root, unpacked = unpack(source.resolve(), unpack_into.resolve())
        return Contents(_unwrapped(root), reading.exclude), unpacked
    if os.path.isfile(source) and name.endswith(LIST_SUFFIXES):
        return Contents(Path(real_path(source.parent)), reading.exclude, only_list=source.name), None
    raise SceneError(
        f"{source} is not a source. Give a folder, a zip or tar archive, or a list ({', '.join(LIST_SUFFIXES)})."
    )


def _is_empty(contents: Contents) -> bool:
    """As the place where a drive would be mounted is. A list may name photos that lie elsewhere."""
    if contents.only_list or contents.filled:
        return False
    return not any(name.lower().endswith(LIST_SUFFIXES) for folder in contents.folders for name in folder.others)


def _kept_inside(found: Found, unpacked: Found) -> Found:
    """A list in someone else's archive must not reach for the user's own files."""
    outside = {entry.path for entry in found.entries if Path(entry.path).anchor or entry.path.startswith("../")}
    return Found(
        [entry for entry in found.entries if entry.path not in outside],
        found.skipped + unpacked.skipped + [Skipped(path, "points outside the archive") for path in outside],
        unpacked.notes + found.notes,
    )


def _with_leftovers(found: Found, contents: Contents, plan: Plan, reads_sidecars: bool) -> Found:
    """With the files of a folder that could not be read, and a count of those that are no photos."""
    if contents.only_list:
        return found
    lists = [contents.root / each.file for each in plan.lists]
    used = {path.relative_to(contents.root).as_posix() for own in lists for path in (own, labels_file(own)) if path}
    used.add(plan.names_file or "")
    others = (name for folder in contents.folders for name in folder.others if folder.prefix + name not in used)
    others = (name for name in others if not (reads_sidecars and name.lower().endswith(".xmp")))
    skipped = [item for folder in contents.folders for item in folder.skipped]
    return Found(found.entries, found.skipped + skipped, found.notes + passed_over(others))


def _words_among_numbers(entries: list[Entry]) -> list[str]:
    words = {label for label in {entry.label for entry in entries} - {NOTHING} if label and as_number(label) is None}
    if words and 2 * sum(entry.label in words for entry in entries) < len(entries):
        return [f"Most labels are numbers. Took these as classes too: {quoted(words)}."]
    return []


def _unwrapped(root: Path) -> Path:
    """The one folder that wraps an archive's dataset, or `root` if there is none."""
    folders, has_lists = _listing(root)
    if len(folders) != 1 or has_lists or any(map(named_like_photo, os.listdir(root))):
        return root
    inner, has_lists = _listing(folders[0])
    is_split = split_named(folders[0].name) and not all(split_named(folder.name) for folder in inner)
    is_class = all(is_date(folder.name) for folder in inner)
    return folders[0] if has_lists or not (is_class or is_split) else root


def _listing(folder: Path) -> tuple[list[Path], bool]:
    """The folders in `folder`, and whether it holds a list. A plain `.txt` is more often a note."""
    items = list(folder.iterdir())
    lists = (item for item in items if item.suffix.lower() in LIST_SUFFIXES)
    has_lists = any(item.suffix.lower() != ".txt" or split_named(item.stem) for item in lists)
    return [item for item in items if item.is_dir()], has_lists


def _nothing_usable(source: Path, found: Found, labelled: bool) -> str:
    causes = found.notes[:3] + [f"Skipped '{path}': {why}." for path, why in found.skipped[:1]]
    if labelled:
        remedy = (
            "Put the photos in one folder per class, list them with their labels, or add them with --unlabelled. "
            "If their keywords are the labels, use `scene add FOLDER --keywords`."
        )
    else:
        remedy = "Give a folder that holds some."
    return " ".join([f"Found no {'labelled ' * labelled}photos in {source}.", *causes, remedy])
