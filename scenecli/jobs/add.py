"""Register a source, and bring a dataset up to date with what is on disk."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from filelock import FileLock

from scenecli.errors import SceneError
from scenecli.images.labels import class_key
from scenecli.images.sources import Entry, scan
from scenecli.jobs.job import Job
from scenecli.results.datasets import Skipped
from scenecli.wording import counted, some
from store import datasets, images
from store.database import Store
from store.datasets import Dataset, Source
from store.images import Photo

DEFAULT_SHARES = {"train": 0.8, "test": 0.2}
RECOGNITION_SAMPLE = 25


@dataclass(frozen=True)
class Update:
    dataset: Dataset
    added: int
    changed: int
    unchanged: int


def add(job: Job, source: Source, name: str | None) -> Update:
    """Add `source` to the dataset called `name`, or else to the one that it belongs to, or else to a new one."""
    with editing(job.store):
        job.stage("Looking for photos")
        known = datasets.list_all(job.store)
        candidates = [dataset for dataset in known if name in (None, dataset.name)]
        scanned = {source.path: entries_of(job, source, job.store.beside("unpacked"))}
        dataset = (
            _with_known_source(candidates, source)
            or _with_moved_source(job, candidates, source, scanned[source.path])
            or _with_new_source(candidates if name else [], source, name)
        )
        update = _synchronise(job, dataset, scanned)
    datasets.make_current(job.store, update.dataset.id)
    return update


def refresh(job: Job, dataset: Dataset) -> Dataset:
    """Look for new, changed and missing photos."""
    with editing(job.store):
        job.stage("Looking for photos")
        latest = next((each for each in datasets.list_all(job.store) if each.id == dataset.id), None)
        if latest is None:
            raise SceneError(f"The dataset {dataset.name} was removed while the command ran.")
        update = _synchronise(job, latest, {})
    if update.added or update.changed:
        job.note(f"{dataset.name} has {counted(update.added, 'new photo')} and {update.changed:,} changed.")
    return update.dataset


def editing(store: Store) -> FileLock:
    """Held while a dataset's photos are read, compared and written back, so that two commands take turns."""
    return FileLock(store.beside("locks") / "datasets")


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


def _with_known_source(candidates: Sequence[Dataset], source: Source) -> Dataset | None:
    for dataset in candidates:
        for old in dataset.sources:
            if old.path == source.path:
                return _replacing(dataset, old, source)
    return None


def _with_moved_source(
    job: Job, candidates: Sequence[Dataset], source: Source, entries: dict[str, Entry]
) -> Dataset | None:
    """The dataset whose source has vanished and held most of these very photos."""
    gone = [(dataset, old) for dataset in candidates for old in dataset.sources if not os.path.exists(old.path)]
    if not gone:
        return None
    from scenecli.jobs.identify import identify

    sample = list(entries)[:: 1 + len(entries) // RECOGNITION_SAMPLE]
    hashes = [found.hash for found in identify(sample) if not isinstance(found, Skipped)]
    for dataset, old in sorted(gone, key=lambda pair: Path(pair[1].path).name != Path(source.path).name):
        held = {photo.hash for photo in images.find(job.store, dataset.id, state=None)}
        if 2 * sum(each in held for each in hashes) > len(sample):
            job.note(f"These are the photos of {dataset.name}, which were at {old.path}. It is reconnected.")
            return _replacing(dataset, old, source)
    return None


def _with_new_source(named: Sequence[Dataset], source: Source, name: str | None) -> Dataset:
    if named:
        return replace(named[0], sources=[*named[0].sources, source])
    path = Path(source.path)
    return Dataset(0, name or (path.name if path.is_dir() else path.stem) or "photos", 0, DEFAULT_SHARES, [source])


def _replacing(dataset: Dataset, old: Source, new: Source) -> Dataset:
    new = replace(new, split=new.split or old.split)
    return replace(dataset, sources=[new if each is old else each for each in dataset.sources])


def _synchronise(job: Job, dataset: Dataset, scanned: dict[str, dict[str, Entry]]) -> Update:
    entries = _all_entries(job, dataset.sources, scanned)
    before = images.find(job.store, dataset.id, state=None)
    by_path = {photo.path: photo for photo in before}

    hashes = {
        path: old.hash
        for path, entry in entries.items()
        if (old := by_path.get(path)) and (old.size, old.mtime_ns) == (entry.size, entry.mtime_ns)
    }
    if unread := [path for path in entries if path not in hashes]:
        from scenecli.jobs.identify import register

        hashes |= register(job, unread)
    if not hashes and not before:
        raise SceneError(f"No photo in {dataset.sources[-1].path} could be read.")

    vanished: dict[str, list[Photo]] = defaultdict(list)
    for photo in before:
        if photo.path not in hashes:
            vanished[photo.hash].append(photo)
    merged = {class_key(photo.source_label or ""): photo.label for photo in before if photo.label_origin == "merged"}
    after = []
    for path, content in hashes.items():
        old = by_path.get(path) or _moved_here(vanished.get(content), path) or Photo(0, path, content)
        after.append(_merged(_as_found(old, path, content, entries[path]), merged))
    absent = [photo for photos in vanished.values() for photo in photos]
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


def _moved_here(same_content: list[Photo] | None, path: str) -> Photo | None:
    """Of the vanished photos with this content, take the one whose path ends most like `path`."""
    if not same_content:
        return None
    closest = max(same_content, key=lambda photo: [a == b for a, b in zip(photo.path[::-1], path[::-1], strict=False)])
    same_content.remove(closest)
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
    if merged and photo.label_origin == "source" and (label := merged.get(class_key(photo.label or ""))):
        return photo._replace(label=label, label_origin="merged")
    return photo


def _one_spelling(photos: Iterable[Photo]) -> list[Photo]:
    """`Beach` from one source and `beach` from another are one class."""
    spellings: dict[str, str] = {}

    @cache
    def spelled(label: str | None) -> str | None:
        return label and spellings.setdefault(class_key(label), label)

    return [
        photo if spelled(photo.label) == photo.label else photo._replace(label=spelled(photo.label)) for photo in photos
    ]


def with_splits(photos: list[Photo], dataset: Dataset) -> list[Photo]:
    """Deal a split to each labelled photo that has none. No other photo moves."""
    if all(photo.split for photo in photos if photo.label and photo.state != "removed"):
        return photos
    from scenecli.images.split import assign_splits

    labelled = [photo for photo in photos if photo.label and photo.state != "removed"]
    dealt = assign_splits(
        [photo.label or "" for photo in labelled],
        [photo.hash for photo in labelled],
        [photo.group_name for photo in labelled],
        [photo.split for photo in labelled],
        dataset.seed,
        dataset.shares,
    )
    splits = {photo.path: split for photo, split in zip(labelled, dealt, strict=True)}
    return [photo._replace(split=splits.get(photo.path, photo.split)) for photo in photos]


def _meaning(photo: Photo) -> tuple[str | None, ...]:
    return photo.path, photo.hash, photo.label, photo.split
