"""Cached vocabularies and descriptors. `used_at` shields an entry from `gc` while a job may need it."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.dialects.sqlite import insert

from store import chunks
from store.database import Store, in_groups
from store.tables import descriptors, extractors, vocabularies, vocabulary_chunks


class Layout(NamedTuple):
    dtype: str
    shape: list[int]


def vocabulary(store: Store, key: str) -> tuple[int, bytes] | None:
    """The id and the arrays of a cached vocabulary. A damaged one is dropped, to be learned again."""
    touch = update(vocabularies).where(vocabularies.c.key == key).values(used_at=time.time())
    with store.write() as connection:
        if found := connection.execute(touch.returning(vocabularies.c.id, vocabularies.c.checksum)).first():
            data = chunks.read(connection, vocabulary_chunks, found.id)
            if chunks.checksum(data) == found.checksum:
                return found.id, data
            connection.execute(delete(vocabularies).filter_by(id=found.id))
        return None


def save_vocabulary(store: Store, key: str, data: bytes) -> tuple[int, bytes]:
    """Store a vocabulary unless another job just did, and return the one that is stored."""
    new = insert(vocabularies).values(key=key, used_at=time.time(), checksum=chunks.checksum(data))
    with store.write() as connection:
        if made := connection.scalar(new.on_conflict_do_nothing().returning(vocabularies.c.id)):
            chunks.write(connection, vocabulary_chunks, made, data)
        found = connection.execute(select(vocabularies.c.id).where(vocabularies.c.key == key)).scalar_one()
        return found, chunks.read(connection, vocabulary_chunks, found)


def extractor_id(store: Store, fingerprint: str, method: str, description: dict[str, Any]) -> int:
    now = time.time()
    new = insert(extractors).values(fingerprint=fingerprint, method=method, description=description, used_at=now)
    upsert = new.on_conflict_do_update(index_elements=["fingerprint"], set_={"used_at": now})
    with store.write() as connection:
        return connection.execute(upsert.returning(extractors.c.id)).scalar_one()


def cached_hashes(store: Store, extractor: int, hashes: Sequence[str]) -> set[str]:
    query = select(descriptors.c.hash).where(descriptors.c.extractor_id == extractor)
    with store.read() as connection:
        return {
            found
            for group in in_groups(hashes)
            for found in connection.scalars(query.where(descriptors.c.hash.in_(group)))
        }


def save_descriptors(store: Store, extractor: int, layout: Layout, data: dict[str, bytes]) -> None:
    rows = [{"extractor_id": extractor, "hash": key, "data": value} for key, value in data.items()]
    with store.write() as connection:
        connection.execute(update(extractors).where(extractors.c.id == extractor).values(layout._asdict()))
        connection.execute(insert(descriptors).on_conflict_do_nothing(), rows)


def load_descriptors(store: Store, extractor: int, hashes: Sequence[str]) -> tuple[Layout, bytearray]:
    """The descriptors of `hashes`, end to end in that order. Raises `KeyError` unless they are all cached."""
    query = select(descriptors.c.hash, descriptors.c.data).where(descriptors.c.extractor_id == extractor)
    data = bytearray()
    with store.read() as connection:
        layout = connection.execute(select(extractors.c.dtype, extractors.c.shape).filter_by(id=extractor)).first()
        if layout is None:
            raise KeyError(extractor)
        for group in in_groups(hashes):
            found = {row.hash: row.data for row in connection.execute(query.where(descriptors.c.hash.in_(group)))}
            for key in group:
                data += found[key]
    return Layout(*layout), data
