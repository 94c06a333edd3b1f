"""Photos that a command needs, and what it says when they are not on the disk."""

import os
from collections.abc import Sequence
from pathlib import Path

from scenecli.command_line import dataset_flag
from scenecli.errors import SceneError
from scenecli.jobs.datasets.facts import claim_at
from scenecli.jobs.job import Job
from scenecli.results.datasets import SPLITS
from store import images
from store.datasets import Dataset, Source
from store.images import Photo


class PhotosAway(SceneError):
    """None of the photos that a command needs is on the disk now."""


def present_photos(job: Job, dataset: Dataset, *needed: str | None) -> list[Photo]:
    """All that are on the disk. Each of `needed` is a split, "labelled" or "unlabelled": a kind of photo that must not
    have gone missing altogether."""
    if not (photos := images.find(job.store, dataset.id)):
        raise PhotosAway(_away("photo", dataset, dataset.sources[0], []))
    for kind in filter(None, needed):
        if any(_is_of(kind, photo) for photo in photos):
            continue
        if missing := [photo for photo in images.find(job.store, dataset.id, state="missing") if _is_of(kind, photo)]:
            source = next(iter(sources_of(missing[0], dataset)), dataset.sources[0])
            said = _away(f"{kind} photo", dataset, source, missing)
            if kind in SPLITS and any(photo.label for photo in photos):
                said += f" If they are gone for good, {how_to_split(dataset, kind)}."
            raise PhotosAway(said)
    return photos


def how_to_split(dataset: Dataset, wanted: str) -> str:
    """For a dataset that has no photos in the `wanted` split."""
    shares = "--val 20 --test 20" if wanted == "val" else "--test 20"
    return f"run `scene split {shares}{dataset_flag(dataset.name)}`, and train again"


def how_to_reconnect(dataset: Dataset, labelled: bool = True) -> str:
    adding = f"scene add FOLDER{'' if labelled else ' --unlabelled'}{dataset_flag(dataset.name)}"
    return f"Mount its drive, or give its new place with `{adding}`"


def sources_of(photo: Photo, dataset: Dataset) -> list[Source]:
    """Those that are known to hold it."""
    return [
        source
        for place, source in enumerate(dataset.sources)
        if claim_at(photo.claims, place) or Path(photo.path).is_relative_to(source.path)
    ]


def _is_of(kind: str, photo: Photo) -> bool:
    return kind in (("labelled", photo.split) if photo.label else ("unlabelled",))


def _away(noun: str, dataset: Dataset, source: Source, missing: Sequence[Photo]) -> str:
    """Of a folder that is still there, it names the part that the photos were in."""
    inside = [os.path.dirname(each.path) for each in missing if Path(each.path).is_relative_to(source.path)]
    place = os.path.commonpath(inside) if inside and os.path.isdir(source.path) else source.path
    remedy = how_to_reconnect(dataset, source.labelled)
    return f"No {noun} of {dataset.name} is at {place} now. {remedy}; nothing is lost."
