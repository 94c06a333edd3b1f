"""The key that gives each class of a dataset."""

from collections.abc import Mapping

from sqlalchemy import delete, insert, select

from store.database import Store
from store.tables import shortcuts


def of_dataset(store: Store, dataset_id: int) -> dict[str, str]:
    """Classes by their key."""
    query = select(shortcuts.c["key"], shortcuts.c["class"]).where(shortcuts.c.dataset_id == dataset_id)
    with store.read() as connection:
        return {row[0]: row[1] for row in connection.execute(query)}


def save(store: Store, dataset_id: int, classes: Mapping[str, str]) -> None:
    rows = [{"dataset_id": dataset_id, "key": key, "class": name} for key, name in classes.items()]
    with store.write() as connection:
        connection.execute(delete(shortcuts).where(shortcuts.c.dataset_id == dataset_id))
        connection.execute(insert(shortcuts), rows)
