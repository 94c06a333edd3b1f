"""Score a model on photos whose labels are known."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenecli.analysis import metrics
from scenecli.errors import SceneError
from scenecli.jobs.datasets.add import present_photos, refresh
from scenecli.jobs.datasets.synchronise import entries_of
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.identify import identify
from scenecli.jobs.job import Job
from scenecli.jobs.lookup import find_dataset
from scenecli.jobs.training.selection import labels_of
from scenecli.model.decision import Verdicts
from scenecli.model.model import Model
from scenecli.parallel import batched
from scenecli.results import as_json
from scenecli.results.datasets import Skipped
from scenecli.results.scoring import Evaluation
from scenecli.sources.labels import class_key, natural_order
from scenecli.wording import counted, some
from store import datasets, evaluations, runs
from store.datasets import Source
from store.evaluations import Prediction, Target
from store.images import Photo
from store.runs import Run

JUDGED_TOGETHER = 1024
TOP_K = (2, 3, 5)


def evaluate(job: Job, run: Run, model: Model, target: Target, dataset: str | None = None) -> Evaluation:
    """With neither a split nor a source in `target`, score the test split, or val where there is no test.

    A split is of the run's own dataset, unless `dataset` names another or the run has none.
    """
    model.check_weights(job)
    if target.source is not None:
        with tempfile.TemporaryDirectory() as scratch:
            photos, target = _from_source(job, target, Path(scratch))
            return score(job, run, model, photos, target)
    return score(job, run, model, *_from_dataset(job, run, target, dataset or run.dataset))


def _from_dataset(job: Job, run: Run, target: Target, name: str | None) -> tuple[list[Photo], Target]:
    own_test = [image for image in runs.images_of(job.store, run.id) if image.role == "test"]
    if own_test and name == run.dataset and target.split in (None, "test"):
        photos = [Photo(0, image.path or "", image.hash, label=image.label) for image in own_test]
        return photos, replace(target, split="test")
    if name is None and not (run.origin == "import" and datasets.list_all(job.store)):
        raise SceneError(f"Run {run.id} has no dataset in this store. Score it with `scene evaluate --on PHOTOS`.")
    dataset = refresh(job, find_dataset(job.store, name))
    photos = [photo for photo in present_photos(job, dataset) if photo.label]
    splits = {photo.split for photo in photos}
    split = target.split or ("val" if "test" not in splits and "val" in splits else "test")
    if split not in splits:
        raise SceneError(
            f"{dataset.name} has no {split} photos. Make a split with `scene split`, or `scene evaluate --on`."
        )
    if split == "val":
        lead = "Scoring val" if target.split else "There is no test split, so this scores val"
        job.note(f"{lead}. It was used for tuning, so the figures may flatter the model.")
    other = None if dataset.id == run.dataset_id else dataset.name
    return [photo for photo in photos if photo.split == split], replace(target, split=split, source=other)


def _from_source(job: Job, target: Target, scratch: Path) -> tuple[list[Photo], Target]:
    job.stage("Looking for photos")
    entries = entries_of(job, Source(target.source or ""), scratch)
    if tests := {path: entry for path, entry in entries.items() if entry.split == "test"}:
        if len(tests) < len(entries):
            job.note("The source has splits, so this scores its test photos.")
        entries = tests
    found = list(identify(entries))
    job.skip([each for each in found if isinstance(each, Skipped)])
    files = [each for each in found if not isinstance(each, Skipped)]
    return [
        Photo(0, *file, label=entry.label, label_origin="suggested" if entry.suggested else "source")
        for file in files
        if (entry := entries[file.path]).label
    ], target


def score(job: Job, run: Run, model: Model, photos: Sequence[Photo], target: Target) -> Evaluation:
    """Judge these photos, and store the evaluation."""
    seen = {image.hash for image in runs.images_of(job.store, run.id) if image.role != "test"}
    excluding = target.split in (None, "test") and not target.keep_duplicates
    kept = [photo for photo in photos if not (excluding and photo.hash in seen)]
    if photos and not kept:
        raise SceneError(
            f"Run {run.id} saw every one of these photos in training. Run `scene evaluate {run.id}` with --on PHOTOS "
            "for new ones, or with --keep-duplicates for these."
        )
    excluded = len(photos) - len(kept)
    descriptors = Descriptors(job, model.extractors)
    runs.keep_extractors(job.store, run.id, descriptors.ids)
    if not (kept := descriptors.fill(kept)):
        raise SceneError("None of the photos could be read, so there is nothing to score.")

    job.stage("Scoring", len(kept))
    judged = []
    for some_photos in batched(kept, JUDGED_TOGETHER):
        judged.append(model.judge(descriptors.load(some_photos)))
        job.advance(len(some_photos))
    classes, true = _join_classes(model.classes, labels_of(kept))
    made, ranks = _predictions(kept, classes, true, judged)

    evaluation = _summarise(run, target, classes, len(model.classes), made, ranks)
    suggested = sum(photo.label_origin == "suggested" for photo in kept)
    evaluation = replace(evaluation, excluded=excluded, suggested_labels=suggested, skipped=job.skipped)
    if evaluation.unseen_classes:
        job.note(f"The model never saw {some(evaluation.unseen_classes, 10)}; those photos count as wrong.")
    if suggested:
        job.note(f"{counted(suggested, 'label')} here came from accepted suggestions, which may flatter the model.")
    unseen_right = [each.label == each.predicted for each in made if each.hash not in seen]
    own = float(np.mean(unseen_right)) if (target.split, target.source) == ("test", None) and unseen_right else None
    evaluations.save(job.store, run.id, target, as_json(evaluation), made, own)
    return evaluation


def _join_classes(known: list[str], labels: list[str]) -> tuple[list[str], np.ndarray]:
    """By name: the model's classes, then any that it never saw; and each label's place among them."""
    places = {class_key(name): place for place, name in enumerate(known)}
    classes, place_of = list(known), {}
    for label in natural_order(set(labels)):
        place_of[label] = places.setdefault(class_key(label), len(classes))
        if place_of[label] == len(classes):
            classes.append(label)
    return classes, np.array([place_of[label] for label in labels])


def _predictions(
    photos: Sequence[Photo], classes: list[str], true: np.ndarray, judged: Sequence[Verdicts]
) -> tuple[list[Prediction], np.ndarray]:
    """Also where each true class stands in its ranking: 0 for first, and infinity for one that was never seen."""
    rows = [(verdicts, row) for verdicts in judged for row in range(len(verdicts.ranking))]
    made = []
    for photo, label, (verdicts, row) in zip(photos, true, rows, strict=True):
        best = verdicts.ranking[row, 0]
        confidence, unfamiliar = verdicts.confidence(row, best), verdicts.is_unfamiliar(row)
        made.append(Prediction(photo.path, photo.hash, classes[label], classes[best], confidence, unfamiliar))
    hits = np.concatenate([verdicts.ranking for verdicts in judged]) == true[:, None]
    return made, np.where(hits.any(1), hits.argmax(1), np.inf)


def _summarise(
    run: Run, target: Target, classes: list[str], known: int, made: Sequence[Prediction], ranks: np.ndarray
) -> Evaluation:
    place = {name: number for number, name in enumerate(classes)}
    true, predicted = np.array([(place[each.label], place[each.predicted]) for each in made]).T
    confusion = metrics.confusion_matrix(true, predicted, len(classes))
    right = true == predicted
    mean_class, mean_class_interval = metrics.mean_class_accuracy(confusion)
    confidence = None if made[0].confidence is None else np.array([each.confidence for each in made])
    return Evaluation(
        run=run.id,
        dataset=run.dataset,
        method=run.method,
        classifier=run.classifier,
        split=target.split,
        source=target.source,
        images=len(made),
        excluded=0,
        accuracy=float(right.mean()),
        accuracy_interval=metrics.wilson_interval(int(right.sum()), len(made)),
        mean_class_accuracy=mean_class,
        mean_class_interval=mean_class_interval,
        top_k={str(k): float((ranks < k).mean()) for k in TOP_K if k < known},
        calibration_error=None if confidence is None else metrics.calibration_error(confidence, right),
        coverage=[] if confidence is None else metrics.accuracy_by_coverage(confidence, right),
        unfamiliar=None if made[0].unfamiliar is None else sum(bool(each.unfamiliar) for each in made),
        suggested_labels=0,
        classes=classes,
        unseen_classes=classes[known:],
        confusion=confusion.tolist(),
        per_class=metrics.class_scores(classes, confusion),
        skipped=[],
    )
