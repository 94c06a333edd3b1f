"""Which dataset a source belongs to."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.jobs.datasets.editing import DEFAULT_SHARES, editing
from scenecli.jobs.datasets.synchronise import Update, entries_of, synchronise
from scenecli.jobs.job import Job
from scenecli.results.datasets import Skipped
from scenecli.sources.scan import Entry
from scenecli.wording import counted
from store import datasets, images
from store.datasets import Dataset, Source
from store.images import Photo

# As a source's split: take back the one that an earlier `add` gave it.
AUTO = "auto"
RECOGNITION_SAMPLE = 25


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
        sources = [replace(each, split=None) if each.split == AUTO else each for each in dataset.sources]
        update = synchronise(job, replace(dataset, sources=sources), scanned)
    datasets.make_current(job.store, update.dataset.id)
    return update


def refresh(job: Job, dataset: Dataset) -> Dataset:
    """Look for new, changed and missing photos."""
    with editing(job.store):
        job.stage("Looking for photos")
        latest = next((each for each in datasets.list_all(job.store) if each.id == dataset.id), None)
        if latest is None:
            raise SceneError(f"The dataset {dataset.name} was removed while the command ran.")
        update = synchronise(job, latest, {})
    if update.added or update.changed:
        job.note(f"{dataset.name} has {counted(update.added, 'new photo')} and {update.changed:,} changed.")
    return update.dataset


def present_photos(job: Job, dataset: Dataset) -> list[Photo]:
    if photos := images.find(job.store, dataset.id):
        return photos
    raise SceneError(
        f"No photo of {dataset.name} is at {dataset.sources[0].path} now. "
        "Mount its drive, or `scene add` the folder from its new place; nothing is lost."
    )


def current_photos(job: Job, dataset: Dataset) -> list[Photo]:
    """The photos that are on disk now."""
    job.note(f"Dataset: {dataset.name}")
    return present_photos(job, refresh(job, dataset))


def _with_known_source(candidates: Sequence[Dataset], source: Source) -> Dataset | None:
    for dataset in candidates:
        for old in dataset.sources:
            if old.path == source.path:
                return _replacing(dataset, old, source)
    return None


def _with_moved_source(
    job: Job, candidates: Sequence[Dataset], source: Source, entries: dict[str, Entry]
) -> Dataset | None:
    """The dataset whose source has vanished, if its photos and these are mostly the same."""
    gone = [(dataset, old) for dataset in candidates for old in dataset.sources if not os.path.exists(old.path)]
    if not gone:
        return None
    from scenecli.jobs.identify import identify

    sample = list(entries)[:: 1 + len(entries) // RECOGNITION_SAMPLE]
    hashes = [found.hash for found in identify(sample) if not isinstance(found, Skipped)]
    for dataset, old in sorted(gone, key=lambda pair: Path(pair[1].path).name != Path(source.path).name):
        photos = images.find(job.store, dataset.id, state=None)
        held = {photo.hash for photo in photos}
        recognised = len(entries) * sum(each in held for each in hashes) / len(sample)
        # A few copies from a drive that is not mounted must not take its place.
        if 2 * recognised > max(len(entries), sum(not os.path.exists(photo.path) for photo in photos)):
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
