"""The figures of a model that gives a photo several labels."""

import numpy as np

from scenecli.analysis import label_metrics
from scenecli.analysis.metrics import wilson_interval
from scenecli.jobs.scoring.exam import Marked, join_classes
from scenecli.jobs.training.selection import labels_of
from scenecli.label_sets import joined, members
from scenecli.results.label_sets import MultiLabelEvaluation
from store.evaluations import Prediction


def label_set_evaluation(marked: Marked) -> tuple[MultiLabelEvaluation, list[Prediction]]:
    photos, judged, known = marked.photos, marked.judged, marked.classes
    names = [members(label) for label in labels_of(photos)]
    classes, place_of = join_classes(known, {name for own in names for name in own})
    true = label_metrics.label_flags(([classes[place_of[name]] for name in own] for own in names), classes)

    # A label that the model never saw is given to no photo, and puts none before another.
    unseen = ((0, 0), (0, len(classes) - len(known)))
    given = np.concatenate([verdicts.given for verdicts in judged])
    scores = np.pad(np.concatenate([verdicts.scores for verdicts in judged]), unseen)
    shares = np.concatenate([verdicts.confidences for verdicts in judged])
    confidences = np.where(given, shares, 1 - shares).prod(axis=1)
    given = np.pad(given, unseen)
    unfamiliar = [verdicts.is_unfamiliar(row) for verdicts in judged for row in range(len(verdicts.scores))]
    made = [
        Prediction(
            path=photo.path,
            hash=photo.hash,
            label=_named(true[row], classes),
            predicted=_named(given[row], classes),
            confidence=float(confidences[row]),
            unfamiliar=unfamiliar[row],
        )
        for row, photo in enumerate(photos)
    ]

    scored, per_class = marked.scored, label_metrics.label_scores(classes, true, given, scores)
    precision, f1 = label_metrics.mean_average_precision(per_class), label_metrics.macro_f1(per_class)
    exact = float((true == given).all(axis=1).mean())
    promises = [own["promise"] for own in marked.run.details["several_labels"]["labels"].values() if own["promise"]]
    evaluation = MultiLabelEvaluation(
        **vars(scored),
        mean_average_precision=precision,
        mean_average_precision_interval=label_metrics.mean_interval(precision, per_class, scored),
        macro_f1=f1,
        macro_f1_interval=label_metrics.mean_interval(f1, per_class, scored),
        exact_match=exact,
        exact_match_interval=wilson_interval(exact * scored.independent, scored.independent),
        unfamiliar=None if unfamiliar[0] is None else sum(map(bool, unfamiliar)),
        suggested_labels=marked.exam.guessed,
        classes=classes,
        unseen_classes=classes[len(known) :],
        per_class=per_class,
        skipped=marked.skipped,
        target_precision=promises[0]["target"] if promises else None,
    )
    return evaluation, made


def _named(flags: np.ndarray, classes: list[str]) -> str:
    return joined(classes[number] for number in np.flatnonzero(flags))
