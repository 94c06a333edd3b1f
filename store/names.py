"""The names and tags of runs."""

from sqlalchemy import delete, insert, update

from store.database import Store
from store.tables import runs, tags


def rename(store: Store, run_id: int, name: str | None) -> None:
    """The name is free, or is held by a run that never finished."""
    with store.write() as connection:
        connection.execute(update(runs).where(runs.c.name == name).values(name=None))
        connection.execute(update(runs).where(runs.c.id == run_id).values(name=name))


def set_tag(store: Store, name: str, run_id: int | None) -> None:
    """Point a tag at a run, or with None remove it."""
    with store.write() as connection:
        connection.execute(delete(tags).where(tags.c.name == name))
        if run_id is not None:
            connection.execute(update(runs).where(runs.c.name == name).values(name=None))
            connection.execute(insert(tags).values(name=name, run_id=run_id))
