"""Multinomial logistic regression, with C tuned by the log loss of the held-out rows. The scores are the logits."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Holdout, Task, Training
from scenecli.classifiers.gram import GRAM_LIMIT, centred_gram, cholesky, combine_rows, mean_vector
from scenecli.classifiers.logistic.softmax_regression import Mapper, SoftmaxRegression
from scenecli.classifiers.pairing import need_vectors
from scenecli.classifiers.softmax import softmax
from scenecli.classifiers.tuning import (
    ClassWeight,
    class_weight_setting,
    demote_absent,
    fit_weights,
    row_weights,
    stack_scores,
    tuning_holdouts,
)
from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.features.base import Arrays
from scenecli.parallel import interruptible, parallel_map
from scenecli.progress import Progress

# Values of C times the total variance of the vectors, so that the search suits features of any scale.
STRENGTHS = (0.1, 1.0, 10.0, 100.0, 1000.0, 10_000.0)
USUAL_STRENGTH = 100.0
_ROUGH, _FINE = 3e-4, 1e-6
# Values in the vectors past which the cores share the rows of one fit; below it, each core takes a fit of its own.
_LARGE = 10_000_000


@dataclass(frozen=True)
class LogisticSettings:
    C: float | None = setting(
        None, "Larger fits the training photos more closely; auto chooses on validation.", least=1e-12, most=1e12
    )
    root: bool = setting(True, "Square-root and L2-normalise histograms first.")
    class_weight: ClassWeight = class_weight_setting()  # noqa: RUF009


class _Fold:
    """A fit to one holdout's rows. Each solve starts from the last solution."""

    def __init__(self, problem: SoftmaxRegression, training: Training, rows: Holdout, weighing: ClassWeight) -> None:
        self.problem, self.rows = problem, rows
        self.weights = fit_weights(training, rows.fit, weighing)
        self.parameters, self.converged = problem.zero, False

    def solve(self, cost: float, tolerance: float) -> np.ndarray:
        """The scores of the held rows."""
        self.parameters, self.converged = self.problem.solve(self.weights, cost, self.parameters, tolerance)
        logits = self.problem.logits(self.parameters, self.rows.held)
        return demote_absent(logits, self.problem.labels[self.rows.fit])


class Logistic(Classifier[LogisticSettings]):
    Settings = LogisticSettings

    def __init__(self, settings: LogisticSettings, task: Task, runtime: Runtime) -> None:
        super().__init__(settings, task, runtime)
        need_vectors("logistic", task)

    @property
    def root(self) -> bool:
        return self.settings.root

    def fit(self, training: Training, progress: Progress) -> Fit:
        vectors = training.vectors
        if len(vectors) > min(GRAM_LIMIT, vectors.shape[1] / 2):
            return self._fit(vectors, training, progress)

        # The rows of the Gram matrix's Cholesky factor are the same points in fewer coordinates.
        progress.stage("Comparing photos")
        centre = mean_vector(vectors)
        factor = cholesky(centred_gram(vectors, centre))
        fit = self._fit(factor.astype(np.float32), training, progress)
        on_rows = interruptible(lambda: np.linalg.solve(factor.T, fit.arrays["weights"].T))
        weights = combine_rows(on_rows.T, vectors, centre)
        fit.arrays.update(weights=weights, bias=fit.arrays["bias"] - weights @ centre)
        return fit

    def scores(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        return vectors @ arrays["weights"].T + arrays["bias"]

    def _fit(self, vectors: np.ndarray, training: Training, progress: Progress) -> Fit:
        classes, weighing = len(self.task.classes), self.settings.class_weight
        over_blocks: Mapper = parallel_map if vectors.size > _LARGE else map
        over_folds: Mapper = map if vectors.size > _LARGE else parallel_map
        problem = SoftmaxRegression(vectors, training.labels, classes, over_blocks)
        folds = [_Fold(problem, training, holdout, weighing) for holdout in training.holdouts]
        cost = self.settings.C or self._tune(problem, folds[: tuning_holdouts(training)], over_folds, progress)

        progress.stage("Fitting", len(folds) + 1)
        final = _Fold(problem, training, Holdout(training.train, np.empty(0, int)), weighing)
        if folds:
            final.parameters = folds[0].parameters
        parts = []
        for scores in over_folds(lambda fold: fold.solve(cost, _FINE if fold is final else _ROUGH), [final, *folds]):
            parts.append(scores)
            progress.advance()
        if not final.converged:
            progress.note("The regression stopped short of its optimum. The model works; a smaller C converges sooner.")
        weights, bias = problem.uncentred(final.parameters)
        chosen = {} if self.settings.C else {"C": cost}
        return Fit(
            {"weights": weights, "bias": bias}, stack_scores(parts, classes), chosen, {"converged": final.converged}
        )

    def _tune(self, problem: SoftmaxRegression, folds: list[_Fold], over_folds: Mapper, progress: Progress) -> float:
        """Raise C tenfold until the loss rises, and take the lowest point of a parabola through the last three."""
        variance = problem.variance if problem.variance > 1e-8 else 1.0
        if not folds:
            return _rounded(USUAL_STRENGTH / variance)
        labels = problem.labels[np.concatenate([fold.rows.held for fold in folds])]
        # No C helps a photo whose class its fit never saw.
        seen = np.concatenate([np.isin(problem.labels[f.rows.held], problem.labels[f.rows.fit]) for f in folds])
        weights = row_weights(labels, self.settings.class_weight) * seen

        progress.stage("Tuning C")
        losses: list[float] = []
        solutions = []
        for strength in STRENGTHS:
            solve = partial(_Fold.solve, cost=strength / variance, tolerance=_ROUGH)
            logits = np.concatenate(list(over_folds(solve, folds)))
            right = softmax(logits)[np.arange(len(labels)), labels]
            losses.append(float(weights @ -np.log(np.maximum(right, 1e-300))))
            solutions.append([fold.parameters for fold in folds])
            progress.advance()
            if len(losses) >= 3 and losses[-1] > losses[-2]:
                break
        best = int(np.argmin(losses))
        for fold, parameters in zip(folds, solutions[best], strict=True):
            fold.parameters = parameters
        strength = STRENGTHS[best]
        if 0 < best < len(losses) - 1:
            before, lowest, after = losses[best - 1 : best + 2]
            strength *= 10 ** (0.5 * (before - after) / (before - 2 * lowest + after))
        return _rounded(strength / variance)


def _rounded(cost: float) -> float:
    return float(f"{cost:.2g}")
