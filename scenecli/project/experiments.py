"""sweep, repeat and report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scenecli.config.recipe import resolve
from scenecli.jobs import lookup
from scenecli.jobs.arguments import PathLike, RunName
from scenecli.jobs.experiments.summary import experiment_summary, plot_path, plotted
from scenecli.jobs.workspace import Workspace
from scenecli.results.experiments import Repeat, Reported, Sweep
from scenecli.typechecks import checked_methods
from store import experiments


@checked_methods
class Experiments(Workspace):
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
        test: bool = False,
        out: PathLike | None = None,
    ) -> Sweep:
        """Train every combination of the `grid`, whose keys are settings, "method" or "classifier", and rank them on
        validation. Trials that this sweep finished before are kept. With `test`, every trial is then scored on the test
        split, which never changes the winner. `out` is a file for the plot.

        A `name` from scenes.toml brings that sweep's plan. So does an earlier sweep's, when there is no `grid`.
        """
        from scenecli.jobs.experiments.grid import known_request
        from scenecli.jobs.experiments.sweep import sweep

        plain = {"method": method, "classifier": classifier, "dataset": dataset, "seed": seed, "per_class": per_class}
        path, request = plot_path(out), known_request(self, name, bool(grid))
        result = sweep(self, name, request.overridden(grid or {}, settings or {}, **plain), test)
        return replace(result, out=plotted(result, path))

    def repeat(
        self,
        draws: int | None = None,
        *,
        folds: int | None = None,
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
        make a learning curve, and with no sizes only the seed varies. `pool` draws from every split. There are ten
        `draws` unless said otherwise. `folds` cross-validates on all the labelled photos instead.

        Scores and predictions are kept. Models are kept only on request, as each may have a vocabulary of its own.
        """
        from scenecli.jobs.experiments.repeat import USUAL_DRAWS, RepeatRequest, repeat

        path, sizes = plot_path(out), sorted({train} if isinstance(train, int) else set(train or ()))
        draws = (1 if folds else USUAL_DRAWS) if draws is None else draws
        request = RepeatRequest(draws, sizes, test, per_class, pool or bool(folds), seed, keep_models, folds)
        result = repeat(self, dataset, name, request, resolve(self.config, method, classifier, settings))
        return replace(result, out=plotted(result, path))

    def experiment(self, name: str, *, out: PathLike | None = None) -> Sweep | Repeat:
        """What a stored sweep or repeat found. `out` is a file for its plot."""
        path = plot_path(out)
        result = experiment_summary(self.open_store(), lookup.find_experiment(self.open_store(), name))
        return replace(result, out=plotted(result, path))

    def experiment_kinds(self) -> dict[str, str]:
        """The names of the stored experiments, newest first, each with "sweep" or "repeat"."""
        return {each.name: each.kind for each in experiments.list_all(self.open_store())} if self.exists else {}

    def report(
        self, runs: Sequence[RunName] = (), *, out: PathLike, examples: int = 6, dataset: str | None = None
    ) -> Reported:
        """Write one self-contained page about runs, sweeps and repeats; about the latest run if none is named.

        For each class it shows up to `examples` training photos, true positives, false positives and false negatives.
        """
        from scenecli.jobs.experiments.report import report

        return report(self, runs, out, examples, dataset)
