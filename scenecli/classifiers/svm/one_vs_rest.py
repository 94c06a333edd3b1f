"""One SVM per class against the rest, with C chosen by the accuracy of their joint decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from scenecli.classifiers.base import Training
from scenecli.classifiers.gram import mean_vector, squared_distances
from scenecli.classifiers.svm.newton import Problem
from scenecli.classifiers.svm.regularisation import Regularisation
from scenecli.classifiers.tuning import (
    accuracy,
    demote_absent,
    row_weights,
    stack_scores,
    standard_error,
    tuning_holdouts,
)
from scenecli.parallel import parallel_map
from scenecli.progress import Progress
from scenecli.wording import some

C_CHOICES = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)
# Raw counts are thousands of times longer than unit vectors, and a larger C changes next to nothing.
C_CHOICES_FOR_COUNTS = (0.1, 1.0, 10.0)
# Used when nothing is held out; and of several that tie, the nearest to it wins.
USUAL_C = 10.0
# An SVM that says yes to fewer photos than this share of its class has plainly failed.
NEXT_TO_NONE = 0.1


@dataclass(frozen=True)
class Effort:
    """When a descent stops: no margin is further than `tolerance` from optimal, or the passes are spent."""

    tolerance: float
    passes: int


ROUGH = Effort(0.03, 60)
FINE = Effort(0.001, 3000)


@dataclass(frozen=True)
class Points:
    """The rows as the solver sees them: centred vectors, or the Gram matrix of centred vectors."""

    rows: np.ndarray
    is_gram: bool
    centre: np.ndarray
    squared_norms: np.ndarray
    # Whether Newton's method solves them, in place of coordinate descent.
    by_newton: bool = False

    @staticmethod
    def of_vectors(vectors: np.ndarray, by_newton: bool = False) -> "Points":
        centre = mean_vector(vectors)
        return Points(np.ascontiguousarray(vectors), False, centre, squared_distances(vectors, centre), by_newton)

    @staticmethod
    def of_gram(gram: np.ndarray) -> "Points":
        return Points(gram, True, np.zeros(len(gram), np.float32), np.maximum(gram.diagonal(), 0))


def lengths(squared_norms: np.ndarray) -> np.ndarray:
    """‖w‖, to divide by. A class with no direction at all keeps its bias as its score."""
    return np.sqrt(np.where(squared_norms > 1e-20, squared_norms, 1))


class Machines:
    """The SVMs of all classes on some rows. Each solve starts from the last solution."""

    def __init__(self, points: Points, training: Training, rows: np.ndarray, regularisation: Regularisation) -> None:
        classes = len(training.task.classes)
        self.points, self.labels, self.rows = points, training.labels, rows
        self.weights = regularisation.row_costs(training, rows)
        self.beta = np.zeros((classes, len(training.labels)))
        self.state = np.zeros((classes, points.rows.shape[1]), np.float32)
        self.bias = np.zeros(classes)
        self._solved_at = [0.0] * classes

    def solve(self, label: int, cost: float, effort: Effort) -> bool:
        if self.points.by_newton:
            return self._solve_by_newton(label, cost)
        from scenecli.classifiers.svm.solver import descend

        points = self.points
        self.bias[label], converged = descend(
            points.rows,
            points.is_gram,
            points.centre,
            points.squared_norms,
            np.where(self.labels == label, 1.0, -1.0),
            cost * self.weights,
            self.beta[label],
            self.state[label],
            self.bias[label],
            effort.tolerance,
            effort.passes * len(self.rows),
        )
        return converged

    def _solve_by_newton(self, label: int, cost: float) -> bool:
        vectors = self.points.rows[self.rows]
        # Most colours never occur in most blocks.
        used = np.flatnonzero(vectors.min(axis=0) < vectors.max(axis=0))
        centred = np.subtract(vectors[:, used], self.points.centre[used], dtype=np.float64, order="C")
        problem = Problem(centred, np.where(self.labels[self.rows] == label, 1.0, -1.0), self.weights[self.rows])
        self.state[label, used], self.bias[label], converged = problem.solve(
            cost, self.state[label, used].astype(np.float64), self.bias[label], self._solved_at[label]
        )
        self._solved_at[label] = cost
        return converged

    def scores(self, rows: np.ndarray, as_distance: bool) -> np.ndarray:
        """w·x + b, or that over ‖w‖."""
        if self.points.is_gram:
            values = self.state[:, rows].T + self.bias
            squared_norms = np.sum(self.beta * self.state, axis=1)
        else:
            values = (self.points.rows @ self.state.T)[rows] - self.state @ self.points.centre + self.bias
            squared_norms = np.sum(self.state**2, axis=1)
        scores = values / lengths(squared_norms) if as_distance else values
        return demote_absent(scores, self.labels[self.rows]).astype(np.float32)


@dataclass(frozen=True)
class Solution:
    machines: Machines
    costs: list[float]
    held_scores: np.ndarray
    converged: bool

    @cached_property
    def accepted(self) -> np.ndarray:
        """Whether each class's SVM says yes to each training row."""
        return self.machines.scores(self.machines.rows, as_distance=False) > 0

    def warning(self, classes: list[str], regularisation: Regularisation) -> str | None:
        """Where validation chose C, a larger one was tried and did no better, so there is nothing to advise."""
        members = np.bincount(self.machines.labels[self.machines.rows])
        silent = [classes[label] for label in np.flatnonzero(self.accepted.sum(axis=0) < NEXT_TO_NONE * members)]
        if 2 * len(silent) < len(classes) or (regularisation.is_tuned and len(self.held_scores)):
            return None
        which = "Every class's SVM" if len(silent) == len(classes) else f"The SVM of {some(silent)}"
        remedy = "Lower lambda" if regularisation.lambda_ else "Raise C"
        photos = "nearly every" if self.accepted.any() else "every"
        return f'{which} answers "no" to {photos} training photo. {remedy}, or leave it at auto.'

    def details(self, classes: list[str]) -> dict[str, Any]:
        """Each class's C, and the share of the training rows on the wrong side of its own boundary."""
        rows = self.machines.rows
        is_member = self.machines.labels[rows, None] == np.arange(len(classes))
        errors = np.mean(self.accepted != is_member, axis=0)
        columns = zip(classes, self.costs, errors.tolist(), strict=True)
        per_class = {name: {"C": cost, "training_error": error} for name, cost, error in columns}
        return {"per_class": per_class, "converged": self.converged}


def choose_costs(
    scores: dict[float, np.ndarray], labels: np.ndarray, weights: np.ndarray, may_differ: Sequence[int]
) -> list[float]:
    """From the held-out scores at each C: the best shared C, changed for a class only where that clearly gains."""
    choices = sorted(scores, key=lambda cost: abs(np.log10(cost / USUAL_C)))
    shared = max(choices, key=lambda cost: accuracy(scores[cost], labels, weights))
    mixed = scores[shared].copy()
    costs = [shared] * mixed.shape[1]
    for label in may_differ:
        before = accuracy(mixed, labels, weights)
        to_beat = before + standard_error(before, weights)
        for cost in choices:
            mixed[:, label] = scores[cost][:, label]
            if (after := accuracy(mixed, labels, weights)) > to_beat:
                to_beat, costs[label] = after, cost
        mixed[:, label] = scores[costs[label]][:, label]
    return costs


def train(
    points: Points,
    training: Training,
    regularisation: Regularisation,
    progress: Progress,
    *,
    linear: bool,
) -> Solution:
    """Tune the C of each class that is given none. Linear machines score by distance and may differ in C."""
    given = regularisation.given_costs(training)
    choices = C_CHOICES_FOR_COUNTS if training.task.kind == "counts" else C_CHOICES
    classes, holdouts = len(given), training.holdouts
    free = [label for label, cost in enumerate(given) if cost is None]

    def filled(costs: Sequence[float]) -> list[float]:
        return [fixed or cost for fixed, cost in zip(given, costs, strict=True)]

    def solve(fits: Sequence[Machines], costs: Sequence[float], effort: Effort) -> bool:
        jobs = [(machines, label) for machines in fits for label in range(classes)]
        converged = True
        for reached in parallel_map(lambda job: job[0].solve(job[1], costs[job[1]], effort), jobs):
            converged &= reached
            progress.advance()
        return converged

    def held_scores(fits: Sequence[Machines], first: int = 0) -> np.ndarray:
        pairs = zip(fits, holdouts[first:], strict=False)
        return stack_scores([machines.scores(holdout.held, linear) for machines, holdout in pairs], classes)

    tuned = tuning_holdouts(training) if free else 0
    costs, parts = filled([USUAL_C] * classes), []
    if tuned:
        progress.stage("Tuning C", len(choices) * tuned * classes)
        fits = [Machines(points, training, holdout.fit, regularisation) for holdout in holdouts[:tuned]]
        labels = training.labels[np.concatenate([holdout.held for holdout in holdouts[:tuned]])]
        weights = row_weights(labels, regularisation.class_weight)
        scores, accuracies = {}, []
        for cost in choices:
            converged = solve(fits, filled([cost] * classes), ROUGH)
            scores[cost] = held_scores(fits)
            accuracies.append(accuracy(scores[cost], labels, weights))
            # Classes that overlap make the descent crawl at a large C, and a larger one only overfits further.
            if not converged and accuracies[-1] < max(accuracies):
                break
        picked = choose_costs(scores, labels, weights, free if linear else [])
        parts.append(np.column_stack([scores[cost][:, label] for label, cost in enumerate(picked)]))
        costs = filled(picked)

    # Beside a val split, the final fit is the very one to validate.
    folds = [] if len(holdouts) == 1 and np.array_equal(holdouts[0].fit, training.train) else holdouts
    progress.stage("Fitting", (len(folds[tuned:]) + 1) * classes)
    for position in range(tuned, len(folds)):
        fits = [Machines(points, training, folds[position].fit, regularisation)]
        # At a very small given C, a rough descent stops before w has any direction.
        solve(fits, costs, ROUGH if tuned else replace(ROUGH, tolerance=FINE.tolerance))
        parts.append(held_scores(fits, position))
    final = Machines(points, training, training.train, regularisation)
    converged = solve([final], costs, FINE)
    if not converged:
        progress.note("The SVM stopped short of its optimum. The model works; a smaller C converges sooner.")
    return Solution(final, costs, stack_scores(parts, classes) if folds else held_scores([final]), converged)
