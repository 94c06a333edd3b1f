"""Datasets, and the sources that their photos come from."""

import itertools
import time
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from store.database import Store
from store.tables import datasets, sources


@dataclass(frozen=True)
class Source:
    path: str
    split: str | None = None
    labelled: bool = True
    # How it is read, as JSON. None until `add` has settled that.
    reading: dict[str, Any] | None = None


@dataclass(frozen=True)
class Dataset:
    id: int
    name: str
    seed: int
    shares: dict[str, float]
    # Oldest first. A photo's claims follow this order, so a source keeps its place for good.
    sources: list[Source]
    merges: dict[str, str] = field(default_factory=dict)
    # Whether each label of its photos is a set of names, kept as a JSON array.
    multi_label: bool = False


def list_all(store: Store) -> list[Dataset]:
    """The current dataset first, then the others by when they were last named."""
    with store.read() as connection:
        return read_all(store, connection)


def read_all(store: Store, connection: Connection) -> list[Dataset]:
    rows = connection.execute(select(datasets).order_by(datasets.c.named_at.desc()))
    found = {row.id: Dataset(row.id, row.name, row.seed, row.shares, [], row.merges, row.multi_label) for row in rows}
    for row in connection.execute(select(sources).order_by(sources.c.id)):
        found[row.dataset_id].sources.append(Source(store.located(row.path), row.split, row.labelled, row.reading))
    return list(found.values())


def make_current(store: Store, dataset_id: int) -> None:
    with store.write() as connection:
        connection.execute(update(datasets).where(datasets.c.id == dataset_id).values(named_at=time.time()))


def create(connection: Connection, name: str, seed: int, shares: dict[str, float]) -> int:
    """A new dataset, called `name`, or `name-2` and so on where that is taken."""
    taken = set(connection.scalars(select(datasets.c.name)))
    candidates = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    free = next(candidate for candidate in candidates if candidate not in taken)
    values = {"name": free, "seed": seed, "shares": shares, "named_at": time.time()}
    return connection.execute(insert(datasets).returning(datasets.c.id), values).scalar_one()


def rewrite(store: Store, connection: Connection, dataset_id: int, dataset: Dataset) -> None:
    """Set the sources, the merged classes, the kind of labels, and how splits are made."""
    values = {
        "seed": dataset.seed,
        "shares": dataset.shares,
        "merges": dataset.merges,
        "multi_label": dataset.multi_label,
    }
    connection.execute(update(datasets).where(datasets.c.id == dataset_id).values(values))
    connection.execute(delete(sources).where(sources.c.dataset_id == dataset_id))
    rows = [vars(each) | {"dataset_id": dataset_id, "path": store.portable(each.path)} for each in dataset.sources]
    connection.execute(insert(sources), rows)
