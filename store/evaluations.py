"""Evaluations and their per-image predictions. Once stored, they never change."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import insert, select

from store.database import Store
from store.runs import check_kept, set_accuracy
from store.tables import evaluations, images, predictions, runs


@dataclass(frozen=True)
class Target:
    """What was scored: a split of the run's own dataset, a source, or a split of the dataset that `source` names."""

    split: str | None
    source: str | None
    keep_duplicates: bool
    # The flags that said how to read `source`, as JSON.
    reading: dict[str, Any] | None = None


# The test split of the run's own dataset, less the relatives of its training photos.
OWN_TEST = Target("test", None, False)


@dataclass(frozen=True)
class StoredEvaluation:
    id: int
    target: Target
    summary: dict[str, Any]
    created: float


class Prediction(NamedTuple):
    path: str
    hash: str
    label: str
    predicted: str
    confidence: float | None
    unfamiliar: bool | None


class ScoredPhoto(NamedTuple):
    hash: str
    label: str


def save(
    store: Store,
    run_id: int,
    target: Target,
    summary: dict[str, Any],
    made: Sequence[Prediction],
    own_test: Sequence[bool],
) -> int:
    """Store an evaluation. `own_test`, unless it is empty, says which of the run's own test photos it got right."""
    values = vars(target) | {"run_id": run_id, "summary": summary, "created": time.time()}
    rows = [each._asdict() | {"path": store.portable(each.path)} for each in made]
    with store.write() as connection:
        evaluation_id = connection.execute(insert(evaluations).returning(evaluations.c.id), values).scalar_one()
        connection.execute(insert(predictions).values(evaluation_id=evaluation_id), rows)
        if own_test:
            set_accuracy(connection, run_id, own_test)
        return evaluation_id


def of_run(store: Store, run_id: int) -> list[StoredEvaluation]:
    """Newest first."""
    query = select(evaluations).where(evaluations.c.run_id == run_id).order_by(evaluations.c.id.desc())
    with store.read() as connection:
        check_kept(connection, runs, run_id)
        return [
            StoredEvaluation(
                row.id, Target(row.split, row.source, row.keep_duplicates, row.reading), row.summary, row.created
            )
            for row in connection.execute(query)
        ]


def own_tests(store: Store, run_id: int) -> list[StoredEvaluation]:
    """Newest first."""
    return [each for each in of_run(store, run_id) if each.target == OWN_TEST]


def predictions_of(store: Store, evaluation_id: int, label: str | None = None) -> list[Prediction]:
    query = select(*(predictions.c[name] for name in Prediction._fields)).order_by(predictions.c.path)
    if label is not None:
        query = query.where(predictions.c.label == label)
    with store.read() as connection:
        check_kept(connection, evaluations, evaluation_id)
        rows = connection.execute(query.where(predictions.c.evaluation_id == evaluation_id)).all()
    return [Prediction._make(row)._replace(path=store.located(row.path)) for row in rows]


def unlike_dataset(store: Store, evaluation_id: int, dataset_id: int, split: str) -> dict[str, ScoredPhoto]:
    """By path, the photos that the split no longer has, letter for letter, as they were scored."""
    scored = select(predictions.c.path, predictions.c.hash, predictions.c.label)
    held = select(images.c.path, images.c.hash, images.c.label).where(
        images.c.dataset_id == dataset_id, images.c.state == "present", images.c.split == split
    )
    with store.read() as connection:
        rows = connection.execute(scored.where(predictions.c.evaluation_id == evaluation_id).except_(held))
        return {store.located(row.path): ScoredPhoto(row.hash, row.label) for row in rows}


def correct_accuracy(store: Store, run_id: int, own_test: Sequence[bool]) -> None:
    with store.write() as connection:
        set_accuracy(connection, run_id, own_test)
