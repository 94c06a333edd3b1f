"""How much an SVM's loss counts against ‖w‖²/2: as C times its sum, or as its mean over λ. So λ = 1/(C·n)."""

from dataclasses import dataclass

import numpy as np

from scenecli.classifiers.base import Training
from scenecli.classifiers.tuning import ClassWeight, fit_weights
from scenecli.config.settings import setting
from scenecli.errors import UsageError


def lambda_setting() -> float | None:
    return setting(None, "In place of C: 1/(C·n), for n training photos.", least=1e-12, most=1e6, neutral=True)


def check_exclusive(cost: object, lambda_: float | None) -> None:
    if cost is not None and lambda_ is not None:
        raise UsageError("C and lambda are two ways to say the same. Give one, and leave the other at auto.")


@dataclass(frozen=True)
class Regularisation:
    # By class. None is left to tuning, unless there is a λ.
    costs: list[float | None]
    lambda_: float | None
    class_weight: ClassWeight

    @property
    def is_tuned(self) -> bool:
        return self.lambda_ is None and not any(self.costs)

    def given_costs(self, training: Training) -> list[float | None]:
        """The C of each class in the final fit."""
        return [1 / (self.lambda_ * len(training.train)) if self.lambda_ else cost for cost in self.costs]

    def row_costs(self, training: Training, rows: np.ndarray) -> np.ndarray:
        """What each row costs for each unit of that C, in a fit to `rows`. A fold keeps λ, and so has a larger C."""
        weights = fit_weights(training, rows, self.class_weight)
        return weights * len(training.train) / len(rows) if self.lambda_ else weights
