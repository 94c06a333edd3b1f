"""Runs: their records, their models and the photos that they saw."""

import json
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, LargeBinary, Table, cast, func, select, update
from sqlalchemy.dialects.sqlite import insert

from store import chunks
from store.database import Store
from store.errors import Removed, StoreError
from store.records import Details, Request
from store.tables import datasets, epochs, jobs, model_chunks, run_extractors, run_images, run_vocabularies, runs, tags


@dataclass(frozen=True)
class Run:
    id: int
    name: str | None
    dataset_id: int | None
    experiment_id: int | None
    origin: str
    method: str
    classifier: str
    request: Request
    settings: dict[str, Any]
    seed: int
    status: str
    error: str | None
    training_error: float | None
    validation_accuracy: float | None
    accuracy: float | None
    seconds: float | None
    details: Details
    created: float
    test_images: int | None
    dataset: str | None
    tags: list[str]

    @property
    def multi_label(self) -> bool:
        return "several_labels" in self.details


class Outline(NamedTuple):
    id: int
    dataset_id: int | None
    status: str
    tags: list[str]


class RunImage(NamedTuple):
    hash: str
    path: str | None
    label: str | None
    role: str
    group_name: str | None = None


@dataclass(frozen=True)
class Outcome:
    """All that a finished run leaves behind."""

    settings: dict[str, Any]
    training_error: float | None
    validation_accuracy: float | None
    seconds: float | None
    details: Details
    model: dict[str, Any]
    arrays: bytes
    images: Sequence[RunImage]
    extractors: Collection[int] = ()
    vocabularies: Collection[int] = ()


def where(store: Store, *conditions: ColumnElement[bool]) -> list[Run]:
    """Newest first."""
    own = [runs.c[field.name] for field in fields(Run) if field.name in runs.c]
    query = select(*own, datasets.c.name.label("dataset")).outerjoin_from(runs, datasets).where(*conditions)
    with store.read() as connection:
        tagged = _tags(connection)
        rows = connection.execute(query.order_by(runs.c.id.desc()))
        return [Run(**row, tags=tagged.get(row["id"], [])) for row in rows.mappings()]


def outlines(store: Store) -> dict[int, Outline]:
    """Of every run, by id. No JSON is read, so a damaged run can still be untagged and removed."""
    with store.read() as connection:
        tagged = _tags(connection)
        rows = connection.execute(select(runs.c.id, runs.c.dataset_id, runs.c.status))
        return {row.id: Outline(row.id, row.dataset_id, row.status, tagged.get(row.id, [])) for row in rows}


def tunings(store: Store) -> set[str]:
    """The hashes of the fine-tuned weights that stored models have."""
    weights = func.json_extract(runs.c.details, "$.finetuning.weights")
    query = select(weights).where(runs.c.model.is_not(None), func.json_valid(runs.c.details))
    with store.read() as connection:
        return set(filter(None, connection.scalars(query)))


def _tags(connection: Connection) -> dict[int, list[str]]:
    tagged: dict[int, list[str]] = {}
    for tag in connection.execute(select(tags).order_by(tags.c.name)):
        tagged.setdefault(tag.run_id, []).append(tag.name)
    return tagged


def by_id(store: Store, run_id: int) -> Run | None:
    return next(iter(where(store, runs.c.id == run_id)), None)


def of_experiment(store: Store, experiment_id: int) -> list[Run]:
    return where(store, runs.c.experiment_id == experiment_id)


def best_of(candidates: Iterable[Run]) -> Run | None:
    """The finished run with the highest validation accuracy; of equals, the earliest."""
    finished = (run for run in candidates if run.status == "finished")
    return max(finished, key=lambda run: (run.validation_accuracy or 0.0, -run.id), default=None)


def names(store: Store) -> dict[str, int]:
    """The run that each name and each tag stands for."""
    with store.read() as connection:
        named = select(runs.c.name, runs.c.id).where(runs.c.name.is_not(None))
        return {row.name: row.id for row in connection.execute(named.union_all(select(tags.c.name, tags.c.run_id)))}


def standing_alone(store: Store, dataset_id: int | None, imports: bool) -> list[Run]:
    """Newest first, the runs that `train` finished on this dataset or, if `imports` count, that `import` brought."""
    trained = (runs.c.origin == "train") & runs.c.dataset_id.is_not_distinct_from(dataset_id)
    eligible = trained | (runs.c.origin == "import") if imports else trained
    return where(store, eligible, runs.c.status == "finished")


def any_finished(store: Store) -> bool:
    with store.read() as connection:
        return connection.scalar(select(runs.c.id).where(runs.c.status == "finished").limit(1)) is not None


def begin(store: Store, job_id: int, **columns: Any) -> int:
    """A running run, which ends with its job. A name held by a run that never finished passes to this one."""
    with store.write() as connection:
        if (name := columns.get("name")) is not None:
            unfinished = runs.c.status.in_(["failed", "interrupted"])
            connection.execute(update(runs).where(runs.c.name == name, unfinished).values(name=None))
            if connection.scalar(select(func.count()).where(runs.c.name == name)):
                raise StoreError(f"A run is already called '{name}'. Choose another name.")
        values = {"status": "running", "details": {}, "created": time.time()} | columns
        run_id = connection.execute(insert(runs).returning(runs.c.id), values).scalar_one()
        connection.execute(update(jobs).where(jobs.c.id == job_id).values(run_id=run_id))
        return run_id


def finish(store: Store, run_id: int, outcome: Outcome) -> None:
    """The model and the word `finished` arrive together, so no model is ever half saved."""
    seen = [
        image._asdict() | {"run_id": run_id, "path": image.path and store.portable(image.path)}
        for image in outcome.images
    ]
    related: dict[Table, list[dict[str, Any]]] = {
        run_images: seen,
        run_extractors: [{"run_id": run_id, "extractor_id": each} for each in outcome.extractors],
        run_vocabularies: [{"run_id": run_id, "vocabulary_id": each} for each in outcome.vocabularies],
    }
    columns = {name: value for name, value in vars(outcome).items() if name in runs.c}
    columns["checksum"] = chunks.checksum(outcome.arrays, json.dumps(outcome.model).encode())
    with store.write() as connection:
        connection.execute(update(runs).where(runs.c.id == run_id).values(status="finished", **columns))
        chunks.write(connection, model_chunks, run_id, outcome.arrays)
        for table, rows in related.items():
            if rows:
                connection.execute(insert(table), rows)


def keep_extractors(store: Store, run_id: int, extractors: Collection[int]) -> None:
    """Record that the run uses these too, as it does when it is evaluated at another precision."""
    with store.write() as connection:
        for extractor in extractors:
            connection.execute(
                insert(run_extractors).values(run_id=run_id, extractor_id=extractor).on_conflict_do_nothing()
            )


def has_model(store: Store, run_id: int) -> bool:
    return bool(where(store, runs.c.id == run_id, runs.c.model.is_not(None)))


def model(store: Store, run_id: int) -> tuple[dict[str, Any], bytes]:
    """A finished run's JSON and arrays."""
    with store.read() as connection:
        return checked_model(connection, run_id)


def checked_model(connection: Connection, run_id: int) -> tuple[dict[str, Any], bytes]:
    check_kept(connection, runs, run_id)
    query = select(cast(runs.c.model, LargeBinary), runs.c.checksum).where(runs.c.id == run_id)
    description, checksum = connection.execute(query).one()
    if description is None:
        raise StoreError(f"Run {run_id} kept its scores but not its model. `scene show {run_id}` says how to get it.")
    arrays = chunks.read(connection, model_chunks, run_id)
    if chunks.checksum(arrays, description) != checksum:
        raise StoreError(
            f"The model of run {run_id} is damaged: it fails its checksum. "
            f"Train or import it again, and remove this one with `scene rm {run_id}`."
        )
    return json.loads(description), arrays


def check_kept(connection: Connection, table: Table, row_id: int) -> None:
    """Another command may remove a run at any time. Its rows must then not read as merely empty."""
    if connection.scalar(select(table.c.id).where(table.c.id == row_id)) is None:
        raise Removed


def rendering(store: Store, run_id: int) -> dict[str, Any] | None:
    """That part of a run's model, if it has one."""
    with store.read() as connection:
        # Indexing the column would give the JSON value null for a model of release 0.1, which has none.
        part = func.json_extract(runs.c.model, "$.rendering", type_=runs.c.model.type)
        return connection.scalar(select(part).where(runs.c.id == run_id))


def images_of(store: Store, run_id: int) -> list[RunImage]:
    query = select(*(run_images.c[name] for name in RunImage._fields)).where(run_images.c.run_id == run_id)
    with store.read() as connection:
        check_kept(connection, runs, run_id)
        rows = connection.execute(query.order_by(run_images.c.path, run_images.c.hash))
        return [
            RunImage(row.hash, row.path and store.located(row.path), row.label, row.role, row.group_name)
            for row in rows
        ]


def add_epoch(store: Store, run_id: int, values: dict[str, Any]) -> None:
    with store.write() as connection:
        connection.execute(insert(epochs).prefix_with("OR REPLACE"), {"run_id": run_id} | values)


def epochs_of(store: Store, run_id: int) -> list[dict[str, Any]]:
    query = select(*(column for column in epochs.c if column.name != "run_id")).where(epochs.c.run_id == run_id)
    with store.read() as connection:
        return [dict(row) for row in connection.execute(query.order_by(epochs.c.epoch)).mappings()]


def set_accuracy(connection: Connection, run_id: int, right: Sequence[bool]) -> None:
    """From which of its own test photos it got right. With none, it has no accuracy."""
    score = {"accuracy": sum(right) / len(right) if right else None, "test_images": len(right) or None}
    connection.execute(update(runs).where(runs.c.id == run_id).values(score))
