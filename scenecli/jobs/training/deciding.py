"""From a fit's held-out scores to the decision, for one label a photo or for several."""

from dataclasses import dataclass, replace

import numpy as np

from scenecli.analysis.label_metrics import best_f1, label_scores, macro_f1, mean_average_precision
from scenecli.classifiers.base import Fit, Training
from scenecli.classifiers.failure import LEAST_HELD_OUT, failure_of
from scenecli.classifiers.temperature import temper
from scenecli.model.calibration import fit_temperature
from scenecli.model.decision import Decision, OneLabel, SeveralLabels
from scenecli.model.precision import promise, threshold_of
from scenecli.results.label_sets import LabelScore
from store.records import Details, LabelFit, Promise, SeveralLabelsFit

# With calibrated confidences, the threshold that gives the best F1 is half of that F1 (Lipton et al., 2014). It is far
# steadier than the cut that happens to be best. For a label that cannot be learned it would admit every photo.
LOWEST_THRESHOLD, USUAL_THRESHOLD = 0.25, 0.35
# With fewer held-out photos of a label, its F1 is not known.
LEAST_EXAMPLES = 3
# With fewer training photos, it may be chance that none of them is without a label.
LEAST_TO_RULE_OUT_NONE = 50


@dataclass(frozen=True)
class Evidence:
    fit: Fit
    training: Training
    # The unit of each held-out photo.
    held_units: np.ndarray
    # What the fit makes of a sample of its own training photos, and their labels.
    own_scores: np.ndarray
    own_labels: np.ndarray
    remedy: str

    @property
    def held_labels(self) -> np.ndarray:
        return self.training.labels[self.training.held]


@dataclass(frozen=True)
class Decided:
    # It has no check for unknown photos yet.
    decision: Decision
    # For each held-out photo, whether its whole answer is right.
    held_right: np.ndarray
    training_error: float
    details: Details
    warning: str | None


def one_label(evidence: Evidence, target_precision: float | None) -> Decided:
    fit, details = evidence.fit, Details()
    temperature = fit.temperature or fit_temperature(fit.held_scores, evidence.held_labels)
    decision = OneLabel(temperature=temperature, assumed=fit.temperature is not None)
    right, answers = fit.held_scores.argmax(1) == evidence.held_labels, evidence.own_scores.argmax(1)
    if target_precision is not None:
        shares = decision.confidences(fit.held_scores)
        details["promise"] = promise(
            confidence=np.zeros(len(right)) if shares is None else shares.max(axis=1),
            right=right & (shares is not None),
            units=evidence.held_units,
            target=target_precision,
        )
        decision = replace(decision, threshold=threshold_of(details["promise"]))
    return Decided(
        decision=decision,
        held_right=right,
        training_error=float((answers != evidence.own_labels).mean()),
        details=details,
        warning=failure_of(fit, evidence.training, answers, evidence.remedy),
    )


def several_labels(evidence: Evidence, target_precision: float | None) -> Decided:
    scores, has = evidence.fit.held_scores, evidence.held_labels
    trained, assumed = evidence.training.labels[evidence.training.train], evidence.fit.temperature is not None
    decision = SeveralLabels(
        thresholds=[USUAL_THRESHOLD if assumed else _threshold(*own) for own in zip(has.T, scores.T, strict=True)],
        at_least_one=len(trained) >= LEAST_TO_RULE_OUT_NONE and bool(trained.any(axis=1).all()),
        assumed=assumed,
    )
    promises = _promises(decision, evidence, target_precision) if target_precision is not None else []
    decision = replace(decision, precise_from=list(map(threshold_of, promises)) or None)

    given = decision.given(scores)
    validated = label_scores(evidence.training.task.classes, has, given, scores)
    # Each extra view of a photo has a row of its own.
    images = trained[: evidence.training.task.images].sum(axis=0)
    labels = {
        row.class_: LabelFit(
            images=int(images[number]),
            threshold=decision.thresholds[number],
            f1=row.f1,
            average_precision=row.average_precision,
            promise=promises[number] if promises else None,
        )
        for number, row in enumerate(validated)
    }
    found = SeveralLabelsFit(
        labels=labels, mean_average_precision=mean_average_precision(validated), macro_f1=macro_f1(validated)
    )
    return Decided(
        decision=decision,
        held_right=(given == has).all(axis=1),
        training_error=float((decision.likely(evidence.own_scores) != evidence.own_labels).any(axis=1).mean()),
        details=Details(several_labels=found),
        warning=_failure(validated, len(has), evidence.remedy),
    )


def held_loss(evidence: Evidence) -> float:
    """The mean log loss of a held-out photo, once calibrated."""
    scores, labels = evidence.fit.held_scores, evidence.held_labels
    if evidence.training.task.multi_label:
        return float(np.logaddexp(0, np.where(labels, -scores, scores)).sum(axis=1).mean())
    return temper(scores, labels).loss


def rarest_labels(flags: np.ndarray) -> np.ndarray:
    """One class number for each photo, from 0 and without gaps. The photos with no label make a class too."""
    with_none = np.column_stack([flags, ~flags.any(axis=1)])
    return np.unique(np.where(with_none, with_none.sum(axis=0), np.inf).argmin(axis=1), return_inverse=True)[1]


def _threshold(has: np.ndarray, scores: np.ndarray) -> float:
    return max(LOWEST_THRESHOLD, best_f1(has, scores) / 2) if has.sum() >= LEAST_EXAMPLES else USUAL_THRESHOLD


def _promises(decision: SeveralLabels, evidence: Evidence, target: float) -> list[Promise]:
    """One for each label, from the held-out photos that would be given it."""
    scores, has = evidence.fit.held_scores, evidence.held_labels
    confidences = decision.confidences(scores)
    return [
        promise(confidences[rows, number], has[rows, number], evidence.held_units[rows], target)
        for number, rows in enumerate(decision.likely(scores).T)
    ]


def _failure(validated: list[LabelScore], held_out: int, remedy: str) -> str | None:
    """By chance, a label's average precision is about the share of the photos that have it."""
    varied = [row for row in validated if 0 < row.images < held_out]
    leads = [((row.average_precision or 0) - row.images / held_out) / (1 - row.images / held_out) for row in varied]
    if held_out < LEAST_HELD_OUT or not leads or np.mean(leads) > held_out**-0.5:
        return None
    return f"On validation the model does no better than guessing. Check the labels. {remedy}"
