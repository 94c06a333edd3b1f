"""Sweeps and repeats."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenecli.config.recipe import resolve
from scenecli.errors import SceneError, UsageError, unknown
from scenecli.files import output_path
from scenecli.jobs import lookup
from scenecli.jobs.job import Job
from scenecli.jobs.workspace import PathLike
from scenecli.project.pictures import Pictures
from scenecli.project.training import check_seed
from scenecli.results.experiments import Repeat, Sweep
from store import experiments
from store.datasets import Dataset
from store.experiments import Experiment

PLOT_FORMATS = (".png", ".svg", ".pdf")


class Experiments(Pictures):
    def sweep(
        self,
        grid: Mapping[str, Sequence[Any]] | None = None,
        *,
        name: str | None = None,
        method: str | None = None,
        classifier: str | None = None,
        settings: Mapping[str, Any] | None = None,
        dataset: str | None = None,
        seed: int | None = None,
        per_class: int | None = None,
        out: PathLike | None = None,
    ) -> Sweep:
        """Train every combination of the `grid`, whose keys are settings, "method" or "classifier", and rank them on
        validation. Trials that this sweep finished before are kept. `out` is a file for the plot.

        A `name` from scenes.toml brings that sweep's plan. So does an earlier sweep's, when there is no `grid`.
        """
        from scenecli.jobs.experiments.grid import SweepRequest, filed_request, recipes
        from scenecli.jobs.experiments.summary import sweep_summary
        from scenecli.jobs.experiments.sweep import sweep

        path, config, request = _plot_path(out), self.config, SweepRequest()
        if name in config.sweeps:
            request = filed_request(config, name)
        elif name is not None and not grid:
            earlier = {each.name: each for each in self._experiments() if each.kind == "sweep"}
            if name not in earlier:
                raise unknown("sweep", name, [*config.sweeps, *earlier])
            request = SweepRequest(**earlier[name].plan["request"])
        plain = {"method": method, "classifier": classifier, "dataset": dataset, "seed": seed, "per_class": per_class}
        request = request.overridden(grid or {}, settings or {}, **plain)
        check_seed(request.seed)
        points = recipes(config, request)
        with self._experiment("sweep", name, request.dataset) as (job, found):
            name = sweep(job, self.progress, found, name, replace(request, dataset=found.name), points).name
        result = sweep_summary(job.store, lookup.find_experiment(job.store, name))
        if result.winner is None:
            raise SceneError(f"Every trial of {name} failed. The first said: {result.trials[0].error}")
        return replace(result, out=_plotted(result, path))

    def repeat(
        self,
        draws: int = 10,
        *,
        train: int | Sequence[int] | None = None,
        test: int | None = None,
        per_class: bool = False,
        pool: bool = False,
        method: str | None = None,
        classifier: str | None = None,
        settings: Mapping[str, Any] | None = None,
        dataset: str | None = None,
        name: str | None = None,
        seed: int = 0,
        keep_models: bool = False,
        out: PathLike | None = None,
    ) -> Repeat:
        """Train and score on seeded draws of `train` and `test` photos, in all or `per_class`. Several `train` sizes
        make a learning curve, and with no sizes only the seed varies. `pool` draws from every split.

        Scores and predictions are kept. Models are kept only on request, as each may have a vocabulary of its own.
        """
        from scenecli.jobs.experiments.repeat import RepeatRequest, repeat
        from scenecli.jobs.experiments.summary import repeat_summary

        path, sizes = _plot_path(out), sorted({train} if isinstance(train, int) else set(train or ()))
        request = RepeatRequest(draws, sizes, test, per_class, pool, seed, keep_models)
        check_seed(seed)
        check_seed(seed + draws - 1)
        recipe = resolve(self.config, method, classifier, settings)
        recipe.features(self.runtime)
        with self._experiment("repeat", name, dataset) as (job, found):
            name = repeat(job, self.progress, found, name, request, recipe).name
        result = repeat_summary(job.store, lookup.find_experiment(job.store, name))
        if not result.sizes:
            raise SceneError(f"Every draw of {name} failed. The first said: {result.draws[0].error or 'see above.'}")
        return replace(result, out=_plotted(result, path))

    def experiment(self, name: str, *, out: PathLike | None = None) -> Sweep | Repeat:
        """What a stored sweep or repeat found. `out` is a file for its plot."""
        from scenecli.jobs.experiments.summary import experiment_summary

        path = _plot_path(out)
        result = experiment_summary(self._store(), lookup.find_experiment(self._store(), name))
        return replace(result, out=_plotted(result, path))

    def experiment_kinds(self) -> dict[str, str]:
        """The names of the stored experiments, newest first, each with "sweep" or "repeat"."""
        return {each.name: each.kind for each in self._experiments()}

    def _experiments(self) -> list[Experiment]:
        return experiments.list_all(self._store()) if self.exists else []

    @contextmanager
    def _experiment(self, kind: str, name: str | None, dataset: str | None) -> Iterator[tuple[Job, Dataset]]:
        """The job that lasts for a whole experiment, and its dataset, brought up to date."""
        from scenecli.jobs.datasets.add import refresh

        store, found = self._store(), self._dataset(dataset)
        earlier = experiments.named(store, name) if name else None
        if earlier and earlier.kind == kind and earlier.dataset_id not in (found.id, None):
            raise UsageError(f"The {kind} {name} is of {earlier.dataset}, not {found.name}. Choose another name.")
        if name is not None and not (earlier and earlier.kind == kind):
            lookup.check_name(store, name)
        with self._job(kind, f"{name} on {found.name}" if name else found.name) as job:
            yield job, refresh(job, found)


def _plot_path(out: PathLike | None) -> Path | None:
    return None if out is None else output_path(out, *PLOT_FORMATS)


def _plotted(result: Sweep | Repeat, path: Path | None) -> str | None:
    if path is None:
        return None
    from scenecli.documents.curves import curve_of
    from scenecli.documents.figures import plot_figure, save

    save(lambda: plot_figure(curve_of(result), f"{result.name} on {result.dataset}"), path)
    return str(path)
