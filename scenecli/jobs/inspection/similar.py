"""The photos that are most like a photo, or a text. Descriptors stream through, so memory holds one number a photo."""

import os
from collections.abc import Sequence

import numpy as np

from scenecli.classifiers.names import text_vectors
from scenecli.errors import SceneError, UsageError
from scenecli.features.base import TextFeature
from scenecli.jobs.arguments import Paths, RunName, listed, photos_in
from scenecli.jobs.datasets.add import current_photos
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.embedding import Embedding, chosen_embedding
from scenecli.jobs.identify import identify
from scenecli.jobs.job import Job
from scenecli.jobs.workspace import Workspace
from scenecli.model.extractor import File
from scenecli.results.datasets import Skipped
from scenecli.results.inspection import Match
from scenecli.wording import counted, some
from store.datasets import Dataset
from store.images import Photo


def loose_photos(job: Job, paths: Sequence[str]) -> list[Photo]:
    """Files that are in no dataset."""
    job.stage("Reading photos", len(paths))
    found = []
    for each in identify(job.store, dict.fromkeys(map(os.path.abspath, paths))):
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
    if job.skipped:
        job.note(f"Could not read {counted(len(job.skipped), 'file')}.")
    job.stage("Comparing", len(photos))
    cosines = np.concatenate([embedding(descriptors) @ query for _, descriptors in embedding.descriptors(job, photos)])
    rows = np.argsort(-cosines, kind="stable")[:count]
    return [
        Match(photo.path, float(np.clip(cosine, -1, 1)), photo.label, photo.split, photo.hash)
        for photo, cosine in zip((photos[row] for row in rows), cosines[rows], strict=True)
    ]


def similar(
    workspace: Workspace,
    path: str,
    among: Paths | None,
    top: int,
    dataset: str | None,
    run: RunName | None,
    method: str | None,
) -> list[Match]:
    """The photo's copies are among the matches, but not the file itself."""
    place = _place(workspace, among, dataset)
    with workspace.job_anywhere("similar", os.path.basename(path)) as job:
        embedding = chosen_embedding(workspace, run, method, dataset)
        photos = _photos_of(job, place)
        embedding = embedding if isinstance(place, list) else embedding.seeing(job, place)
        query = embedding(descriptors_of(job, embedding, path))[0]
        matches = nearest(job, embedding, query, photos, top + 1)
    return [match for match in matches if os.path.realpath(match.path) != os.path.realpath(path)][:top]


def search(workspace: Workspace, text: str, among: Paths | None, top: int, dataset: str | None) -> list[Match]:
    if not text.strip():
        raise UsageError('Say what to look for, as in: scene search "a foggy harbour"')
    place = _place(workspace, among, dataset)
    with workspace.job_anywhere("search", text[:80]) as job:
        embedding = chosen_embedding(workspace, None, "siglip", None)
        feature = embedding.extractors[0].feature
        assert isinstance(feature, TextFeature)
        query = text_vectors(feature, [text], job)[0]
        photos = _photos_of(job, place)
        return nearest(job, embedding if isinstance(place, list) else embedding.seeing(job, place), query, photos, top)


def _place(workspace: Workspace, among: Paths | None, dataset: str | None) -> Dataset | list[str]:
    if among is not None and dataset is not None:
        raise UsageError("Give a folder or --dataset, not both.")
    if among is not None:
        paths = listed(among)
        if absent := [path for path in paths if not os.path.exists(path)]:
            raise UsageError(f"There is no folder {some(absent)}. Put quotes around anything that has spaces.")
        return photos_in(paths)
    if not workspace.exists:
        raise UsageError("There is no dataset here. Name a folder of photos to look in, as the last argument.")
    workspace.open_store().check_writable()
    return workspace.find_dataset(dataset)


def _photos_of(job: Job, place: Dataset | list[str]) -> list[Photo]:
    return loose_photos(job, place) if isinstance(place, list) else current_photos(job, place)
