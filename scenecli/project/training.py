"""train, extract and methods."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from scenecli.config import methods
from scenecli.config.finetuning import with_switch
from scenecli.config.recipe import Recipe, available_settings, resolve
from scenecli.errors import UsageError
from scenecli.jobs.arguments import PathLike, existing_source, reading_for
from scenecli.jobs.arguments import check_seed as check_seed
from scenecli.jobs.arguments import check_target_precision as check_target_precision
from scenecli.jobs.workspace import Workspace
from scenecli.outputs import output_path
from scenecli.results.training import DryRun, Extracted, MethodSummary, Trained
from scenecli.sources.from_python import Table, table_of
from scenecli.sources.reading import ReadingFlags
from scenecli.typechecks import checked_methods
from store import datasets


@checked_methods
class Training(Workspace):
    def methods(self, method: str | None = None, classifier: str | None = None) -> list[MethodSummary]:
        """Every method with its settings and their defaults, or one method, perhaps with another classifier."""
        return [
            MethodSummary(
                name,
                classifier or methods.default_classifier(name),
                methods.summary_of(name),
                available_settings(name, classifier),
            )
            for name in ([method] if method else methods.OFFERED)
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
        """Cache the descriptors of every photo in a dataset.

        The result has the arrays `features`, `paths`, `labels`, `splits` and `groups`. `out` is an .npz file to write
        them to as well.
        """
        from scenecli.jobs.datasets.add import refresh
        from scenecli.jobs.training.extract import extract

        check_seed(seed)
        recipe = resolve(self.config, method, None, settings)
        if recipe.finetuning:
            raise UsageError("extract gives frozen features. For tuned ones, export a run made with --finetune.")
        path, found = None if out is None else output_path(out, ".npz"), self.find_dataset(dataset)
        with self.job("extract", f"{recipe.method} on {found.name}") as job:
            return extract(job, refresh(job, found), recipe, seed, path)

    def train(
        self,
        source: PathLike | Table | None = None,
        labels: Sequence[Any] | None = None,
        *,
        method: str | None = None,
        classifier: str | None = None,
        settings: Mapping[str, Any] | None = None,
        dataset: str | None = None,
        name: str | None = None,
        seed: int = 0,
        per_class: int | None = None,
        all: bool = False,
        finetune: bool = False,
        target_precision: float | None = None,
        **reading: Unpack[ReadingFlags],
    ) -> Trained:
        """Fit a model, and store it as a run.

        `source` is a folder, list or archive, which is added first. It may also be a data frame, a dict of columns, or
        a list of paths with one of `labels` for each. With no source, a dataset is brought up to date and used.

        `settings` are those of the `method` and the `classifier`, as `methods` lists them. `per_class` keeps so many
        training photos of each class, and `all` learns from every split, which leaves nothing to evaluate on.
        `finetune` also trains the backbone, and is short for the setting of that name. With `target_precision`, such as
        0.98, the model accepts only those answers that are right so often.
        """
        from scenecli.jobs.training.train import Order, add_and_train

        check_seed(seed)
        recipe = resolve(self.config, method, classifier, with_switch(settings or {}, finetune))
        recipe.features(self.runtime)
        self.check_name(name)
        check_target_precision(target_precision)
        order = Order(recipe, seed=seed, name=name, per_class=per_class, all=all, target_precision=target_precision)
        if labels is None and (source is None or isinstance(source, str | os.PathLike)):
            reading_for(source, reading)
            return add_and_train(self, None if source is None else existing_source(source), dataset, order, reading)
        return add_and_train(self, table_of(source, labels, reading), dataset, order, reading)

    def dry_run(
        self,
        source: PathLike | None = None,
        *,
        method: str | None = None,
        classifier: str | None = None,
        settings: Mapping[str, Any] | None = None,
        dataset: str | None = None,
        **reading: Unpack[ReadingFlags],
    ) -> DryRun:
        """What `train` would build: the vector's length and a network's layers. Nothing is stored."""
        from scenecli.jobs.datasets.add import Addition
        from scenecli.jobs.datasets.preview import look_ahead
        from scenecli.jobs.training.dry_run import plan

        recipe = resolve(self.config, method, classifier, settings)
        reading_for(source, reading)
        if source is not None:
            addition = Addition(existing_source(source), dataset, flags=reading, training=True)
            return plan(recipe, self.runtime, look_ahead(self, addition).scanned)
        if dataset is None and not (self.exists and datasets.list_all(self.open_store())):
            return plan(recipe, self.runtime, None)
        return plan(recipe, self.runtime, (self.open_store(), self.find_dataset(dataset)))
