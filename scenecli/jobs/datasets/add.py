"""Which dataset a source belongs to."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.jobs.arguments import check_named
from scenecli.jobs.datasets.editing import DEFAULT_SHARES, editing
from scenecli.jobs.datasets.scanning import Scanned, scan_source
from scenecli.jobs.datasets.synchronise import Update, synchronise
from scenecli.jobs.job import Job
from scenecli.results.datasets import Skipped
from scenecli.sources.reading import Reading, ReadingFlags
from scenecli.wording import counted
from store import datasets, images
from store.datasets import Dataset, Source
from store.images import Photo

# As a source's split: take back the one that an earlier `add` gave it.
AUTO = "auto"
RECOGNITION_SAMPLE = 25


class PhotosAway(SceneError):
    """None of a dataset's photos is on the disk now."""


def add(
    job: Job,
    path: str,
    name: str | None,
    split: str | None = None,
    labelled: bool | None = None,
    flags: ReadingFlags | None = None,
) -> Update:
    """Add a source to the dataset called `name`, or else to the one that it belongs to, or else to a new one.

    A source that was added before is read as it was then, but for the options that are given.
    """
    check_named(dataset=name)
    with editing(job.store):
        job.stage("Looking for photos")
        candidates = [dataset for dataset in datasets.list_all(job.store) if name in (None, dataset.name)]
        known = next(((each, old) for each in candidates for old in each.sources if old.path == path), None)

        def scanned_as(source: Source) -> Scanned:
            source = replace(source, path=path, split=None if split == AUTO else split or source.split)
            source = source if labelled is None else replace(source, labelled=labelled)
            source = replace(
                source, reading=Reading.from_json(source.reading).with_flags(flags or {}).as_json() or None
            )
            return scan_source(job, source, job.store.beside("unpacked"))

        known = known or _moved_source(job, candidates, path)
        scanned = scanned_as(known[1] if known else Source(path))
        if known:
            dataset, old = known
            dataset = replace(dataset, sources=[scanned.source if each is old else each for each in dataset.sources])
        else:
            dataset = _with_new_source(candidates if name else [], scanned.source, name)
        update = synchronise(job, dataset, scanned)
    datasets.make_current(job.store, update.dataset.id)
    return update


def refresh(job: Job, dataset: Dataset) -> Dataset:
    """Look for new, changed and missing photos."""
    with editing(job.store):
        job.stage("Looking for photos")
        latest = next((each for each in datasets.list_all(job.store) if each.id == dataset.id), None)
        if latest is None:
            raise SceneError(f"The dataset {dataset.name} was removed while the command ran.")
        update = synchronise(job, latest)
    if update.added or update.changed:
        job.note(f"{dataset.name} has {counted(update.added, 'new photo')} and {update.changed:,} changed.")
    return update.dataset


def present_photos(job: Job, dataset: Dataset) -> list[Photo]:
    if photos := images.find(job.store, dataset.id):
        return photos
    raise PhotosAway(
        f"No photo of {dataset.name} is at {dataset.sources[0].path} now. "
        "Mount its drive, or `scene add` the folder from its new place; nothing is lost."
    )


def current_photos(job: Job, dataset: Dataset) -> list[Photo]:
    """The photos that are on disk now."""
    job.note(f"Dataset: {dataset.name}")
    return present_photos(job, refresh(job, dataset))


def _moved_source(job: Job, candidates: Sequence[Dataset], path: str) -> tuple[Dataset, Source] | None:
    """A source that has vanished, with its dataset, if its photos and those at `path` are mostly the same."""
    gone = [(dataset, old) for dataset in candidates for old in dataset.sources if not os.path.exists(old.path)]
    for dataset, old in sorted(gone, key=lambda pair: Path(pair[1].path).name != Path(path).name):
        from scenecli.jobs.identify import identify

        try:
            entries = scan_source(job.silenced(), replace(old, path=path), job.store.beside("unpacked")).entries
        except SceneError:
            continue
        sample = list(entries)[:: 1 + len(entries) // RECOGNITION_SAMPLE]
        hashes = [found.hash for found in identify(job.store, sample) if not isinstance(found, Skipped)]
        photos = images.find(job.store, dataset.id, state=None)
        held = {photo.hash for photo in photos}
        recognised = len(entries) * sum(each in held for each in hashes) / len(sample)
        place = dataset.sources.index(old)
        held_guesses = any(claim and claim.suggested for photo in photos for claim in photo.claims[place : place + 1])
        guesses = not held_guesses and any(entry.suggested for entry in entries.values())
        # Neither a few copies from a drive that is not mounted, nor a model's sorting of them, may take its place.
        if not guesses and 2 * recognised > max(len(entries), sum(not os.path.exists(each.path) for each in photos)):
            job.note(f"These are the photos of {dataset.name}, which were at {old.path}. It is reconnected.")
            return dataset, old
    return None


def _with_new_source(named: Sequence[Dataset], source: Source, name: str | None) -> Dataset:
    if named:
        return replace(named[0], sources=[*named[0].sources, source])
    path = Path(source.path)
    return Dataset(0, name or (path.name if path.is_dir() else path.stem) or "photos", 0, DEFAULT_SHARES, [source])
