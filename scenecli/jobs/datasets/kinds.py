"""A dataset is multi-label while any of its sources is. When that changes, every fact about its photos is rewritten."""

from collections.abc import Callable, Collection, Sequence, Set
from dataclasses import replace
from functools import partial

from scenecli.command_line import dataset_flag, quote
from scenecli.errors import SceneError
from scenecli.jobs.datasets.facts import derived
from scenecli.jobs.datasets.scanning import Scanned, relabelled
from scenecli.label_sets import as_cell, joined, members
from scenecli.sources.label_cells import names_meant
from scenecli.sources.labels import class_key
from scenecli.wording import counted, short_path, some
from store.datasets import Dataset
from store.images import Photo


def with_sets(scan: Scanned) -> Scanned:
    """In a multi-label dataset, a source that gives a photo one label says that it has just that one."""
    return scan if scan.multi_label else Scanned(scan.source, relabelled(scan.entries, lambda name: joined([name])))


def to_multi_label(dataset: Dataset, photos: Sequence[Photo], labels: Collection[str]) -> tuple[Dataset, list[Photo]]:
    """`labels` are those that the sources give now."""
    known = {class_key(name) for label in labels for name in members(label)}
    merges = {old: new for old, new in dataset.merges.items() if members(as_set(new, known)) == (new,)}
    dataset = replace(dataset, multi_label=True, merges=merges)
    return dataset, [derived(_rewritten(photo, partial(as_set, known=known)), dataset) for photo in photos]


def to_single_label(dataset: Dataset, photos: Sequence[Photo]) -> tuple[Dataset, list[Photo]]:
    if lost := [photo.path for photo in photos if photo.own_label and len(members(photo.own_label)) != 1]:
        raise SceneError(
            f"{dataset.name} stays multi-label, since you gave {counted(len(lost), 'photo')} several labels or none: "
            f"{some(lost)}. Give each one label with `scene label PHOTO CLASS{dataset_flag(dataset.name)}`, "
            "or add the source to another --dataset."
        )
    dataset = replace(dataset, multi_label=False)
    return dataset, [derived(_rewritten(photo, as_one), dataset) for photo in photos]


def how_to_allow_several(dataset: Dataset) -> str:
    source = quote(short_path(dataset.sources[0].path))
    return (
        f"{dataset.name} has one label a photo. To allow several, or none, first run "
        f"`scene add {source} --multi-label{dataset_flag(dataset.name)}`."
    )


def as_set(label: str, known: Set[str]) -> str:
    """A class `forest;river` becomes two labels if the keys of both are `known`."""
    parts = names_meant(label, known)
    return joined(parts if known >= set(map(class_key, parts)) else [label])


def as_one(label: str) -> str | None:
    names = members(label)
    return names[0] if len(names) == 1 else as_cell(names) if names else None


def _rewritten(photo: Photo, rewrite: Callable[[str], str | None]) -> Photo:
    def new(label: str | None) -> str | None:
        return rewrite(label) if label else None

    return photo._replace(
        claims=tuple(claim and claim._replace(label=new(claim.label)) for claim in photo.claims),
        source_label=new(photo.source_label),
        own_label=new(photo.own_label),
        guess=new(photo.guess),
    )
