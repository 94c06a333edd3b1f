"""Multinomial logistic regression, tuned by the log loss of the held-out rows. The scores are the logits.

With a text tower, the weights start from `name_weight` times the vectors of the class names, in place of zero, and the
penalty is on how far they move. The names end up inside the weights, so the model is a matrix and a bias either way.
With names, the logits are also levelled, if the held-out rows call for it.
"""

from dataclasses import dataclass, replace

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Holdout, Task, Training
from scenecli.classifiers.gram import GRAM_LIMIT, centred_gram, cholesky, combine_rows, mean_vector
from scenecli.classifiers.logistic.contradiction import claimants, put_right
from scenecli.classifiers.logistic.folds import FINE, ROUGH, Fold, choose_cost
from scenecli.classifiers.logistic.levelling import POWER, divisors, levelling_helps
from scenecli.classifiers.logistic.name_weight import choose_balance, known_temperature, names_fit
from scenecli.classifiers.logistic.regression import Balance
from scenecli.classifiers.logistic.softmax_regression import SoftmaxRegression
from scenecli.classifiers.names import Wording, names_flag, names_setting
from scenecli.classifiers.pairing import need_vectors
from scenecli.classifiers.tuning import ClassWeight, class_weight_setting, stack_scores, tuning_holdouts
from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.features.base import Arrays
from scenecli.parallel import interruptible
from scenecli.progress import Progress
from scenecli.wording import some

STOPPED_SHORT = "The regression stopped short of its optimum. The model works; a smaller C converges sooner."


@dataclass(frozen=True)
class LogisticSettings:
    C: float | None = setting(
        None, "Larger fits the training photos more closely; auto chooses on validation.", least=1e-12, most=1e12
    )
    root: bool = setting(True, "Square-root and L2-normalise histograms first.")
    class_weight: ClassWeight = class_weight_setting()  # noqa: RUF009
    compactness: float = setting(
        0.0, "How much to distrust what varies within a class.", least=0, most=100, neutral=True
    )
    name_weight: float | None = setting(
        None,
        "How much class names count, with clip or siglip; auto chooses on validation.",
        least=0,
        most=1000,
        neutral=True,
    )
    names: dict[str, str] | None = names_setting(neutral=True)  # noqa: RUF009


class Logistic(Classifier[LogisticSettings]):
    Settings = LogisticSettings

    def __init__(self, settings: LogisticSettings, task: Task, runtime: Runtime) -> None:
        super().__init__(settings, task, runtime)
        need_vectors("logistic", task)
        wording = Wording.of(task.classes, settings.names)
        if settings.name_weight or (settings.name_weight is None and (settings.names or wording.says_something)):
            self.wording = wording

    @property
    def root(self) -> bool:
        return self.settings.root

    def fit(self, training: Training, progress: Progress) -> Fit:
        names = self._names(training, progress)
        if names is None:
            return self._learn(training, None, progress)
        fit = self._learn(training, training.vectors @ names.T, progress)
        name_weight = fit.chosen.get("name_weight", self.settings.name_weight)
        fit.arrays.update(weights=fit.arrays["weights"] + name_weight * names, names=names)
        if not levelling_helps(fit.held_scores, training.labels[training.held]):
            return fit
        fit.arrays["levelling"] = np.array([POWER], np.float32)
        return replace(fit, held_scores=fit.held_scores / divisors(fit.held_scores, POWER))

    def scores(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        logits = _logits(arrays, vectors)
        return logits / _levelling(arrays, logits)

    def scores_from_names(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray | None:
        if "names" not in arrays or not self.settings.name_weight:
            return None
        return self.settings.name_weight * vectors @ arrays["names"].T / _levelling(arrays, _logits(arrays, vectors))

    def _names(self, training: Training, progress: Progress) -> np.ndarray | None:
        if training.names is not None:
            return self._useful_names(training.names, training, progress)
        if self.settings.name_weight or (self.wording and self.settings.names):
            progress.note("Class names are not used: only methods with clip or siglip can read them.")
        return None

    def _useful_names(self, names: np.ndarray, training: Training, progress: Progress) -> np.ndarray | None:
        # What all the names share favours no class.
        names = names - names.mean(axis=0)
        if self.settings.name_weight:
            return names
        in_words = self._classes_in_words()
        names *= in_words[:, None]
        claimed_by = claimants((training.vectors @ names.T)[training.train], training.labels[training.train])
        unfit = [name for own, name in enumerate(self.task.classes) if claimed_by[own] != own]
        wrong, advice = some(unfit, 10), f"{names_flag((unfit or self.task.classes)[0])} gives other words."
        mended = put_right(names, claimed_by)
        # Words for only a few classes cannot be judged as a whole.
        if not mended.any() or (in_words.all() and not names_fit(names, training)):
            worst = f" Those that fit least: {wrong}." if wrong else ""
            progress.note(f"The class names do not fit the photos, so they are not used.{worst} {advice}")
            return None
        if wrong:
            progress.note(f"These names fit another class's photos better, so the photos decide: {wrong}. {advice}")
        return mended

    def _classes_in_words(self) -> np.ndarray:
        """A flag for each class. Among numbers and codes, only those that were given words have any."""
        everyone = self.wording is None or self.wording.says_something
        return np.array([everyone or name in (self.settings.names or ()) for name in self.task.classes])

    def _learn(self, training: Training, likeness: np.ndarray | None, progress: Progress) -> Fit:
        """The weights that come back leave out the names."""
        vectors = training.vectors
        if len(vectors) > min(GRAM_LIMIT, vectors.shape[1] / 2):
            return self._fit(vectors, likeness, training, progress)

        # The rows of the Gram matrix's Cholesky factor are the same points in fewer coordinates.
        progress.stage("Comparing photos")
        centre = mean_vector(vectors)
        factor = cholesky(centred_gram(vectors, centre))
        fit = self._fit(factor.astype(np.float32), likeness, training, progress)
        on_rows = interruptible(lambda: np.linalg.solve(factor.T, fit.arrays["weights"].T))
        weights = combine_rows(on_rows.T, vectors, centre)
        fit.arrays.update(weights=weights, bias=fit.arrays["bias"] - weights @ centre)
        return fit

    def _fit(self, vectors: np.ndarray, likeness: np.ndarray | None, training: Training, progress: Progress) -> Fit:
        settings, classes = self.settings, len(self.task.classes)
        problem = SoftmaxRegression(vectors, training.labels, classes, likeness, settings.compactness)
        folds = [Fold(problem, training, holdout, settings.class_weight, ROUGH) for holdout in training.holdouts]
        tuning = folds[: tuning_holdouts(training)]
        if likeness is None:
            balance = Balance(settings.C or choose_cost(problem, tuning, settings.class_weight, progress))
        else:
            balance = choose_balance(problem, tuning, settings.class_weight, settings.C, settings.name_weight, progress)

        progress.stage("Fitting", len(folds) + 1)
        everything = Holdout(fit=training.train, held=np.empty(0, int))
        final = Fold(problem, training, everything, settings.class_weight, FINE)
        if folds:
            final.parameters = folds[0].parameters
        held_logits = []
        for logits in problem.over_folds(lambda fold: fold.solve(balance), [final, *folds]):
            held_logits.append(logits)
            progress.advance()
        if not final.converged:
            progress.note(STOPPED_SHORT)

        weights, bias = problem.uncentred(final.parameters)
        return Fit(
            arrays={"weights": weights, "bias": bias},
            held_scores=stack_scores(held_logits, classes),
            chosen=self._chosen(balance, training),
            details={"converged": final.converged},
            temperature=known_temperature(problem, tuning, balance),
        )

    def _chosen(self, balance: Balance, training: Training) -> dict[str, float]:
        chosen = {} if self.settings.C else {"C": balance.cost}
        # For a method with no text tower there was nothing to choose.
        if self.settings.name_weight is None and (training.names is not None or self.wording is None):
            chosen["name_weight"] = balance.name_weight
        return chosen


def _logits(arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
    return vectors @ arrays["weights"].T + arrays["bias"]


def _levelling(arrays: Arrays, logits: np.ndarray) -> np.ndarray | float:
    return divisors(logits, float(arrays["levelling"][0])) if "levelling" in arrays else 1.0
