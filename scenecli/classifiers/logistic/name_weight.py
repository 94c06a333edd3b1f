"""The choice of C together with the weight of the class names.

The most accurate fits have a small C and a small weight, and are far too unsure until they are calibrated. So a fit is
judged by its held-out log loss at its own best temperature. The search walks downhill on a grid, from the usual values.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from scenecli.classifiers.base import Training
from scenecli.classifiers.logistic.folds import Fold, held_labels, held_logits, judged
from scenecli.classifiers.logistic.regression import Balance, Regression
from scenecli.classifiers.logistic.softmax_regression import SoftmaxRegression
from scenecli.classifiers.names import describes
from scenecli.classifiers.temperature import LEAST_HELD_OUT, temper
from scenecli.classifiers.tuning import ClassWeight, row_weights
from scenecli.progress import Progress

# C times the total variance of the vectors, and the weight, with too few photos to validate. On every dataset tried,
# such fits called for nearly the same temperature.
USUAL_STRENGTH, USUAL_WEIGHT, USUAL_TEMPERATURE = 3.0, 15.0, 0.3
STRENGTHS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0, 10_000.0)
WEIGHTS = (0.0, 2.5, 5.0, 10.0, 15.0, 22.0, 33.0, 50.0, 75.0)
# Steps along STRENGTHS and WEIGHTS. The best weight rises with C, so one diagonal is among them.
_STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, -1))
# What a step must gain, in log loss summed over the photos, so that a few photos seldom lead far from the usual values.
# A wrong weight costs much more accuracy than a wrong C, and so a change of weight must gain more.
LEAST_GAIN, LEAST_GAIN_OF_WEIGHT = 0.5, 1.5
# The mean cosine between a photo and its own class's centred name, with too few photos to validate.
LEAST_COSINE = 0.035


def names_fit(names: np.ndarray, training: Training) -> bool:
    """Any two names put two photos in the right order half of the time, so a few photos must also lean clearly."""
    likeness, labels = (training.vectors @ names.T)[training.train], training.labels[training.train]
    own = likeness[np.arange(len(labels)), labels].mean()
    clear = len(labels) >= LEAST_HELD_OUT or own >= LEAST_COSINE * np.linalg.norm(names, axis=1).mean()
    return bool(clear) and describes(likeness, labels)


def choose_balance(
    problem: SoftmaxRegression,
    folds: list[Fold],
    class_weight: ClassWeight,
    cost: float | None,
    name_weight: float | None,
    progress: Progress,
) -> Balance:
    """`cost` and `name_weight` are kept where they are given. Each fold is left at its best solution."""
    if can_validate := _can_validate(folds):
        progress.stage("Weighing names against photos")
    loss_at = partial(_loss, problem, folds, class_weight)
    return walk_downhill(problem, folds if can_validate else [], loss_at, cost, name_weight or None, progress)


class Solved(Protocol):
    parameters: np.ndarray


def walk_downhill(
    problem: Regression,
    folds: Sequence[Solved],
    loss_at: Callable[[Balance], float],
    cost: float | None,
    name_weight: float | None,
    progress: Progress,
) -> Balance:
    """`loss_at` solves the folds, and sums their held-out loss. With no folds, the usual values stand."""
    costs = [cost] if cost else [problem.cost_of(strength) for strength in STRENGTHS]
    weights = WEIGHTS if name_weight is None else [name_weight]
    here = (0 if cost else STRENGTHS.index(USUAL_STRENGTH), WEIGHTS.index(USUAL_WEIGHT) if name_weight is None else 0)

    def balance_at(place: tuple[int, int]) -> Balance:
        return Balance(costs[place[0]], weights[place[1]])

    if not folds:
        return balance_at(here)

    least = loss_at(balance_at(here))
    tried, steps = {here}, list(_STEPS)
    while steps:
        step = steps.pop(0)
        there = (here[0] + step[0], here[1] + step[1])
        if there in tried or not (0 <= there[0] < len(costs) and 0 <= there[1] < len(weights)):
            continue
        tried.add(there)
        solutions = [fold.parameters for fold in folds]
        loss = loss_at(balance_at(there))
        if loss < least - (LEAST_GAIN_OF_WEIGHT if step[1] else LEAST_GAIN):
            here, least, steps = there, loss, [step, *_STEPS]
        else:
            for fold, parameters in zip(folds, solutions, strict=True):
                fold.parameters = parameters
        progress.advance()
    return balance_at(here)


def known_temperature(problem: SoftmaxRegression, folds: list[Fold], balance: Balance) -> float | None:
    """For a fit at the usual values, whose folds are too small to find one."""
    usual = Balance(problem.cost_of(USUAL_STRENGTH), USUAL_WEIGHT)
    return USUAL_TEMPERATURE if balance == usual and not _can_validate(folds) else None


def _can_validate(folds: list[Fold]) -> bool:
    return bool(folds) and int(judged(folds).sum()) >= LEAST_HELD_OUT


def _loss(problem: SoftmaxRegression, folds: list[Fold], class_weight: ClassWeight, balance: Balance) -> float:
    logits, rows = held_logits(problem, folds, balance), judged(folds)
    labels = held_labels(folds)[rows]
    return len(labels) * temper(logits[rows], labels, row_weights(labels, class_weight)).loss
