"""One SVM per class against the rest, with the histogram-intersection kernel K. The score is Σⱼ βⱼK(x, xⱼ) + b.

Past GRAM_LIMIT images the kernel is replaced by Nyström's approximation (Williams and Seeger, 2001): with landmark
photos Z and K(Z, Z) = LLᵀ, a linear SVM is fitted to L⁻¹K(Z, x). The model keeps its form, with Z for the xⱼ.
"""

from dataclasses import dataclass

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Task, Training
from scenecli.classifiers.gram import GRAM_LIMIT, cholesky
from scenecli.classifiers.pairing import need_histograms, need_vectors
from scenecli.classifiers.svm import one_vs_rest
from scenecli.classifiers.svm.one_vs_rest import Points, Solution
from scenecli.classifiers.svm.regularisation import Regularisation, check_exclusive, lambda_setting
from scenecli.classifiers.tuning import ClassWeight, class_weight_setting, row_weights, stack_scores
from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.features.base import Arrays
from scenecli.parallel import blocks, interruptible, parallel_map
from scenecli.progress import Progress


@dataclass(frozen=True)
class SvmIntersectionSettings:
    C: float | None = setting(None, "The cost of a margin error; auto chooses on validation.", least=1e-6, most=1e9)
    lambda_: float | None = lambda_setting()
    class_weight: ClassWeight = class_weight_setting()  # noqa: RUF009
    exact_up_to: int = setting(GRAM_LIMIT, "With more photos than this, approximate the kernel.", least=1, most=20_000)
    landmarks: int = setting(2000, "Photos that the approximate kernel is built on.", least=1, most=10_000)

    def __post_init__(self) -> None:
        check_exclusive(self.C, self.lambda_)


class SvmIntersection(Classifier[SvmIntersectionSettings]):
    Settings = SvmIntersectionSettings

    def __init__(self, settings: SvmIntersectionSettings, task: Task, runtime: Runtime) -> None:
        super().__init__(settings, task, runtime)
        need_vectors("svm-intersection", task)
        need_histograms(task, "Use --classifier svm or logistic.")
        self._regularisation = Regularisation([settings.C] * len(task.classes), settings.lambda_, settings.class_weight)

    def fit(self, training: Training, progress: Progress) -> Fit:
        exact = len(training.vectors) <= self.settings.exact_up_to
        solution, rows, coefficients, bias = (self._exact if exact else self._nystrom)(training, progress)
        arrays = {
            "vectors": training.vectors[rows],
            "coefficients": np.ascontiguousarray(coefficients, np.float32),
            "bias": bias.astype(np.float32),
        }
        details = solution.details(self.task.classes)
        details["approximation"] = "none" if exact else f"Nyström, {len(rows)} landmarks"
        chosen = {"C": solution.costs[0]} if self._regularisation.is_tuned else {}
        warning = solution.warning(self.task.classes, self._regularisation)
        return Fit(arrays, solution.held_scores, chosen, details, warning)

    def scores(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        from scenecli.classifiers.intersection import intersection

        parts = [
            intersection(vectors[rows], arrays["vectors"]) @ arrays["coefficients"].T + arrays["bias"]
            for rows in _short_blocks(len(vectors), arrays["vectors"])
        ]
        return stack_scores(parts, len(self.task.classes))

    def _train(self, points: Points, training: Training, progress: Progress) -> Solution:
        return one_vs_rest.train(points, training, self._regularisation, progress, linear=False)

    def _exact(self, training: Training, progress: Progress) -> tuple[Solution, np.ndarray, np.ndarray, np.ndarray]:
        from scenecli.classifiers.intersection import intersection_gram

        progress.stage("Comparing photos")
        gram = intersection_gram(training.vectors)
        means = gram.mean(axis=1)
        gram -= means
        gram -= (means - means.mean())[:, None]
        solution = self._train(Points.of_gram(gram), training, progress)

        beta = solution.machines.beta
        support = np.flatnonzero(beta.any(axis=0))
        # Undoing the centring of the kernel is a change of bias once each class's β sums to exactly 0.
        beta = beta - np.abs(beta) * (beta.sum(axis=1) / np.maximum(np.abs(beta).sum(axis=1), 1e-30))[:, None]
        return solution, support, beta[:, support], solution.machines.bias - beta @ means

    def _nystrom(self, training: Training, progress: Progress) -> tuple[Solution, np.ndarray, np.ndarray, np.ndarray]:
        from scenecli.classifiers.intersection import intersection, intersection_gram

        vectors, train = training.vectors, training.train
        progress.stage("Comparing photos", len(vectors))
        shares = row_weights(training.labels[train], self.settings.class_weight)
        count = min(self.settings.landmarks, len(train))
        rows = np.random.default_rng(training.seed).choice(train, count, replace=False, p=shares / shares.sum())
        landmarks = vectors[rows]
        factor = cholesky(intersection_gram(landmarks))
        whitening = interruptible(lambda: np.linalg.inv(factor)).astype(np.float32)

        features = np.empty((len(vectors), count), np.float32)
        parts = _short_blocks(len(vectors), landmarks)
        mapped = parallel_map(lambda part: intersection(vectors[part], landmarks) @ whitening.T, parts)
        for part, block in zip(parts, mapped, strict=True):
            features[part] = block
            progress.advance(len(block))
        points = Points.of_vectors(features)
        solution = self._train(points, training, progress)
        weights = solution.machines.state
        return solution, rows, weights @ whitening, solution.machines.bias - weights @ points.centre


def _short_blocks(count: int, references: np.ndarray) -> list[slice]:
    return blocks(count, len(references), 500_000)
