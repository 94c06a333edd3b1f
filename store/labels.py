"""The history of the labels that people set. Each command's edits form a batch, and batches are undone newest first."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from store.database import Store
from store.tables import images, label_edits


class Edit(NamedTuple):
    image_id: int
    kind: str
    old_label: str | None
    old_origin: str
    new_label: str | None
    old_merges: dict[str, str | None] | None = None


class Batch(NamedTuple):
    number: int
    # When it was made. That names it for good, while its number is used again once it is undone.
    stamp: float
    # Whether its dataset was multi-label then, so that its labels are sets.
    multi_label: bool


def record(connection: Connection, edits: Sequence[Edit], multi_label: bool) -> None:
    shared = {"batch": 1 + (connection.scalar(select(func.max(label_edits.c.batch))) or 0), "created": time.time()}
    if multi_label:
        edits = [edit._replace(old_merges=edit.old_merges or {}) for edit in edits]
    connection.execute(insert(label_edits), [edit._asdict() | shared for edit in edits])


def last_batch(store: Store, dataset_id: int, stamp: float | None = None) -> Batch | None:
    """With a `stamp`, the batch that has it."""
    edits = label_edits.c
    query = select(edits.batch, edits.created, edits.old_merges.is_not(None)).join(images)
    if stamp is not None:
        query = query.where(edits.created == stamp)
    with store.read() as connection:
        row = connection.execute(query.where(images.c.dataset_id == dataset_id).order_by(edits.batch.desc()).limit(1))
        return next(map(Batch._make, row), None)


def edits_in(store: Store, batch: Batch) -> list[Edit]:
    query = select(*(label_edits.c[name] for name in Edit._fields)).where(label_edits.c.batch == batch.number)
    with store.read() as connection:
        return [Edit(*row) for row in connection.execute(query)]


def pictures_edited_after(store: Store, dataset_id: int, batch: Batch) -> set[str]:
    """Their hashes."""
    query = select(images.c.hash).join_from(label_edits, images).where(label_edits.c.batch > batch.number)
    with store.read() as connection:
        return set(connection.scalars(query.where(images.c.dataset_id == dataset_id)))


def forget(connection: Connection, batch: int) -> None:
    """Undoing a move leaves the file where it is. So the photo's earlier edits can no longer fall back on its source,
    and must restore their old labels as a person's."""
    edits = label_edits.c
    moved = select(edits.image_id).where(edits.batch == batch, edits.kind == "move")
    earlier = update(label_edits).where(edits.image_id.in_(moved), edits.old_origin.in_(["source", "merged"]))
    connection.execute(earlier.where(edits.kind == "label", edits.old_label.is_not(None)).values(old_origin="user"))
    later, copy = label_edits.alias(), images.alias()
    edited_since = (
        select(images.c.id)
        .join(copy, (copy.c.hash == images.c.hash) & (copy.c.dataset_id == images.c.dataset_id))
        .join(later, later.c.image_id == copy.c.id)
        .where(later.c.batch > batch)
    )
    # Those edits were not undone. Their turn comes once the later ones have been.
    connection.execute(delete(label_edits).where(edits.batch == batch, edits.image_id.not_in(edited_since)))
