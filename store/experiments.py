"""Sweeps and repeats: named groups of runs."""

import itertools
import math
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, null, select, true, update

from store.database import Store, in_groups
from store.errors import StoreError
from store.records import Plan
from store.tables import (
    datasets,
    experiments,
    extractors,
    jobs,
    model_chunks,
    run_extractors,
    run_vocabularies,
    runs,
    tags,
    vocabularies,
)


@dataclass(frozen=True)
class Experiment:
    id: int
    name: str
    kind: str
    dataset_id: int | None
    plan: Plan
    created: float
    dataset: str | None
    running: bool


def list_all(store: Store) -> list[Experiment]:
    """Newest first. One whose runs have all been removed is gone."""
    with store.read() as connection:
        return _read_all(connection)


def named(store: Store, name: str) -> Experiment | None:
    return next((each for each in list_all(store) if each.name == name), None)


def begin(
    store: Store, kind: str, dataset_id: int, name: str | None, plan: Plan, keys: Collection[str]
) -> tuple[Experiment, str | None]:
    """Start an experiment, or take up the one with this name or, given none, with the same `plan["trials"]`.

    Of its runs, the finished ones whose trial key is among `keys` stay, and the unfinished ones make way for another
    try. The rest no longer belong: they move to an experiment of their own, whose name is returned too.
    """
    values = {"kind": kind, "dataset_id": dataset_id, "plan": plan}
    with store.write() as connection:
        known = _read_all(connection)
        connection.execute(delete(experiments).where(~_has_runs(), ~_is_running()))
        same = (each for each in known if each.dataset_id == dataset_id and each.plan["trials"] == plan["trials"])
        old = next((each for each in known if each.name == name) if name else same, None)
        moved_to = None
        if old is None:
            found = _create(connection, name or _free_name(connection, kind), values)
        elif old.running:
            raise StoreError(f"The {old.kind} {old.name} is running now. Wait for it, or choose another --name.")
        else:
            found, moved_to = old.id, _set_aside(connection, old, keys)
            connection.execute(update(experiments).filter_by(id=found).values(values))
        return next(each for each in _read_all(connection) if each.id == found), moved_to


def complete(store: Store, experiment: Experiment) -> None:
    """Every trial has had its turn."""
    with store.write() as connection:
        plan = experiment.plan | {"complete": True}
        connection.execute(update(experiments).filter_by(id=experiment.id).values(plan=plan))


def cache_marks(store: Store) -> dict[str, int]:
    """The newest id in each table of the cache, by which `discard_model` tells what a run added."""
    with store.read() as connection:
        return {
            table.name: connection.scalar(select(func.max(table.c.id))) or 0 for table in (extractors, vocabularies)
        }


def discard_model(store: Store, run_id: int, own_jobs: Collection[int], marks: dict[str, int]) -> None:
    """Remove a run's model and, where it learned its features, the vocabularies and descriptors that it alone added.

    Whatever was touched while another live job ran may be in use there, and is left for `gc`.
    """
    others = select(func.min(jobs.c.started)).where(jobs.c.status == "running", jobs.c.id.not_in(own_jobs))
    learned = func.json_extract(extractors.c.description, "$.codebook") != "{}"
    of_learned = run_extractors.c.extractor_id.in_(select(extractors.c.id).where(learned))
    with store.write() as connection:
        connection.execute(update(runs).filter_by(id=run_id).values(model=null()))
        connection.execute(delete(model_chunks).filter_by(owner_id=run_id))
        busy_since = connection.scalar(others) or math.inf
        for table, link, wanted in (
            (extractors, run_extractors.c.extractor_id, of_learned),
            (vocabularies, run_vocabularies.c.vocabulary_id, true()),
        ):
            unlink = delete(link.table).filter_by(run_id=run_id).where(wanted).returning(link)
            freed = table.c.id.in_(connection.scalars(unlink).all()) & (table.c.id > marks[table.name])
            connection.execute(
                delete(table).where(freed, table.c.used_at < busy_since, ~exists().where(link == table.c.id))
            )


def _has_runs() -> Any:
    return exists().where(runs.c.experiment_id == experiments.c.id)


def _is_running() -> Any:
    return exists().where(jobs.c.id == experiments.c.plan["job"].as_integer(), jobs.c.status == "running")


def _read_all(connection: Connection) -> list[Experiment]:
    query = select(experiments, datasets.c.name, _is_running()).outerjoin_from(experiments, datasets)
    rows = connection.execute(query.where(_has_runs() | _is_running()).order_by(experiments.c.id.desc()))
    return [Experiment(*row) for row in rows]


def _create(connection: Connection, name: str, values: dict[str, Any]) -> int:
    row = {"name": name, "created": time.time()} | values
    return connection.execute(insert(experiments).returning(experiments.c.id), row).scalar_one()


def _free_name(connection: Connection, stem: str) -> str:
    taken = {name for table in (experiments, runs, tags) for name in connection.scalars(select(table.c.name))}
    return next(name for number in itertools.count(1) if (name := f"{stem}-{number}") not in taken)


def _set_aside(connection: Connection, old: Experiment, keys: Collection[str]) -> str | None:
    own = runs.c.experiment_id == old.id
    connection.execute(delete(runs).where(own, runs.c.status != "finished"))
    held = connection.execute(select(runs.c.id, runs.c.request).where(own))
    if not (stale := [row.id for row in held if row.request["trial"]["key"] not in keys]):
        return None
    name = _free_name(connection, f"{old.name}-earlier")
    values = {"kind": old.kind, "dataset_id": old.dataset_id, "plan": old.plan | {"job": None}, "created": old.created}
    aside = _create(connection, name, values)
    for group in in_groups(stale):
        connection.execute(update(runs).where(runs.c.id.in_(group)).values(experiment_id=aside))
    return name
