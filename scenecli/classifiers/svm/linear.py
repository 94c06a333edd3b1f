"""One linear SVM per class against the rest. The score is the signed distance (w·x + b)/‖w‖.

With a very small C, ‖w‖ is tiny and differs between classes, so the distances compare badly and accuracy collapses.
Histograms are square-rooted first, which gives them unit length and keeps a few large bins from deciding everything.
"""

from dataclasses import dataclass

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Task, Training
from scenecli.classifiers.gram import GRAM_LIMIT, centred_gram, combine_rows, mean_vector
from scenecli.classifiers.pairing import need_vectors
from scenecli.classifiers.svm import newton, one_vs_rest
from scenecli.classifiers.svm.one_vs_rest import Points, lengths
from scenecli.classifiers.svm.regularisation import Regularisation, check_exclusive, lambda_setting
from scenecli.classifiers.tuning import ClassWeight, class_weight_setting
from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.errors import unknown
from scenecli.features.base import Arrays
from scenecli.progress import Progress


@dataclass(frozen=True)
class SvmSettings:
    C: float | dict[str, float] | None = setting(
        None,
        "The cost of a margin error, for all classes or by class; auto chooses on validation.",
        least=1e-6,
        most=1e9,
    )
    lambda_: float | None = lambda_setting()
    root: bool = setting(True, "Square-root and L2-normalise histograms first.")
    class_weight: ClassWeight = class_weight_setting()  # noqa: RUF009

    def __post_init__(self) -> None:
        check_exclusive(self.C, self.lambda_)


class Svm(Classifier[SvmSettings]):
    Settings = SvmSettings

    def __init__(self, settings: SvmSettings, task: Task, runtime: Runtime) -> None:
        super().__init__(settings, task, runtime)
        need_vectors("svm", task)
        for name in settings.C if isinstance(settings.C, dict) else ():
            if name not in task.classes:
                raise unknown("class in C", name, task.classes)

    @property
    def root(self) -> bool:
        return self.settings.root

    def fit(self, training: Training, progress: Progress) -> Fit:
        vectors, classes, cost = training.vectors, self.task.classes, self.settings.C
        given = [cost.get(name) if isinstance(cost, dict) else cost for name in classes]
        regularisation = Regularisation(given, self.settings.lambda_, self.settings.class_weight)
        by_newton = self.task.kind == "counts" and vectors.size <= newton.MOST_VALUES
        # A step costs one row of whichever matrix is used, and with the Gram matrix a mere check costs nothing.
        if not by_newton and len(vectors) <= min(GRAM_LIMIT, 4 * vectors.shape[1]):
            progress.stage("Comparing photos")
            centre = mean_vector(vectors)
            points = Points.of_gram(centred_gram(vectors, centre))
        else:
            points = Points.of_vectors(vectors, by_newton)
            centre = points.centre
        solution = one_vs_rest.train(points, training, regularisation, progress, linear=True)

        machines, costs = solution.machines, solution.costs
        weights = combine_rows(machines.beta, vectors, centre) if points.is_gram else machines.state
        arrays = {"weights": weights, "bias": (machines.bias - weights @ centre).astype(np.float32)}
        chosen = costs[0] if len(set(costs)) == 1 else dict(zip(classes, costs, strict=True))
        return Fit(
            arrays=arrays,
            held_scores=solution.held_scores,
            chosen={"C": chosen} if None in regularisation.given_costs(training) else {},
            details=solution.details(classes),
            warning=solution.warning(classes, regularisation),
        )

    def scores(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        weights = arrays["weights"]
        return (vectors @ weights.T + arrays["bias"]) / lengths(np.einsum("ij,ij->i", weights, weights))
