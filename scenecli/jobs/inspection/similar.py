"""The photos that are most like a photo, or a text."""

import os
from collections.abc import Sequence

import numpy as np

from scenecli.classifiers.names import text_method, text_vectors
from scenecli.config import methods
from scenecli.config.recipe import resolve
from scenecli.errors import SceneError, UsageError
from scenecli.features.base import TextFeature
from scenecli.images.given import Single, name_of
from scenecli.jobs.arguments import Paths, RunName, listed
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.embedding import Embedding, chosen_embedding
from scenecli.jobs.inspection.search_index import Place, Query, compared
from scenecli.jobs.job import Job
from scenecli.jobs.workspace import Workspace
from scenecli.label_sets import for_results
from scenecli.paths import Speller
from scenecli.results.inspection import Match
from scenecli.wording import counted, some
from store import images
from store.datasets import Dataset
from store.images import Photo


def descriptors_of(job: Job, embedding: Embedding, photo: Single) -> list[np.ndarray]:
    """A stack of one for each extractor."""
    ((_, described),) = Descriptors(job, embedding.extractors).of_photos([photo])
    stacks = []
    for (descriptor,) in described:
        if isinstance(descriptor, str):
            raise SceneError(f"Cannot read {name_of(photo)}: {descriptor}.")
        stacks.append(descriptor[None])
    return stacks


def nearest(
    job: Job, embedding: Embedding, query: np.ndarray, photos: Sequence[Photo], count: int, multi_label: bool
) -> list[Match]:
    """`query` is a unit vector in the embedding's space."""
    photos = embedding.described(job, photos)
    job.stage("Comparing", len(photos))
    cosines = np.concatenate([embedding(descriptors) @ query for _, descriptors in embedding.descriptors(job, photos)])
    return [_match(photos[row], cosines[row], multi_label) for row in _best(cosines, count)]


def similar(
    workspace: Workspace,
    photo: Single,
    among: Paths | None,
    top: int,
    dataset: str | None,
    run: RunName | None,
    method: str | None,
) -> list[Match]:
    """The photo's copies are among the matches, but not the file itself."""
    place = _place(workspace, among, dataset)
    with workspace.job_anywhere("similar", os.path.basename(name_of(photo))) as job:
        embedding = chosen_embedding(workspace, run, method, dataset)
        matches = _nearest_in(job, place, embedding, lambda seen: seen(descriptors_of(job, seen, photo))[0], top + 1)
    real = Speller().real
    itself = real(photo) if isinstance(photo, str) else None
    return [match for match in matches if real(match.path) != itself][:top]


def search(
    workspace: Workspace, text: str, among: Paths | None, top: int, dataset: str | None, method: str | None
) -> list[Match]:
    if not text.strip():
        raise UsageError('Say what to look for, as in `scene search "a foggy harbour"`.')
    place = _place(workspace, among, dataset)
    recipe = resolve(workspace.config, text_method(method, [text]), methods.ZERO_SHOT)
    with workspace.job_anywhere("search", text[:80]) as job:
        job.note(f"Features: {recipe.method}")
        embedding = Embedding.of_recipe(recipe, job.runtime, job)
        feature = embedding.extractors[0].feature
        assert isinstance(feature, TextFeature)
        query = text_vectors(feature, [text], job)[0]
        return _nearest_in(job, place, embedding, lambda _: query, top)


def _place(workspace: Workspace, among: Paths | None, dataset: str | None) -> Place:
    if among is not None and dataset is not None:
        raise UsageError("Give a folder or --dataset, not both.")
    if among is not None:
        paths = listed(among)
        if absent := [path for path in paths if not os.path.exists(path)]:
            raise UsageError(f"There is no folder {some(absent)}. Put quotes around anything that has spaces.")
        return list(map(os.path.abspath, paths))
    if not workspace.exists:
        raise UsageError("There is no dataset here. Name a folder of photos to look in, as the last argument.")
    workspace.open_store().check_writable()
    return workspace.find_dataset(dataset)


def _nearest_in(job: Job, place: Place, embedding: Embedding, query: Query, count: int) -> list[Match]:
    listing, cosines = compared(job, place, embedding, query)
    if job.skipped:
        job.note(f"Could not read {counted(len(job.skipped), 'file')}.")
    rows = _best(cosines, count)
    photos = [Photo(0, listing.paths[row], listing.hashes[row]) for row in rows]
    if isinstance(place, Dataset):
        # Labels and splits change without any file changing, so they are read afresh.
        found = images.with_hashes(job.store, place.id, [photo.hash for photo in photos])
        stored = {(photo.path, photo.hash): photo for photo in found}
        photos = [stored.get((photo.path, photo.hash), photo) for photo in photos]
    multi_label = isinstance(place, Dataset) and place.multi_label
    return [_match(photo, cosine, multi_label) for photo, cosine in zip(photos, cosines[rows], strict=True)]


def _best(cosines: np.ndarray, count: int) -> np.ndarray:
    """The rows of the largest, in order. Only they are sorted, and ties keep their order."""
    count = min(count, len(cosines))
    rows = np.flatnonzero(cosines >= np.partition(cosines, -count)[-count])
    return rows[np.argsort(-cosines[rows], kind="stable")[:count]]


def _match(photo: Photo, cosine: float, multi_label: bool) -> Match:
    return Match(
        photo.path, float(np.clip(cosine, -1, 1)), for_results(photo.label, multi_label), photo.split, photo.hash
    )
