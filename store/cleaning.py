"""Removing rows, and giving their space back. A model is whole in its own rows, so nothing here can break one."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, union

from store.database import Store, in_groups
from store.errors import StoreError
from store.health import DESCRIPTOR_SPACE, THUMBNAIL_SPACE, VOCABULARY_SPACE, measured
from store.records import Usage
from store.tables import (
    datasets,
    descriptors,
    experiments,
    extractors,
    images,
    jobs,
    pictures,
    predictions,
    run_extractors,
    run_images,
    run_vocabularies,
    runs,
    tags,
    vocabularies,
    vocabulary_chunks,
)


def experiment_runs(store: Store) -> dict[str, list[int]]:
    """The runs of each sweep and repeat, by its name."""
    found: dict[str, list[int]] = {}
    with store.read() as connection:
        for name, run_id in connection.execute(select(experiments.c.name, runs.c.id).outerjoin_from(experiments, runs)):
            found.setdefault(name, []).extend([] if run_id is None else [run_id])
    return found


def own_labels(store: Store, dataset_id: int) -> int:
    """How many of a dataset's photos, present or not, have a label that a person set in the store."""
    own = images.c.own_label.is_not(None) | (images.c.label_origin == "merged")
    query = select(func.count()).where(
        images.c.dataset_id == dataset_id, images.c.state.not_in(["replaced", "copy"]), own
    )
    with store.read() as connection:
        return connection.execute(query).scalar_one()


def remove(store: Store, run_ids: Sequence[int], experiment_names: Sequence[str], dataset_ids: Sequence[int]) -> None:
    with store.write() as connection:
        for group in in_groups(run_ids):
            if tag := connection.execute(select(tags).where(tags.c.run_id.in_(group))).first():
                raise StoreError(f"Run {tag.run_id} has just been tagged '{tag.name}', so nothing was removed.")
            connection.execute(delete(runs).where(runs.c.id.in_(group)))
        for name in experiment_names:
            connection.execute(delete(experiments).where(experiments.c.name == name))
        for dataset_id in dataset_ids:
            connection.execute(delete(datasets).where(datasets.c.id == dataset_id))
    store.shrink()


def unused(store: Store) -> list[Usage]:
    """What `collect` would remove now."""
    with store.read() as connection:
        return _measure(connection, _Unwanted.now(connection))


def collect(store: Store) -> list[Usage]:
    with store.write() as connection:
        unwanted = _Unwanted.now(connection)
        removed = _measure(connection, unwanted)
        for table in (descriptors, extractors, vocabularies, pictures):
            connection.execute(delete(table).where(getattr(unwanted, table.name)))
    store.shrink()
    return removed


class _Unwanted(NamedTuple):
    """Which rows of each table nothing uses. What a live job has touched is in use."""

    descriptors: ColumnElement[bool]
    extractors: ColumnElement[bool]
    vocabularies: ColumnElement[bool]
    pictures: ColumnElement[bool]

    @classmethod
    def now(cls, connection: Connection) -> "_Unwanted":
        oldest_job = connection.scalar(select(func.min(jobs.c.started)).where(jobs.c.status == "running"))
        idle, idle_vocabulary = (table.c.used_at < (oldest_job or time.time()) for table in (extractors, vocabularies))
        no_run = ~exists().where(run_extractors.c.extractor_id == extractors.c.id)
        held = select(images.c.hash).where(images.c.state != "removed")
        of_no_photo = descriptors.c.hash.not_in(union(held, select(run_images.c.hash)))
        shown = union(select(images.c.hash), select(run_images.c.hash), select(predictions.c.hash))
        return cls(
            descriptors.c.extractor_id.in_(select(extractors.c.id).where(idle, no_run))
            | (descriptors.c.extractor_id.in_(select(extractors.c.id).where(idle)) & of_no_photo),
            idle & no_run,
            idle_vocabulary & ~exists().where(run_vocabularies.c.vocabulary_id == vocabularies.c.id),
            # A live `add` stores its thumbnails before the photos that they belong to.
            pictures.c.hash.not_in(shown) & (oldest_job is None),
        )


def _measure(connection: Connection, unwanted: _Unwanted) -> list[Usage]:
    queries = [
        DESCRIPTOR_SPACE.where(unwanted.descriptors),
        VOCABULARY_SPACE.join_from(vocabulary_chunks, vocabularies).where(unwanted.vocabularies),
        THUMBNAIL_SPACE.where(unwanted.pictures),
    ]
    return measured(connection, queries)
