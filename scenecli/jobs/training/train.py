"""Fit a model. Nothing here opens a photo of the test split."""

import os
import platform
import sys
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version

from scenecli.config import methods
from scenecli.config.recipe import Recipe
from scenecli.jobs.datasets.absence import present_photos
from scenecli.jobs.datasets.add import Addition, add, refresh
from scenecli.jobs.datasets.from_python import add_table
from scenecli.jobs.datasets.scanning import numbered_classes
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.job import Job
from scenecli.jobs.training.codebooks import fitting_sizes, prepare
from scenecli.jobs.training.finetune import finetune
from scenecli.jobs.training.fitting import Fitting, classifier_for
from scenecli.jobs.training.selection import Selection, select
from scenecli.jobs.training.sweep_cache import SweepCache
from scenecli.jobs.workspace import Workspace
from scenecli.model.model import pack
from scenecli.results.training import Trained
from scenecli.sources.from_python import GivenTable
from scenecli.sources.reading import ReadingFlags
from store import datasets, runs
from store.datasets import Dataset
from store.records import Details, Request, Trial
from store.runs import Outcome, RunImage

LIBRARIES = ("numpy", "PIL", "scipy", "sklearn", "numba", "torch", "timm", "onnxruntime")


@dataclass(frozen=True)
class Order:
    """What to train. `per_class` and `all` record how the photos were chosen, for `show` to repeat."""

    recipe: Recipe
    seed: int = 0
    name: str | None = None
    per_class: int | None = None
    all: bool = False
    target_precision: float | None = None
    experiment_id: int | None = None
    trial: Trial = field(default_factory=Trial)


def add_and_train(
    workspace: Workspace, source: str | GivenTable | None, dataset: str | None, order: Order, flags: ReadingFlags
) -> Trained:
    """The dataset is brought up to date, and becomes the current one."""
    if isinstance(source, GivenTable):
        about = "a table"
    else:
        about = os.path.basename(source) if source else workspace.find_dataset(dataset).name
    with workspace.job("train", f"{order.recipe.method} on {dataset or about}", create=True) as job:
        if source is None:
            found = refresh(job, workspace.find_dataset(dataset))
        elif isinstance(source, GivenTable):
            found = add_table(job, source, dataset)
        else:
            found = add(job, Addition(source, dataset, flags=flags, training=True)).dataset
        order = replace(order, recipe=order.recipe.suited(found.multi_label))
        datasets.make_current(job.store, found.id)
        if found.name != workspace.pinned_dataset:
            workspace.pinned_dataset = None
        photos = present_photos(job, found, "labelled" if order.all else "train")
        has_rivals = methods.TEXT_METHOD in order.recipe.parts
        selection = select(
            job, photos, order.seed, order.per_class, order.all, has_rivals, found.multi_label, found.name
        )
        trained = train(job, found, selection, order)
    workspace.pinned_run = None
    return trained


def train(job: Job, dataset: Dataset, selection: Selection, order: Order, cache: SweepCache | None = None) -> Trained:
    recipe = order.recipe
    features = recipe.features(job.runtime)
    selection = fitting_sizes(job, features, replace(selection, numbered=numbered_classes(dataset.sources)))
    classifier_for(
        recipe, list(features.values()), selection.classes, len(selection.train), job.runtime, selection.multi_label
    )
    run_id = job.run_id = begin_run(job, dataset, order)

    prepared = prepare(job, dataset, features, selection.train, order.seed)
    views = [Descriptors(job, prepared.extractors, view) for view in range(1 + recipe.augmentation.views)]
    selection = selection.described_by(views)

    job.stage(f"Fitting ({recipe.classifier})")
    fitting = Fitting(
        job=job,
        recipe=recipe,
        seed=order.seed,
        selection=selection,
        extractors=prepared.extractors,
        views=views,
        cache=cache or SweepCache(),
        target_precision=order.target_precision,
    )
    discarded: list[Descriptors] = []
    if recipe.finetuning:
        fitted, tuned_views = finetune(fitting, recipe.finetuning)
        if fitted.details["finetuning"]["kept"]:
            views += tuned_views
        else:
            discarded = tuned_views
            # The settings in force are a frozen model's. The run's request still says what was asked.
            recipe = replace(recipe, finetuning=None)
    else:
        fitted = fitting.run()

    computed, cached = sum(view.computed for view in views + discarded), sum(view.cached for view in views)
    roles = {"train": selection.train, "val": selection.val, "test": selection.test}
    used = [
        RunImage(photo.hash, photo.path, photo.label, role, photo.group_name)
        for role, own in roles.items()
        for photo in own
    ]
    spec, arrays = fitted.model.saved()
    outcome = Outcome(
        settings=recipe.tuned(asdict(fitted.model.classifier.settings)).settings(),
        training_error=fitted.training_error,
        validation_accuracy=fitted.validation_accuracy,
        seconds=job.seconds(),
        details=fitted.details | Details(computed=computed, cached=cached, timings=job.timings(), versions=_versions()),
        model=spec,
        arrays=pack(arrays),
        images=used + prepared.borrowed,
        extractors={each for view in views for each in view.ids},
        vocabularies=prepared.vocabularies,
    )
    runs.finish(job.store, run_id, outcome)
    return Trained(
        run=run_id,
        dataset=dataset.name,
        method=recipe.method,
        classifier=recipe.classifier,
        settings=outcome.settings,
        computed=computed,
        cached=cached,
        training_error=fitted.training_error,
        validation_accuracy=fitted.validation_accuracy,
        seconds=job.seconds(),
        skipped=job.skipped,
        details=outcome.details,
    )


def begin_run(job: Job, dataset: Dataset, order: Order) -> int:
    settings = order.recipe.settings()
    request = Request(settings=settings, per_class=order.per_class, all=order.all)
    if order.target_precision is not None:
        request["target_precision"] = order.target_precision
    if order.trial:
        request["trial"] = order.trial
    return runs.begin(
        job.store,
        job.id,
        name=order.name,
        dataset_id=dataset.id,
        experiment_id=order.experiment_id,
        origin="train" if order.experiment_id is None else "trial",
        method=order.recipe.method,
        classifier=order.recipe.classifier,
        request=request,
        settings=settings,
        seed=order.seed,
    )


def _versions() -> dict[str, str]:
    """Of the libraries that this run loaded."""
    loaded = {name: str(sys.modules[name].__version__) for name in LIBRARIES if name in sys.modules}
    return {"scene": version("scenecli"), "python": platform.python_version(), **loaded}
