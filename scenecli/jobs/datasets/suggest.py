"""Pick the unlabelled photos that a model would learn most from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenecli.analysis.worth_labelling import candidates, spread_out
from scenecli.command_line import dataset_flag
from scenecli.errors import UsageError
from scenecli.jobs.arguments import RunName
from scenecli.jobs.datasets.add import current_photos
from scenecli.jobs.embedding import Embedding, chosen_embedding
from scenecli.jobs.job import Job
from scenecli.jobs.workspace import Workspace
from scenecli.label_sets import names_in, names_of
from scenecli.model.model import Model
from scenecli.parallel import interruptible
from scenecli.results.datasets import Suggestion
from scenecli.sources.labels import class_key
from scenecli.wording import some
from store import runs
from store.datasets import Dataset
from store.images import Photo

CHOICES = 5
MOST_SUGGESTIONS = 1000


def pool_of(photos: Sequence[Photo]) -> list[Photo]:
    """The unlabelled photos, less the copies of labelled ones and of one another."""
    labelled = {photo.hash for photo in photos if photo.label}
    pool = {photo.hash: photo for photo in reversed(photos) if photo.hash not in labelled}
    return [pool[content] for content in sorted(pool)]


def suggest(
    workspace: Workspace, count: int, run: RunName | None, dataset: str | None, method: str | None
) -> list[Suggestion]:
    if not 1 <= count <= MOST_SUGGESTIONS:
        raise UsageError(f"Ask for 1 to {MOST_SUGGESTIONS:,} suggestions, not {count}.")
    found = workspace.find_dataset(dataset)
    with workspace.job("suggest", found.name) as job:
        photos = current_photos(job, found, "unlabelled")
        if pool := pool_of(photos):
            embedding = chosen_embedding(workspace, run, method, dataset).seeing(job, found)
            gone = _classes_gone(job, embedding.model, found, photos)
            return [_without(gone, each) for each in _picked(job, embedding, pool, count)]
        copies = "" if all(photo.label for photo in photos) else ", or is a copy of one that has"
        job.note(
            f"Every photo has a label{copies}. "
            f"Bring more with `scene add FOLDER --unlabelled{dataset_flag(found.name)}`."
        )
        return []


def _classes_gone(job: Job, model: Model | None, dataset: Dataset, photos: Sequence[Photo]) -> set[str]:
    """Those that the model learned from this dataset, which has since lost them. A suggestion would bring one back."""
    run = runs.by_id(job.store, model.run) if model and model.run else None
    if model is None or run is None or run.dataset_id != dataset.id:
        return set()
    labels = {photo.label for photo in photos}
    present = {class_key(name) for label in labels for name in names_of(label, dataset.multi_label)}
    if gone := [name for name in model.classes if class_key(name) not in present]:
        job.note(f"{dataset.name} no longer has {some(gone)}, so some photos may get no suggestion. Train again.")
    return set(gone)


def _without(gone: set[str], suggestion: Suggestion) -> Suggestion:
    kept = replace(suggestion, choices=[name for name in suggestion.choices if name not in gone])
    return kept if gone.isdisjoint(names_in(kept.suggested)) else replace(kept, suggested=None, confidence=None)


def _picked(job: Job, embedding: Embedding, pool: Sequence[Photo], count: int) -> list[Suggestion]:
    pool, model, margins = embedding.described(job, pool), embedding.model, None
    if model is not None and not model.knows_one_class:
        job.stage("Scoring", len(pool))
        scores = (model.scores(descriptors) for _, descriptors in embedding.descriptors(job, pool))
        margins = np.concatenate(list(map(model.decision.margins, scores)))
    pool = [pool[row] for row in candidates(margins, len(pool), count)]
    points = embedding.centred_points(job, pool)
    job.stage("Choosing")
    picked = [pool[row] for row in interruptible(lambda: spread_out(points, count))]
    if model is None:
        return [Suggestion(photo.path, photo.hash, None, None, None, []) for photo in picked]

    suggestions = []
    for block, descriptors in embedding.descriptors(job, picked):
        verdicts = model.judge(descriptors)
        for row, photo in enumerate(picked[block]):
            choices = [model.classes[number] for number in verdicts.ranking[row, :CHOICES]]
            confidence, unfamiliar = verdicts.confidence(row, verdicts.ranking[row, 0]), verdicts.is_unfamiliar(row)
            given = [model.classes[number] for number in np.flatnonzero(verdicts.given[row])]
            suggested = given if model.multi_label else choices[0]
            suggestions.append(Suggestion(photo.path, photo.hash, suggested, confidence, unfamiliar, choices))
    return suggestions
