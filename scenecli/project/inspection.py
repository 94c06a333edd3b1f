"""Checking and improving the photos, their labels and the model."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from scenecli.config import methods
from scenecli.config.recipe import resolve
from scenecli.errors import SceneError, UsageError
from scenecli.files import output_path
from scenecli.jobs.job import Job
from scenecli.jobs.workspace import PathLike, RunName
from scenecli.project.classifying import Classifying, Paths, listed, photos_in
from scenecli.project.datasets import checked_split
from scenecli.project.labelling import Labelling
from scenecli.results.datasets import Suggestion
from scenecli.results.inspection import USUAL_MATCHES, USUAL_NEIGHBOURS, Audit, Explanation, Match
from scenecli.wording import some
from store import datasets, runs
from store.datasets import Dataset
from store.images import Photo

if TYPE_CHECKING:
    from scenecli.jobs.embedding import Embedding

MOST_SUGGESTIONS = 1000


class Insight(Labelling, Classifying):
    def audit(
        self,
        *,
        dataset: str | None = None,
        run: RunName | None = None,
        method: str | None = None,
        split: str | None = None,
    ) -> Audit:
        """Copies, leaks, doubtful labels, outliers and imbalance, in a dataset or in one split of it."""
        from scenecli.jobs.inspection.audit import audit

        split, found = checked_split(split), self._dataset(dataset)
        with self._job("audit", found.name) as job:
            embedding = self._embedding(run, method, dataset)
            if not (photos := [photo for photo in _photos_of(job, found) if split in (None, photo.split)]):
                raise SceneError(f"{found.name} has no {split} photos. Leave out --split.")
            return audit(job, found.name, embedding, photos)

    def suggest(
        self, count: int, *, run: RunName | None = None, dataset: str | None = None, method: str | None = None
    ) -> list[Suggestion]:
        """The unlabelled photos most worth labelling, each with the model's guess if there is a model yet."""
        from scenecli.jobs.datasets.suggest import pool_of, suggest

        if not 1 <= count <= MOST_SUGGESTIONS:
            raise UsageError(f"Ask for 1 to {MOST_SUGGESTIONS:,} suggestions, not {count}.")
        found = self._dataset(dataset)
        with self._job("suggest", found.name) as job:
            if pool := pool_of(_photos_of(job, found)):
                return suggest(job, self._embedding(run, method, dataset), pool, count)
            job.note(f"Every photo has a label. Bring more with `scene add DIR --unlabelled --dataset {found.name}`.")
            return []

    def explain(
        self,
        image: PathLike,
        *,
        run: RunName | None = None,
        dataset: str | None = None,
        label: str | None = None,
        top: int = USUAL_NEIGHBOURS,
        out: PathLike | None = None,
    ) -> Explanation:
        """The regions that speak for a photo's label, or for the class `label`, and the `top` nearest training
        photos. `out` is a .png file for a picture of both."""
        from scenecli.jobs.inspection.explain import explain

        path, picture = _one_photo(image, top), None if out is None else output_path(out, ".png")
        found = self._run(run, dataset)
        model = self._model(found)
        with self._job("explain", f"run {found.id}") as job:
            explanation = explain(job, found, model, path, label, top)
        if picture is None:
            return explanation
        from scenecli.documents.explanation_picture import write_picture

        write_picture(explanation, picture)
        return replace(explanation, picture=str(picture))

    def similar(
        self,
        image: PathLike,
        among: Paths | None = None,
        *,
        top: int = USUAL_MATCHES,
        dataset: str | None = None,
        run: RunName | None = None,
        method: str | None = None,
    ) -> list[Match]:
        """The photos most like this one: in a dataset, or `among` files and folders, which needs no project."""
        from scenecli.jobs.inspection.similar import descriptors_of, similar

        path, place = _one_photo(image, top), self._place(among, dataset)
        with self._job_anywhere("similar", os.path.basename(path)) as job:
            embedding = self._embedding(run, method, dataset)
            query = embedding(descriptors_of(job, embedding, path))[0]
            return similar(job, embedding, query, path, _photos_of(job, place), top)

    def search(
        self, text: str, among: Paths | None = None, *, top: int = USUAL_MATCHES, dataset: str | None = None
    ) -> list[Match]:
        """The photos that fit a text best: in a dataset, or `among` files and folders, which needs no project."""
        from scenecli.classifiers.zero_shot import text_vectors
        from scenecli.jobs.inspection.similar import nearest

        _check_top(top)
        if not text.strip():
            raise UsageError('Say what to look for, as in: scene search "a foggy harbour"')
        place = self._place(among, dataset)
        with self._job_anywhere("search", text[:80]) as job:
            embedding = self._embedding(None, methods.TEXT_METHOD, None)
            query = text_vectors([text], job.runtime, job)[0]
            return nearest(job, embedding, query, _photos_of(job, place), top)

    def _place(self, among: Paths | None, dataset: str | None) -> Dataset | list[str]:
        if among is not None and dataset is not None:
            raise UsageError("Give a folder or --dataset, not both.")
        if among is not None:
            paths = listed(among)
            if absent := [path for path in paths if not os.path.exists(path)]:
                raise UsageError(f"There is no folder {some(absent)}. Put quotes around anything that has spaces.")
            return photos_in(paths)
        if not self.exists:
            raise UsageError("There is no dataset here. Name a folder of photos to look in, as the last argument.")
        return self._dataset(dataset)

    def _embedding(self, run: RunName | None, method: str | None, dataset: str | None) -> "Embedding":
        """The features of the run or method that is named; else of the latest run; else of the default method."""
        from scenecli.jobs.embedding import Embedding

        if run is not None and method is not None:
            raise UsageError("Give --run or --method, not both.")
        if run is None and (method is not None or not self._has_run(dataset)):
            recipe = resolve(self.config, method)
            self.progress.note(f"Features: {recipe.method}")
            return Embedding.of_recipe(recipe, self.runtime, self.progress)
        found = self._run(run, dataset)
        self.progress.note(f"Features: {found.method}, from run {found.id}")
        return Embedding.of_model(self._model(found), self.progress)

    def _has_run(self, dataset: str | None) -> bool:
        if not self.exists:
            return False
        current = self._dataset(dataset).id if datasets.list_all(self._store()) else None
        return bool((dataset is None and self.pinned_run) or runs.latest(self._store(), current, dataset is None))


def _photos_of(job: Job, place: Dataset | list[str]) -> list[Photo]:
    from scenecli.jobs.datasets.add import refresh
    from scenecli.jobs.inspection.similar import loose_photos
    from scenecli.jobs.training.selection import present_photos

    if isinstance(place, list):
        return loose_photos(job, place)
    job.note(f"Dataset: {place.name}")
    return present_photos(job, refresh(job, place))


def _one_photo(image: PathLike, top: int) -> str:
    _check_top(top)
    if not os.path.isfile(path := os.path.expanduser(image)):
        raise SceneError(f"{path} is a folder. Name one photo." if os.path.isdir(path) else f"There is no file {path}.")
    return path


def _check_top(top: int) -> None:
    if top < 1:
        raise UsageError(f"top must be at least 1, not {top}.")
