"""Train one model for each point of a grid. No photo of the test split is opened until the winner is known."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from scenecli.command_line import dataset_flag
from scenecli.config.recipe import Recipe
from scenecli.config.settings import format_value
from scenecli.errors import SceneError
from scenecli.jobs.arguments import check_seed
from scenecli.jobs.datasets.absence import present_photos
from scenecli.jobs.experiments.grid import SweepRequest, recipes
from scenecli.jobs.experiments.summary import sweep_summary
from scenecli.jobs.experiments.trials import Trials, experiment_job
from scenecli.jobs.job import Job
from scenecli.jobs.lookup import find_experiment
from scenecli.jobs.scoring import mistakes
from scenecli.jobs.training.selection import holdouts, select
from scenecli.jobs.training.sweep_cache import NeighbourCache
from scenecli.jobs.training.train import Order, train
from scenecli.jobs.workspace import Workspace
from scenecli.progress import Progress
from scenecli.results.experiments import Sweep
from scenecli.wording import score
from store import runs
from store.datasets import Dataset
from store.evaluations import OWN_TEST
from store.experiments import Experiment
from store.runs import Run


def sweep(workspace: Workspace, name: str | None, request: SweepRequest, test: bool) -> Sweep:
    check_seed(request.seed)
    points = recipes(workspace.config, request)
    with experiment_job(workspace, "sweep", name, request.dataset) as (job, found):
        if test and not any(photo.split == "test" and photo.label for photo in present_photos(job, found, "test")):
            raise SceneError(
                f"{found.name} has no test photos. Set some aside with "
                f"`scene split --test 20{dataset_flag(found.name)}`, or leave out --test."
            )
        experiment = _train_each(job, workspace.progress, found, name, replace(request, dataset=found.name), points)
    if test:
        _test_each(workspace, experiment)
    result = sweep_summary(job.store, find_experiment(job.store, experiment.name))
    if result.winner is None:
        raise SceneError(f"Every trial of {name} failed. The first said: {result.trials[0].error}")
    return result


def _train_each(
    parent: Job,
    front_end: Progress,
    dataset: Dataset,
    name: str | None,
    request: SweepRequest,
    points: Sequence[tuple[dict[str, Any], Recipe]],
) -> Experiment:
    points = [(point, recipe.suited(dataset.multi_label)) for point, recipe in points]
    photos = present_photos(parent, dataset, "train")
    selection = select(parent, photos, request.seed, request.per_class, multi_label=dataset.multi_label)
    if not holdouts(selection, 0, None, request.seed):
        raise SceneError("There are too few training photos to hold any out, so trials cannot be ranked. Add photos.")
    orders = [
        Order(recipe, request.seed, per_class=request.per_class, trial={"point": point}) for point, recipe in points
    ]
    # Trials with equal features follow each other, so that they share their vectors.
    features = [(order.recipe.parts, order.recipe.augmentation) for order in orders]
    orders.sort(key=lambda order: features.index((order.recipe.parts, order.recipe.augmentation)))
    ks = {recipe.classifier_settings.k for _, recipe in points if recipe.classifier == "knn"}
    sweep_cache = NeighbourCache(k for k in ks if k and k <= len(selection.train))

    def work(job: Job, order: Order, done: Run | None) -> None:
        if done is None:
            trained = train(job, dataset, selection, order, sweep_cache)
            point = " ".join(f"{key}={format_value(value)}" for key, value in order.trial["point"].items())
            validation = score(trained.validation_accuracy, trained.details["validation_images"])
            parent.note(f"Run {trained.run}, {point}: {validation} in {trained.seconds:.1f} s")

    photos = [*selection.train, *selection.val]
    return Trials(parent, front_end, "sweep", name, dataset, asdict(request), orders, photos).run(work)


def _test_each(workspace: Workspace, experiment: Experiment) -> None:
    """A trial that was scored on these very photos and labels before is not scored again."""
    trials = runs.of_experiment(workspace.open_store(), experiment.id)
    if winner := runs.best_of(trials):
        workspace.progress.note(f"Run {winner.id} wins on validation. The test scores that follow do not change that.")
    for run in trials:
        if run.status == "finished":
            mistakes.scored(workspace, run, OWN_TEST, quietly=True)
