"""Fit a model. Nothing here opens a photo of the test split."""

import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from scenecli.classifiers.base import Classifier, Task, Training
from scenecli.config import methods
from scenecli.config.recipe import Recipe
from scenecli.config.runtime import Runtime
from scenecli.features.base import Feature
from scenecli.jobs.descriptors import Descriptors, fill_all
from scenecli.jobs.job import Job
from scenecli.jobs.training.codebooks import fitting_sizes, prepare
from scenecli.jobs.training.selection import FOLDS, Selection, holdouts, labels_of
from scenecli.jobs.training.sweep_cache import Shared
from scenecli.model.calibration import fit_temperature
from scenecli.model.familiarity import Familiarity
from scenecli.model.model import Model, pack
from scenecli.model.transform import Transform, joined_kind
from scenecli.results.training import Trained
from store import runs
from store.datasets import Dataset
from store.runs import Outcome, RunImage

# The training error of a larger set is measured on an even sample of this many photos.
TRAINING_ERROR_PHOTOS = 10_000
LIBRARIES = ("numpy", "PIL", "scipy", "sklearn", "numba", "torch", "timm", "onnxruntime")


@dataclass(frozen=True)
class Order:
    """What to train. `per_class` and `all` record how the photos were chosen, for `show` to repeat."""

    recipe: Recipe
    seed: int = 0
    name: str | None = None
    per_class: int | None = None
    all: bool = False
    experiment_id: int | None = None
    # What its sweep or repeat needs to know it again.
    trial: dict[str, Any] | None = None


def classifier_for(
    recipe: Recipe, features: Sequence[Feature[Any]], classes: list[str], images: int, runtime: Runtime
) -> Classifier[Any]:
    """The unfitted classifier. It refuses settings that cannot work."""
    kind = joined_kind(features)
    side = features[0].settings.size if kind == "pixels" else 0
    shape = (side, side, 3) if kind == "pixels" else (sum(feature.length() for feature in features),)
    task = Task(classes, kind, shape, images)
    return methods.classifier_type(recipe.classifier)(recipe.classifier_settings, task, runtime)


def train(job: Job, dataset: Dataset, selection: Selection, order: Order, shared: Shared | None = None) -> Trained:
    recipe = order.recipe
    features = recipe.features(job.runtime)
    selection = fitting_sizes(job, features, selection)
    classifier_for(recipe, list(features.values()), selection.classes, len(selection.train), job.runtime)
    run_id = job.run_id = begin_run(job, dataset, order)

    prepared = prepare(job, features, selection.train, order.seed)
    views = range(1 + recipe.augmentation.views)
    caches = [[Descriptors(job, extractor, view) for view in views] for extractor in prepared.extractors]
    failed = fill_all(job, [own[0] for own in caches], [*selection.train, *selection.val])
    selection = selection.without(failed)
    selection = selection.without(fill_all(job, [each for own in caches for each in own[1:]], selection.train))

    job.stage(f"Fitting ({recipe.classifier})")
    model, training, scores, details = _fit(job, order, features, caches, selection, shared or Shared())
    spec, arrays = model.saved()
    settings = recipe.tuned(asdict(model.classifier.settings)).settings()
    every_cache = [each for own in caches for each in own]
    computed, cached = sum(each.computed for each in every_cache), sum(each.cached for each in every_cache)
    details |= {
        "classes": selection.classes,
        "images": {"train": len(selection.train), "val": len(selection.val)},
        "length": int(np.prod(training.task.shape)),
        "layers": [asdict(layer) for layer in model.classifier.layers()],
        "validated_on": _validated_on(selection, training, model.classifier),
        "validation_images": len(training.held),
        "calibrated": model.temperature is not None,
        "computed": computed,
        "cached": cached,
        "timings": job.timings(),
        "versions": _versions(),
    }
    roles = {"train": selection.train, "val": selection.val, "test": selection.test}
    used = [RunImage(photo.hash, photo.path, photo.label, role) for role, own in roles.items() for photo in own]
    columns = {"settings": settings, "seconds": job.seconds(), "details": details, **scores}
    extractors = {each.id for each in every_cache}
    outcome = Outcome(
        columns | {"model": spec}, pack(arrays), used + prepared.borrowed, extractors, prepared.vocabularies
    )
    runs.finish(job.store, run_id, outcome)
    names = (dataset.name, recipe.method, recipe.classifier)
    return Trained(run_id, *names, computed=computed, cached=cached, skipped=job.skipped, **columns)


def begin_run(job: Job, dataset: Dataset, order: Order) -> int:
    settings = order.recipe.settings()
    trial = {"trial": order.trial} if order.trial else {}
    return runs.begin(
        job.store,
        job.id,
        name=order.name,
        dataset_id=dataset.id,
        experiment_id=order.experiment_id,
        origin="train" if order.experiment_id is None else "trial",
        method=order.recipe.method,
        classifier=order.recipe.classifier,
        request={"settings": settings, "per_class": order.per_class, "all": order.all, **trial},
        settings=settings,
        seed=order.seed,
    )


def _fit(
    job: Job,
    order: Order,
    features: Mapping[str, Feature[Any]],
    caches: Sequence[Sequence[Descriptors]],
    selection: Selection,
    shared: Shared,
) -> tuple[Model, Training, dict[str, Any], dict[str, Any]]:
    recipe, count, views = order.recipe, len(selection.train), order.recipe.augmentation.views
    parts = list(features.values())
    classifier = classifier_for(recipe, parts, selection.classes, count, job.runtime)

    root, zero_shot = getattr(classifier.settings, "root", False), recipe.classifier == methods.ZERO_SHOT

    def transformed() -> tuple[Transform, np.ndarray]:
        descriptors = [_stacked(own, selection) for own in caches]
        # For zero-shot, centring the photos would take them out of the space that the texts are in.
        learned = [own[:count] for own in descriptors]
        transform = Transform.untrained(parts) if zero_shot else Transform.fit(parts, learned, root)
        return transform, transform(descriptors)

    shared.turn_to(
        [list(recipe.parts.items()), views, root, zero_shot, classifier.holdout_share, selection, order.seed]
    )
    transform, vectors = shared.once("vectors", transformed)
    numbers = {name: number for number, name in enumerate(selection.classes)}
    labels = np.array([numbers[name] for name in labels_of(selection.train * (1 + views) + selection.val)])
    tuning = shared.once("holdouts", lambda: holdouts(selection, views, classifier.holdout_share, order.seed))
    training = Training(classifier.task, vectors, labels, np.arange(count * (1 + views)), tuning, order.seed)

    fit = shared.fit(classifier, training, job)
    tuned = classifier_for(recipe.tuned(fit.chosen), parts, selection.classes, count, job.runtime)
    held_labels = labels[training.held]
    temperature = fit_temperature(fit.held_scores, held_labels) if tuning else None
    extractors = [own[0].extractor for own in caches]
    groups = np.unique([photo.group_name or photo.hash for photo in selection.train], return_inverse=True)[1]
    plain_histograms = classifier.task.kind == "histogram" and not transform.root
    familiarity = shared.once(
        "familiarity", lambda: Familiarity.fit(vectors[:count], labels[:count], groups, root=plain_histograms)
    )
    fitted = (tuned, fit.arrays, temperature)
    model = Model(recipe.method, extractors, transform, recipe.classifier, *fitted, job.run_id, familiarity)

    sample = slice(0, count, 1 + (count - 1) // TRAINING_ERROR_PHOTOS)
    answers = shared.training_scores(tuned, fit.arrays, vectors[sample]).argmax(1)
    scores = {
        "training_error": float((answers != labels[sample]).mean()),
        "validation_accuracy": float((fit.held_scores.argmax(1) == held_labels).mean()) if tuning else None,
    }
    asked = asdict(classifier.settings)
    return (
        model,
        training,
        scores,
        {"tuned": [key for key in fit.chosen if asked[key] is None], "classifier": fit.details},
    )


def _stacked(by_view: Sequence[Descriptors], selection: Selection) -> np.ndarray:
    """In the order of rows that `holdouts` describes."""
    if len(by_view) == 1:
        return by_view[0].load([*selection.train, *selection.val])
    val = [by_view[0].load(selection.val)] if selection.val else []
    return np.concatenate([*(each.load(selection.train) for each in by_view), *val])


def _validated_on(selection: Selection, training: Training, classifier: Classifier[Any]) -> str | None:
    if selection.val:
        return "the val split"
    if not training.holdouts:
        return None
    if classifier.holdout_share:
        return f"{classifier.holdout_share:.0%} of train"
    used = len(training.holdouts)
    return f"{FOLDS} folds of train" if used == FOLDS else f"{used} of {FOLDS} folds of train"


def _versions() -> dict[str, str]:
    """Of the libraries that this run loaded."""
    loaded = {name: str(sys.modules[name].__version__) for name in LIBRARIES if name in sys.modules}
    return {"scene": version("scenecli"), "python": platform.python_version(), **loaded}
