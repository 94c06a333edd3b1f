"""The main job: extract, train and evaluate."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from scenecli.config import methods
from scenecli.config.recipe import Recipe, available_settings, resolve
from scenecli.errors import UsageError
from scenecli.files import output_path
from scenecli.jobs import lookup
from scenecli.jobs.job import Job
from scenecli.jobs.workspace import PathLike, RunName, Workspace, existing_source
from scenecli.project.datasets import checked_split
from scenecli.results.inspection import Verified
from scenecli.results.scoring import Evaluation
from scenecli.results.training import DryRun, Extracted, MethodSummary, Trained
from store import datasets
from store.datasets import Dataset, Source
from store.evaluations import Target

LARGEST_SEED = 2**31 - 1


class Models(Workspace):
    def methods(self, method: str | None = None, classifier: str | None = None) -> list[MethodSummary]:
        """Every method with its settings and their defaults, or one method, perhaps with another classifier."""
        return [
            MethodSummary(
                name,
                classifier or methods.default_classifier(name),
                methods.summary_of(name),
                available_settings(name, classifier),
            )
            for name in ([method] if method else [*methods.METHODS, *methods.JOINS])
        ]

    def recipe(
        self, method: str | None = None, classifier: str | None = None, settings: Mapping[str, Any] | None = None
    ) -> Recipe:
        """The method, classifier and settings that `train` would use, scenes.toml included. Bad ones are refused."""
        return resolve(self.config, method, classifier, settings)

    def extract(
        self,
        *,
        method: str | None = None,
        settings: Mapping[str, Any] | None = None,
        dataset: str | None = None,
        seed: int = 0,
        out: PathLike | None = None,
    ) -> Extracted:
        """Cache the descriptors of every photo. `out` is an .npz file for features, labels, paths and splits."""
        from scenecli.jobs.datasets.add import refresh
        from scenecli.jobs.training.extract import extract

        check_seed(seed)
        recipe = resolve(self.config, method, None, settings)
        path, found = None if out is None else output_path(out, ".npz"), self._dataset(dataset)
        with self._job("extract", f"{recipe.method} on {found.name}") as job:
            return extract(job, refresh(job, found), recipe, seed, path)

    def train(
        self,
        source: PathLike | None = None,
        *,
        method: str | None = None,
        classifier: str | None = None,
        settings: Mapping[str, Any] | None = None,
        dataset: str | None = None,
        name: str | None = None,
        seed: int = 0,
        per_class: int | None = None,
        all: bool = False,
    ) -> Trained:
        """Fit a model on `source`, which is added first, or else on a dataset, which is brought up to date."""
        from scenecli.jobs.training.selection import present_photos, select
        from scenecli.jobs.training.train import Order, train

        check_seed(seed)
        recipe = resolve(self.config, method, classifier, settings)
        recipe.features(self.runtime)
        if name is not None:
            lookup.check_name(self._store() if self.exists else None, name)
        path = None if source is None else existing_source(source)
        about = os.path.basename(path) if path else self._dataset(dataset).name
        with self._job("train", f"{recipe.method} on {dataset or about}", create=True) as job:
            found = self._up_to_date(job, path, dataset)
            selection = select(job, present_photos(job, found), seed, per_class, all)
            trained = train(job, found, selection, Order(recipe, seed, name, per_class, all))
        self.pinned_run = None
        return trained

    def dry_run(
        self,
        source: PathLike | None = None,
        *,
        method: str | None = None,
        classifier: str | None = None,
        settings: Mapping[str, Any] | None = None,
        dataset: str | None = None,
    ) -> DryRun:
        """What `train` would build: the vector's length and a network's layers. Nothing is stored."""
        from scenecli.jobs.training.dry_run import plan

        recipe = resolve(self.config, method, classifier, settings)
        if source is not None:
            return plan(recipe, self.runtime, existing_source(source))
        if dataset is None and not (self.exists and datasets.list_all(self._store())):
            return plan(recipe, self.runtime, None)
        return plan(recipe, self.runtime, (self._store(), self._dataset(dataset)))

    def evaluate(
        self,
        run: RunName | None = None,
        *,
        split: str | None = None,
        on: PathLike | None = None,
        keep_duplicates: bool = False,
        dataset: str | None = None,
    ) -> Evaluation:
        """Score a run on a split of its dataset (test unless named), or on another labelled source."""
        from scenecli.jobs.scoring.evaluate import evaluate

        target = target_of(split, on, keep_duplicates)
        found = self._run(run, dataset)
        model = self._model(found)
        with self._job("evaluate", f"run {found.id}") as job:
            return evaluate(job, found, model, target, dataset)

    def verify(self, image: PathLike, *, only: Sequence[str] = ()) -> Verified:
        """How far each fast path is from its literal definition on this photo. It needs no store."""
        from scenecli.jobs.inspection.verify import verify

        return verify(os.path.expanduser(image), only, self.runtime, self.progress)

    def _up_to_date(self, job: Job, source: str | None, dataset: str | None) -> Dataset:
        """The dataset to train on, which becomes the current one."""
        from scenecli.jobs.datasets.add import add, refresh

        if source is None:
            found = refresh(job, self._dataset(dataset))
            datasets.make_current(job.store, found.id)
        else:
            found = add(job, Source(source), dataset).dataset
        if found.name != self.pinned_dataset:
            self.pinned_dataset = None
        return found


def check_seed(seed: int) -> None:
    if not 0 <= seed <= LARGEST_SEED:
        raise UsageError(f"The seed must be from 0 to {LARGEST_SEED}, not {seed}.")


def target_of(split: str | None, on: PathLike | None, keep_duplicates: bool = False) -> Target:
    if split is not None and on is not None:
        raise UsageError("Give --split or --on, not both.")
    return Target(checked_split(split), None if on is None else existing_source(on), keep_duplicates)
