"""The family of each picture that has been searched for relatives. Families only ever merge."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.dialects.sqlite import insert

from store.database import Store, in_groups
from store.tables import pictures, relatives


class Searched(NamedTuple):
    hash: str
    family: str
    digest: bytes
    fingerprint: bytes


class Snapshot(NamedTuple):
    """Every picture of the store at one moment, in the order of their hashes."""

    searched: list[Searched]
    waiting: list[str]


def families(store: Store, hashes: Sequence[str]) -> dict[str, str | None]:
    """Of those that are known. One that has not been searched has None."""
    query = select(pictures.c.hash, relatives.c.family).outerjoin_from(pictures, relatives)
    with store.read() as connection:
        return {
            content: family
            for group in in_groups(hashes)
            for content, family in connection.execute(query.where(pictures.c.hash.in_(group)))
        }


def snapshot(store: Store) -> Snapshot:
    waiting = select(pictures.c.hash).where(pictures.c.hash.not_in(select(relatives.c.hash)))
    with store.read() as connection:
        searched = sorted(map(Searched._make, connection.execute(select(relatives))))
        return Snapshot(searched, sorted(connection.scalars(waiting)))


def save(store: Store, new: Sequence[Searched], merges: Sequence[Sequence[str]]) -> None:
    """Store newly searched pictures, and merge the families of each list of hashes under the least of their names.

    The families are looked up here, so whatever another command has merged or removed meanwhile stays so.
    """
    row = select(pictures.c.hash, *map(bindparam, Searched._fields[1:])).where(pictures.c.hash == bindparam("hash"))
    members = relatives.alias()
    listed = members.c.hash.in_(select(func.json_each(bindparam("hashes")).table_valued("value")))
    merge = (
        update(relatives)
        .where(relatives.c.family.in_(select(members.c.family).where(listed)))
        .values(family=select(func.min(members.c.family)).where(listed).scalar_subquery())
    )
    rows, lists = [each._asdict() for each in new], [{"hashes": json.dumps(hashes)} for hashes in merges]
    with store.write() as connection:
        connection.execute(insert(relatives).from_select(Searched._fields, row).on_conflict_do_nothing(), rows)
        if lists:
            connection.execute(merge, lists)
