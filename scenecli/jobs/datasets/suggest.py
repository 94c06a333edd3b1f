"""Pick the unlabelled photos that a model would learn most from."""

from collections.abc import Sequence

import numpy as np

from scenecli.analysis.worth_labelling import candidates, spread_out
from scenecli.jobs.embedding import Embedding
from scenecli.jobs.job import Job
from scenecli.parallel import interruptible
from scenecli.results.datasets import Suggestion
from store.images import Photo

CHOICES = 5


def pool_of(photos: Sequence[Photo]) -> list[Photo]:
    """The unlabelled photos, less the copies of labelled ones and of one another."""
    labelled = {photo.hash for photo in photos if photo.label}
    pool = {photo.hash: photo for photo in reversed(photos) if photo.hash not in labelled}
    return [pool[content] for content in sorted(pool)]


def suggest(job: Job, embedding: Embedding, pool: Sequence[Photo], count: int) -> list[Suggestion]:
    pool, model, margins = embedding.described(job, pool), embedding.model, None
    if model is not None:
        job.stage("Scoring", len(pool))
        best_two = [np.sort(model.scores(descriptors))[:, -2:] for _, descriptors in embedding.descriptors(job, pool)]
        margins = np.diff(np.concatenate(best_two))[:, 0]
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
            suggestions.append(Suggestion(photo.path, photo.hash, choices[0], confidence, unfamiliar, choices))
    return suggestions
