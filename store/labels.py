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


def record(connection: Connection, edits: Sequence[Edit]) -> None:
    shared = {"batch": 1 + (connection.scalar(select(func.max(label_edits.c.batch))) or 0), "created": time.time()}
    connection.execute(insert(label_edits), [edit._asdict() | shared for edit in edits])


def last_batch(store: Store, dataset_id: int) -> tuple[int, list[Edit]] | None:
    newest = select(func.max(label_edits.c.batch)).join(images).where(images.c.dataset_id == dataset_id)
    with store.read() as connection:
        if (batch := connection.scalar(newest)) is None:
            return None
        query = select(*(label_edits.c[name] for name in Edit._fields)).where(label_edits.c.batch == batch)
        return batch, [Edit(*row) for row in connection.execute(query)]


def last_stamp(store: Store, dataset_id: int) -> float | None:
    """When the newest batch was made. That names it for good, while its number is used again once it is undone."""
    query = select(label_edits.c.created).join(images).where(images.c.dataset_id == dataset_id)
    with store.read() as connection:
        return connection.scalar(query.order_by(label_edits.c.batch.desc()).limit(1))


def forget(connection: Connection, batch: int) -> None:
    """Undoing a move leaves the file where it is. So the photo's earlier edits can no longer fall back on its source,
    and must restore their old labels as a person's."""
    edits = label_edits.c
    moved = select(edits.image_id).where(edits.batch == batch, edits.kind == "move")
    earlier = update(label_edits).where(edits.image_id.in_(moved), edits.old_origin.in_(["source", "merged"]))
    connection.execute(earlier.where(edits.kind == "label", edits.old_label.is_not(None)).values(old_origin="user"))
    connection.execute(delete(label_edits).where(edits.batch == batch))


def forget_all(connection: Connection, dataset_id: int) -> None:
    own = select(images.c.id).where(images.c.dataset_id == dataset_id)
    connection.execute(delete(label_edits).where(label_edits.c.image_id.in_(own)))
