"""Labels that are set in the store. Each command's edits form a batch, and batches are undone newest first."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from store.database import Store
from store.images import Photo
from store.tables import images, label_edits


class Edit(NamedTuple):
    image_id: int
    old_label: str | None
    old_origin: str
    new_label: str | None


def save(store: Store, edits: Sequence[Edit], photos: Sequence[Photo]) -> None:
    """Record one batch of edits, and give `photos` their labels and splits."""
    with store.write() as connection:
        shared = {"batch": 1 + (connection.scalar(select(func.max(label_edits.c.batch))) or 0), "created": time.time()}
        if edits:
            connection.execute(insert(label_edits), [edit._asdict() | shared for edit in edits])
        _set_labels(connection, photos)


def last_batch(store: Store, dataset_id: int) -> tuple[int, list[Edit]] | None:
    newest = select(func.max(label_edits.c.batch)).join(images).where(images.c.dataset_id == dataset_id)
    with store.read() as connection:
        if (batch := connection.scalar(newest)) is None:
            return None
        query = select(*(label_edits.c[name] for name in Edit._fields)).where(label_edits.c.batch == batch)
        return batch, [Edit(*row) for row in connection.execute(query)]


def undo(store: Store, batch: int, photos: Sequence[Photo]) -> None:
    """Forget a batch, and give `photos` their labels and splits."""
    with store.write() as connection:
        connection.execute(delete(label_edits).where(label_edits.c.batch == batch))
        _set_labels(connection, photos)


def _set_labels(connection: Connection, photos: Sequence[Photo]) -> None:
    rows = [
        {"known": photo.id, "label": photo.label, "label_origin": photo.label_origin, "split": photo.split}
        for photo in photos
    ]
    if rows:
        connection.execute(update(images).where(images.c.id == bindparam("known")), rows)
