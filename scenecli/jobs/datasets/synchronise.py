"""Bring a dataset up to date with what is on disk."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.jobs.datasets.editing import with_splits
from scenecli.jobs.job import Job
from scenecli.results.datasets import Skipped
from scenecli.sources.labels import class_key
from scenecli.sources.scan import Entry, scan
from scenecli.wording import counted, some
from store import images
from store.datasets import Dataset, Source
from store.images import Photo


@dataclass(frozen=True)
class Update:
    dataset: Dataset
    added: int
    changed: int
    unchanged: int


def entries_of(job: Job, source: Source, unpack_into: Path) -> dict[str, Entry]:
    """What a source holds now, by absolute path."""
    found = scan(Path(source.path), unpack_into, source.labelled)
    for note in found.notes:
        job.note(note)
    root = os.path.join(found.root, "")

    def absolute(path: str) -> str:
        return (
            os.path.normpath(os.path.join(root, path)) if path.startswith("..") or os.path.isabs(path) else root + path
        )

    job.skip([Skipped(absolute(path), reason) for path, reason in found.skipped])
    return {absolute(entry.path): entry for entry in found.entries}


def synchronise(job: Job, dataset: Dataset, scanned: dict[str, dict[str, Entry]]) -> Update:
    entries = _all_entries(job, dataset.sources, scanned)
    before = images.find(job.store, dataset.id, state=None)
    known = {(photo.path, photo.size, photo.mtime_ns): photo.hash for photo in before}
    hashes = {path: found for path, each in entries.items() if (found := known.get((path, each.size, each.mtime_ns)))}
    if unread := [path for path in entries if path not in hashes]:
        from scenecli.jobs.identify import register

        hashes |= register(job, unread)
    if not hashes and not before:
        raise SceneError(f"No photo in {dataset.sources[-1].path} could be read.")

    records, absent = _match(before, hashes)
    merged = {class_key(photo.source_label or ""): photo.label for photo in before if photo.label_origin == "merged"}
    after = [_as_found(records[path], path, content, entries[path]) for path, content in hashes.items()]
    if merged:
        after = [_merged(photo, merged) for photo in after]
    after += [photo._replace(state="missing") if photo.state == "present" else photo for photo in absent]
    after = with_splits(_one_spelling(after), dataset)

    by_id = {photo.id: photo for photo in before}
    different = [photo for photo in after if photo != by_id.get(photo.id)]
    dataset = images.save(job.store, dataset, sorted(different, key=lambda photo: photo.path))
    if missing := [photo.path for photo in different if photo.state == "missing"]:
        job.note(f"Now missing, and left out until back: {counted(len(missing), 'photo')} ({some(missing)}).")

    present = [photo for photo in different if photo.state == "present"]
    added = sum(not photo.id for photo in present)
    changed = sum(_meaning(photo) != _meaning(by_id[photo.id]) for photo in present if photo.id)
    return Update(dataset, added, changed, sum(photo.state == "present" for photo in after) - added - changed)


def _all_entries(job: Job, sources: Sequence[Source], scanned: dict[str, dict[str, Entry]]) -> dict[str, Entry]:
    """Where two sources name one photo, the later one's label and split stand, if it gives any. A model's
    guess stands only over another guess."""
    entries: dict[str, Entry] = {}
    for source in sources:
        try:
            own = scanned.get(source.path) or entries_of(job, source, job.store.beside("unpacked"))
        except SceneError as error:
            # An unmounted drive leaves nothing, or an empty folder. A list that no longer reads is a fault to mend.
            if os.path.isfile(source.path):
                raise
            job.note(str(error))
            continue
        for path, entry in own.items():
            if source.split:
                entry = entry._replace(split=source.split)
            if earlier := entries.get(path):
                known = earlier.label and not earlier.suggested
                if not entry.label or (entry.suggested and known):
                    entry = entry._replace(label=earlier.label, suggested=earlier.suggested)
                entry = entry._replace(split=entry.split or earlier.split)
            entries[path] = entry
    return entries


def _match(before: Sequence[Photo], hashes: dict[str, str]) -> tuple[dict[str, Photo], list[Photo]]:
    """The record of each file, and the records that are left with no file.

    Content outranks the path, so that labels and splits follow their photos when files are renumbered.
    """
    records: dict[str, Photo] = {}
    displaced: dict[str, list[Photo]] = defaultdict(list)
    for photo in before:
        if hashes.get(photo.path) == photo.hash and photo.path not in records:
            records[photo.path] = photo
        else:
            displaced[photo.hash].append(photo)
    for path, content in hashes.items():
        if path not in records and displaced.get(content):
            records[path] = _take_closest(displaced[content], path)
    absent = []
    for photo in sorted((each for own in displaced.values() for each in own), key=lambda each: each.state == "missing"):
        if photo.path in hashes and photo.path not in records:
            # It was edited where it lies.
            records[photo.path] = photo
        else:
            absent.append(photo)
    records.update((path, Photo(0, path, hashes[path])) for path in hashes.keys() - records.keys())
    return records, absent


def _take_closest(copies: list[Photo], path: str) -> Photo:
    """The one whose path ends most like `path`."""
    closest = max(copies, key=lambda photo: [a == b for a, b in zip(photo.path[::-1], path[::-1], strict=False)])
    copies.remove(closest)
    return closest


def _as_found(old: Photo, path: str, content: str, entry: Entry) -> Photo:
    """A label or split that was set in the store stands until the source itself says something new."""
    overruled = entry.suggested and old.label_origin == "user"
    relabelled = entry.label is not None and entry.label != old.source_label and not overruled
    return Photo(
        old.id,
        path,
        content,
        entry.size,
        entry.mtime_ns,
        entry.label if relabelled else old.label,
        entry.split if entry.split not in (None, old.source_split) else old.split,
        entry.group,
        entry.label or old.source_label,
        entry.split,
        ("suggested" if entry.suggested else "source") if relabelled else old.label_origin,
        "removed" if old.state == "removed" else "present",
    )


def _merged(photo: Photo, merged: dict[str, str | None]) -> Photo:
    """A class that `label --merge` joined to another stays joined, for the photos that it gains later too."""
    if photo.label_origin == "source" and (label := merged.get(class_key(photo.label or ""))):
        return photo._replace(label=label, label_origin="merged")
    return photo


def _one_spelling(photos: Iterable[Photo]) -> list[Photo]:
    """`Beach` from one source and `beach` from another are one class."""
    spellings: dict[str, str] = {}

    @cache
    def spelled(label: str | None) -> str | None:
        return label and spellings.setdefault(class_key(label), label)

    return [
        photo if (label := spelled(photo.label)) == photo.label else photo._replace(label=label) for photo in photos
    ]


def _meaning(photo: Photo) -> tuple[str | None, ...]:
    return photo.path, photo.hash, photo.label, photo.split
