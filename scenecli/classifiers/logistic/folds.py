"""A regression fitted to each holdout, and the choice of C by the log loss of their held-out rows."""

import numpy as np

from scenecli.classifiers.base import Holdout, Training
from scenecli.classifiers.logistic.regression import Balance
from scenecli.classifiers.logistic.softmax_regression import SoftmaxRegression
from scenecli.classifiers.softmax import softmax
from scenecli.classifiers.tuning import ClassWeight, demote_absent, fit_weights, row_weights
from scenecli.progress import Progress

# Values of C times the total variance of the vectors, so that the search suits features of any scale.
STRENGTHS = (0.1, 1.0, 10.0, 100.0, 1000.0, 10_000.0)
USUAL_STRENGTH = 100.0
# The solver's tolerances: for a fit that only scores held-out rows, and for the one that is kept.
ROUGH, FINE = 3e-4, 1e-6


class Fold:
    """A fit to one holdout's rows. Each solve starts from the last solution."""

    def __init__(
        self, problem: SoftmaxRegression, training: Training, rows: Holdout, class_weight: ClassWeight, tolerance: float
    ) -> None:
        self.problem, self.rows, self.tolerance = problem, rows, tolerance
        self.fit_labels, self.held_labels = training.labels[rows.fit], training.labels[rows.held]
        self.weights = fit_weights(training, rows.fit, class_weight)
        if problem.likeness is not None:
            # With the total weight of the final fit, the photos hold their own against the names as they will there.
            self.weights *= len(training.train) / len(rows.fit)
        self.parameters, self.converged = problem.zero, False

    def solve(self, balance: Balance) -> np.ndarray:
        """The logits of the held rows."""
        self.parameters, self.converged = self.problem.solve(self.weights, balance, self.parameters, self.tolerance)
        logits = self.problem.logits(self.parameters, balance.name_weight, self.rows.held)
        return demote_absent(logits, self.fit_labels)


def held_logits(problem: SoftmaxRegression, folds: list[Fold], balance: Balance) -> np.ndarray:
    return np.concatenate(list(problem.over_folds(lambda fold: fold.solve(balance), folds)))


def held_labels(folds: list[Fold]) -> np.ndarray:
    return np.concatenate([fold.held_labels for fold in folds])


def judged(folds: list[Fold]) -> np.ndarray:
    """Which held rows say something of a setting. No setting helps a photo whose class its fit never saw."""
    return np.concatenate([np.isin(fold.held_labels, fold.fit_labels) for fold in folds])


def held_loss(logits: np.ndarray, folds: list[Fold], class_weight: ClassWeight) -> float:
    """The weighted log loss of the folds' held rows, whose `logits` are stacked in that order."""
    labels = held_labels(folds)
    right = softmax(logits)[np.arange(len(labels)), labels]
    return float((row_weights(labels, class_weight) * judged(folds)) @ -np.log(np.maximum(right, 1e-300)))


def choose_cost(problem: SoftmaxRegression, folds: list[Fold], class_weight: ClassWeight, progress: Progress) -> float:
    """Raise C tenfold until the loss rises. Each fold is left at its best solution, to start from next."""
    strength = USUAL_STRENGTH
    if folds:
        progress.stage("Tuning C")
        losses, solutions = [], []
        for tried in STRENGTHS:
            logits = held_logits(problem, folds, Balance(problem.cost_of(tried)))
            losses.append(held_loss(logits, folds, class_weight))
            solutions.append([fold.parameters for fold in folds])
            progress.advance()
            if len(losses) >= 3 and losses[-1] > losses[-2]:
                break
        for fold, parameters in zip(folds, solutions[np.argmin(losses)], strict=True):
            fold.parameters = parameters
        strength = _best_strength(losses)
    return problem.cost_of(strength)


def _best_strength(losses: list[float]) -> float:
    """The lowest point of a parabola, in log C, through the least loss and its two neighbours."""
    best = int(np.argmin(losses))
    if best in (0, len(losses) - 1):
        return STRENGTHS[best]
    before, lowest, after = losses[best - 1 : best + 2]
    return STRENGTHS[best] * 10 ** (0.5 * (before - after) / (before - 2 * lowest + after))
