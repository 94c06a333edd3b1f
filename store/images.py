"""The photos of a dataset. Their size and thumbnail are kept once per content."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.dialects.sqlite import insert

from store import datasets, labels
from store.database import Store, in_groups
from store.datasets import Dataset
from store.labels import Edit
from store.records import Claims
from store.tables import images, pictures


class Photo(NamedTuple):
    """A row of `images`, with its path as on disk. A photo that is not stored has the id 0."""

    id: int
    path: str
    hash: str
    size: int = 0
    mtime_ns: int = 0
    label: str | None = None
    split: str | None = None
    group_name: str | None = None
    source_label: str | None = None
    source_split: str | None = None
    label_origin: str = "source"
    state: str = "present"
    ctime_ns: int = 0
    claims: Claims = ()
    own_label: str | None = None
    accepted: bool = False
    guess: str | None = None
    # Not stored: a name that it shares with its relatives and its group, once they have been looked up.
    unit: str = ""

    @property
    def in_dataset(self) -> bool:
        """Whether it belongs to its dataset, on the disk or not: it is not removed, replaced or skipped."""
        return self.state in ("present", "copy", "missing")

    @property
    def guessed(self) -> bool:
        return self.label_origin == "suggested"


_COLUMNS = [images.c[name] for name in Photo._fields if name != "unit"]


class Picture(NamedTuple):
    hash: str
    width: int
    height: int
    thumbnail: bytes


class Count(NamedTuple):
    dataset_id: int
    state: str
    label: str | None
    split: str | None
    images: int


def find(
    store: Store,
    dataset_id: int,
    *,
    state: str | None = "present",
    labels: Collection[str] | None = None,
    split: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[Photo]:
    """A dataset's photos by path. A filter that is None lets everything through."""
    query = select(*_COLUMNS).where(images.c.dataset_id == dataset_id)
    for column, wanted in ((images.c.state, state), (images.c.split, split)):
        if wanted is not None:
            query = query.where(column == wanted)
    if labels is not None:
        query = query.where(images.c.label.in_(labels))
    with store.read() as connection:
        batches = connection.execute(query.order_by(images.c.path).limit(limit).offset(offset)).partitions(1000)
        return [photo for rows in batches for photo in _photos(store, rows)]


def with_hashes(store: Store, dataset_id: int, hashes: Sequence[str]) -> list[Photo]:
    """A dataset's photos that have these contents, in any state."""
    # Adding 0 keeps SQLite from going through the whole dataset by its index.
    query = select(*_COLUMNS).where(images.c.dataset_id + 0 == dataset_id)
    with store.read() as connection:
        rows = [row for group in in_groups(hashes) for row in connection.execute(query.where(images.c.hash.in_(group)))]
    return _photos(store, rows)


def at_paths(store: Store, dataset_id: int, paths: Sequence[str]) -> list[Photo]:
    """A dataset's photos at these absolute paths, the removed ones too."""
    # No index has the paths, and reading the table straight through is quicker than by way of another.
    query = select(*_COLUMNS).where(
        images.c.dataset_id + 0 == dataset_id, images.c.state.not_in(["replaced", "skipped"])
    )
    groups = in_groups([store.portable(path) for path in paths])
    with store.read() as connection:
        rows = [row for group in groups for row in connection.execute(query.where(images.c.path.in_(group)))]
    return _photos(store, rows)


def with_copy_in(store: Store, photos: Sequence[Photo], split: str) -> set[int]:
    """The ids of the photos whose content their dataset has in this split."""
    copy = images.alias()
    same = (copy.c.hash == images.c.hash, copy.c.dataset_id + 0 == images.c.dataset_id)
    there = select(copy.c.id).where(
        *same, copy.c.split == split, copy.c.state.not_in(["removed", "replaced", "skipped"])
    )
    query, groups = select(images.c.id).where(there.exists()), in_groups([photo.id for photo in photos])
    with store.read() as connection:
        return {number for group in groups for number in connection.scalars(query.where(images.c.id.in_(group)))}


def _photos(store: Store, rows: Sequence[Any]) -> list[Photo]:
    return [Photo._make((number, store.located(path), *rest, "")) for number, path, *rest in rows]


def counts(store: Store) -> list[Count]:
    columns = (images.c.dataset_id, images.c.state, images.c.label, images.c.split)
    with store.read() as connection:
        return [Count(*row) for row in connection.execute(select(*columns, func.count()).group_by(*columns))]


def save(
    store: Store, dataset: Dataset, photos: Sequence[Photo], edits: Sequence[Edit] = (), undone: int | None = None
) -> Dataset:
    """Store a dataset with its new and changed photos. A dataset whose id is 0 is made.

    `edits` become a batch that can be undone, and `undone` is a batch to forget.
    """
    names = [column.name for column in _COLUMNS]
    rows = [dict(zip(names, photo, strict=False), path=store.portable(photo.path)) for photo in photos]
    with store.write() as connection:
        dataset_id = dataset.id or datasets.create(connection, dataset.name, dataset.seed, dataset.shares)
        datasets.rewrite(store, connection, dataset_id, dataset)
        if new := [row | {"id": None, "dataset_id": dataset_id} for row in rows if not row["id"]]:
            connection.execute(insert(images), new)
        if changed := [row | {"known": row["id"]} for row in rows if row["id"]]:
            connection.execute(update(images).where(images.c.id == bindparam("known")), changed)
        if edits:
            labels.record(connection, edits, dataset.multi_label)
        if undone is not None:
            labels.forget(connection, undone)
        return next(each for each in datasets.read_all(store, connection) if each.id == dataset_id)


def save_pictures(store: Store, new: Sequence[Picture]) -> None:
    if new:
        with store.write() as connection:
            connection.execute(insert(pictures).on_conflict_do_nothing(), [picture._asdict() for picture in new])


def sizes(store: Store, hashes: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The width and height of those that are known."""
    query = select(pictures.c.hash, pictures.c.width, pictures.c.height)
    with store.read() as connection:
        return {
            row.hash: (row.width, row.height)
            for group in in_groups(hashes)
            for row in connection.execute(query.where(pictures.c.hash.in_(group)))
        }


def thumbnails(store: Store, hashes: Sequence[str]) -> dict[str, bytes]:
    """The small JPEG of those that are known."""
    query = select(pictures.c.hash, pictures.c.thumbnail)
    with store.read() as connection:
        return {
            row.hash: row.thumbnail
            for group in in_groups(hashes)
            for row in connection.execute(query.where(pictures.c.hash.in_(group)))
        }


def pixel_keys(store: Store, hashes: Sequence[str]) -> dict[str, str]:
    """A key for each known content, which files that differ only in their metadata share."""
    query = select(pictures)
    with store.read() as connection:
        return {
            row.hash: f"{row.width} {row.height} {hashlib.blake2b(row.thumbnail, digest_size=16).hexdigest()}"
            for group in in_groups(hashes)
            for row in connection.execute(query.where(pictures.c.hash.in_(group)))
        }


def groups_of(store: Store, hashes: Sequence[str]) -> list[tuple[str, str]]:
    """Each group that any dataset puts one of these contents in, after the content's hash."""
    query = select(images.c.hash, images.c.group_name).distinct().where(images.c.group_name.is_not(None))
    with store.read() as connection:
        return [
            (row.hash, row.group_name)
            for some in in_groups(hashes)
            for row in connection.execute(query.where(images.c.hash.in_(some)))
        ]
