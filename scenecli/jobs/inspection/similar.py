"""The photos that are most like a photo, or a text. Descriptors stream through, so memory holds one number a photo."""

import os
from collections.abc import Sequence

import numpy as np

from scenecli.errors import SceneError
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.embedding import Embedding
from scenecli.jobs.identify import identify
from scenecli.jobs.job import Job
from scenecli.model.extractor import File
from scenecli.results.datasets import Skipped
from scenecli.results.inspection import Match
from store.images import Photo


def loose_photos(job: Job, paths: Sequence[str]) -> list[Photo]:
    """Files that are in no dataset."""
    job.stage("Reading photos", len(paths))
    found = []
    for each in identify(dict.fromkeys(map(os.path.abspath, paths))):
        found.append(each)
        job.advance()
    job.skip([each for each in found if isinstance(each, Skipped)])
    return [Photo(0, *each) for each in found if isinstance(each, File)]


def descriptors_of(job: Job, embedding: Embedding, path: str) -> list[np.ndarray]:
    """A stack of one for each extractor."""
    ((_, described),) = Descriptors(job, embedding.extractors).of_paths([path])
    stacks = []
    for (descriptor,) in described:
        if isinstance(descriptor, str):
            raise SceneError(f"Cannot read {path}: {descriptor}.")
        stacks.append(descriptor[None])
    return stacks


def nearest(job: Job, embedding: Embedding, query: np.ndarray, photos: Sequence[Photo], count: int) -> list[Match]:
    """`query` is a unit vector in the embedding's space."""
    photos = embedding.described(job, photos)
    job.stage("Comparing", len(photos))
    cosines = np.concatenate([embedding(descriptors) @ query for _, descriptors in embedding.descriptors(job, photos)])
    rows = np.argsort(-cosines, kind="stable")[:count]
    return [
        Match(photo.path, float(np.clip(cosine, -1, 1)), photo.label, photo.split, photo.hash)
        for photo, cosine in zip((photos[row] for row in rows), cosines[rows], strict=True)
    ]


def similar(
    job: Job, embedding: Embedding, query: np.ndarray, path: str, photos: Sequence[Photo], count: int
) -> list[Match]:
    """The photo's copies are among the matches, but not the file itself."""
    matches = nearest(job, embedding, query, photos, count + 1)
    return [match for match in matches if os.path.realpath(match.path) != os.path.realpath(path)][:count]
