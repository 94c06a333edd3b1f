"""The contents whose pixels can depend on the model that looks at them. Most datasets have none."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Row, Select, bindparam, delete, select, update
from sqlalchemy.dialects.sqlite import insert

from store.database import Store, in_groups
from store.images import Picture
from store.tables import encodings, pictures


def save(store: Store, found: Mapping[str, str]) -> None:
    """`found` holds an encoding by hash."""
    if new := found.keys() - of(store, list(found)).keys():
        rows = [{"hash": content, "encoding": found[content]} for content in new]
        with store.write() as connection:
            connection.execute(insert(encodings).on_conflict_do_nothing(), rows)


def save_measured(store: Store, measured: Sequence[tuple[Picture, dict[str, Any]]]) -> None:
    """Store pictures with their levels. An older thumbnail goes, with all that was worked out from it."""
    if measured:
        rows = [{"content": picture.hash, "levels": levels} for picture, levels in measured]
        with store.write() as connection:
            connection.execute(delete(pictures).where(pictures.c.hash == bindparam("content")), rows)
            connection.execute(insert(pictures), [picture._asdict() for picture, _ in measured])
            connection.execute(update(encodings).where(encodings.c.hash == bindparam("content")), rows)


def of(store: Store, hashes: Sequence[str]) -> dict[str, str]:
    return {row.hash: row.encoding for row in _rows(store, select(encodings.c.hash, encodings.c.encoding), hashes)}


def any_measured(store: Store) -> bool:
    with store.read() as connection:
        return connection.scalar(select(encodings.c.hash).where(encodings.c.levels.is_not(None)).limit(1)) is not None


def levels(store: Store, hashes: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Of those that have been measured."""
    query = select(encodings.c.hash, encodings.c.levels).where(encodings.c.levels.is_not(None))
    return {row.hash: row.levels for row in _rows(store, query, hashes)}


def _rows(store: Store, query: Select[Any], hashes: Sequence[str]) -> list[Row[Any]]:
    with store.read() as connection:
        if not hashes or connection.execute(query.limit(1)).first() is None:
            return []
        return [
            row for group in in_groups(hashes) for row in connection.execute(query.where(encodings.c.hash.in_(group)))
        ]
