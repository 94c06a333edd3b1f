"""Multinomial logistic regression, with C tuned by the log loss of the held-out rows. The scores are the logits."""

from dataclasses import dataclass

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Holdout, Task, Training
from scenecli.classifiers.gram import GRAM_LIMIT, centred_gram, cholesky, combine_rows, mean_vector
from scenecli.classifiers.logistic.folds import FINE, ROUGH, Fold, choose_cost
from scenecli.classifiers.logistic.softmax_regression import SoftmaxRegression
from scenecli.classifiers.pairing import need_vectors
from scenecli.classifiers.tuning import ClassWeight, class_weight_setting, stack_scores, tuning_holdouts
from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.features.base import Arrays
from scenecli.parallel import interruptible
from scenecli.progress import Progress


@dataclass(frozen=True)
class LogisticSettings:
    C: float | None = setting(
        None, "Larger fits the training photos more closely; auto chooses on validation.", least=1e-12, most=1e12
    )
    root: bool = setting(True, "Square-root and L2-normalise histograms first.")
    class_weight: ClassWeight = class_weight_setting()  # noqa: RUF009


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
        classes, class_weight = len(self.task.classes), self.settings.class_weight
        problem = SoftmaxRegression(vectors, training.labels, classes)
        folds = [Fold(problem, training, holdout, class_weight, ROUGH) for holdout in training.holdouts]
        cost = self.settings.C or choose_cost(problem, folds[: tuning_holdouts(training)], class_weight, progress)

        progress.stage("Fitting", len(folds) + 1)
        final = Fold(problem, training, Holdout(fit=training.train, held=np.empty(0, int)), class_weight, FINE)
        if folds:
            final.parameters = folds[0].parameters
        held_logits = []
        for logits in problem.over_folds(lambda fold: fold.solve(cost), [final, *folds]):
            held_logits.append(logits)
            progress.advance()
        if not final.converged:
            progress.note("The regression stopped short of its optimum. The model works; a smaller C converges sooner.")
        weights, bias = problem.uncentred(final.parameters)
        return Fit(
            arrays={"weights": weights, "bias": bias},
            held_scores=stack_scores(held_logits, classes),
            chosen={} if self.settings.C else {"C": cost},
            details={"converged": final.converged},
        )
