"""Score a model on photos whose labels are known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenecli.analysis import metrics
from scenecli.errors import SceneError
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.job import Job
from scenecli.jobs.scoring.exam import Exam, Marked, exam_for, join_classes, nothing_unseen
from scenecli.jobs.scoring.label_sets import label_set_evaluation
from scenecli.jobs.training.selection import labels_of
from scenecli.label_sets import names_of
from scenecli.model.decision import Verdicts
from scenecli.model.model import Model
from scenecli.parallel import batched
from scenecli.results import as_json
from scenecli.results.label_sets import AnyEvaluation
from scenecli.results.scoring import Accepted, Evaluation
from scenecli.sources.labels import class_key, natural_order
from scenecli.wording import some
from store import evaluations, runs
from store.evaluations import Prediction, Target
from store.images import Photo
from store.runs import Run

JUDGED_TOGETHER = 1024
TOP_K = (2, 3, 5)


def evaluate(job: Job, run: Run, model: Model, target: Target, dataset: str | None = None) -> AnyEvaluation:
    with exam_for(job, run, target, dataset) as exam:
        return score(job, run, model, exam)


def score(job: Job, run: Run, model: Model, exam: Exam) -> AnyEvaluation:
    """Judge the exam's photos, and store the evaluation."""
    labels = {name for photo in exam.photos for name in names_of(photo.label, model.multi_label)}
    if (
        exam.target.source
        and labels
        and not model.knows_one_class
        and not {*map(class_key, labels)} & {*map(class_key, model.classes)}
    ):
        raise SceneError(
            f"Run {run.id} knows {some(model.classes)}, but these photos are of {some(natural_order(labels))}, so "
            "there is nothing to score. Give the classes the same names, or see its answers with "
            f"`scene classify PHOTOS --run {run.id}`."
        )
    model.check_weights(job)
    descriptors = Descriptors(job, model.extractors)
    runs.keep_extractors(job.store, run.id, descriptors.ids)
    if not (kept := descriptors.fill(exam.photos)):
        raise SceneError("None of the photos could be read, so there is nothing to score.")

    if exam.unchecked and not exam.target.keep_duplicates:
        job.note("The training photos are not in this store, so only close copies of them can be left out.")
        usable, kept = kept, _unlike_references(model, descriptors, kept)
        exam = replace(exam, excluded=exam.excluded + len(usable) - len(kept))
        if not kept:
            raise nothing_unseen(job, run, exam.target)

    job.stage("Scoring", len(kept))
    judged = []
    for some_photos in batched(kept, JUDGED_TOGETHER):
        judged.append(model.judge(descriptors.load(some_photos)))
        job.advance(len(some_photos))
    marked = Marked(run=run, exam=exam, photos=kept, classes=model.classes, judged=judged, skipped=job.skipped)
    evaluation, made = label_set_evaluation(marked) if model.multi_label else _one_label_evaluation(marked)
    if model.knows_one_class:
        job.note("With one class, the closest is always that one, so accuracy says nothing. See how many are unknown.")
    elif evaluation.unseen_classes:
        job.note(f"The model never saw {some(evaluation.unseen_classes, 10)}; those photos count as wrong.")

    # A model of one class is right by construction, which is no figure to list it by.
    is_own_test = (exam.target.split, exam.target.source) == ("test", None) and not model.knows_one_class
    unseen = [each for each, photo in zip(made, kept, strict=True) if is_own_test and photo.unit not in exam.seen]
    evaluations.save(
        job.store, run.id, exam.target, as_json(evaluation), made, [m.label == m.predicted for m in unseen]
    )
    return evaluation


def _unlike_references(model: Model, descriptors: Descriptors, photos: list[Photo]) -> list[Photo]:
    """Where the store has no picture of the training photos, the vectors that the model keeps of them must serve."""
    if (familiarity := model.decision.familiarity) is None:
        return photos
    stacks = map(descriptors.load, batched(photos, JUDGED_TOGETHER))
    closeness = np.concatenate([familiarity.closeness(model.transform(each), each) for each in stacks])
    seen = {photo.unit for photo, own in zip(photos, closeness, strict=True) if own == 1}
    return [photo for photo in photos if photo.unit not in seen]


def _one_label_evaluation(marked: Marked) -> tuple[Evaluation, list[Prediction]]:
    labels = labels_of(marked.photos)
    classes, place_of = join_classes(marked.classes, set(labels))
    made, ranks = _predictions(marked.photos, classes, np.array([place_of[label] for label in labels]), marked.judged)
    evaluation = _summarise(marked, classes, made, ranks)
    if len(marked.classes) == 1:
        evaluation = _without_accuracy(evaluation)
    if promised := marked.run.details.get("promise"):
        evaluation = replace(evaluation, accepted=_accepted(promised["target"], made, marked.judged))
    return evaluation, made


def _without_accuracy(evaluation: Evaluation) -> Evaluation:
    """A model of one class names it for every photo, so these figures would measure the photos and not the model."""
    return replace(
        evaluation,
        accuracy=None,
        accuracy_interval=None,
        mean_class_accuracy=None,
        mean_class_interval=None,
        per_class=[replace(row, accuracy=None, precision=None, f1=None) for row in evaluation.per_class],
    )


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


def _accepted(target: float, made: Sequence[Prediction], judged: Sequence[Verdicts]) -> Accepted:
    accepted = np.concatenate([verdicts.accepted for verdicts in judged])
    right = np.array([each.label == each.predicted for each in made])[accepted]
    return Accepted(target=target, images=len(right), precision=float(right.mean()) if len(right) else None)


def _summarise(marked: Marked, classes: list[str], made: Sequence[Prediction], ranks: np.ndarray) -> Evaluation:
    confusion = metrics.confusion_matrix(classes, [(each.label, each.predicted) for each in made])
    right = np.array([each.label == each.predicted for each in made])
    scored, known = marked.scored, len(marked.classes)
    independent = scored.independent
    mean_class, mean_class_interval = metrics.mean_class_accuracy(confusion, independent / len(made))
    confidence = None if made[0].confidence is None else np.array([each.confidence for each in made])
    return Evaluation(
        **vars(scored),
        accuracy=float(right.mean()),
        accuracy_interval=metrics.wilson_interval(float(right.mean()) * independent, independent),
        mean_class_accuracy=mean_class,
        mean_class_interval=mean_class_interval,
        top_k={str(k): float((ranks < k).mean()) for k in TOP_K if k < known},
        calibration_error=None if confidence is None else metrics.calibration_error(confidence, right),
        coverage=[] if confidence is None else metrics.accuracy_by_coverage(confidence, right),
        unfamiliar=None if made[0].unfamiliar is None else sum(bool(each.unfamiliar) for each in made),
        suggested_labels=marked.exam.guessed,
        classes=classes,
        unseen_classes=classes[known:],
        confusion=confusion.tolist(),
        per_class=metrics.class_scores(classes, confusion),
        skipped=marked.skipped,
    )
