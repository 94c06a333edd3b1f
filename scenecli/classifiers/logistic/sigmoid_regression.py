"""One binary logistic regression for each label k, all solved together at a given C:

    min  Σₖ Σᵢ sᵢₖ · logloss(wₖ(xᵢ − mean) + bₖ + α·ℓᵢₖ, yᵢₖ)  +  (‖wₖ‖² + κ·Σᵢ sᵢₖ(wₖ(xᵢ − mᵢₖ))²)/2C  +  bₖ²/2σ²

ℓ, α and κ are as in the softmax regression. mᵢₖ is the mean of the rows that have label k, or of those that lack it,
whichever row i is among. The penalty on b keeps it finite for a label that is on all the rows of a fit, or on none.
"""

from typing import NamedTuple

import numpy as np

from scenecli.classifiers.logistic.lbfgs import minimise
from scenecli.classifiers.logistic.regression import Balance, Regression
from scenecli.classifiers.softmax import sigmoid
from scenecli.classifiers.tuning import ClassWeight

BIAS_VARIANCE = 25.0


class Shares(NamedTuple):
    """s: each row's weight, times that of a row with the label or of one without it."""

    rows: np.ndarray
    having: np.ndarray
    lacking: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, fitted: np.ndarray, total: float, class_weight: ClassWeight) -> "Shares":
        """Each label's weights over the `fitted` rows add up to `total`: when balanced, half of it on either side."""
        rows = np.zeros(len(labels), np.float32)
        rows[fitted] = total / len(fitted)
        share = labels[fitted].mean(axis=0)
        balanced = (share > 0) & (share < 1) & (class_weight == "balanced")
        share = np.where(balanced, share, 0.5).astype(np.float32)
        return cls(rows, 0.5 / share, 0.5 / (1 - share))


class _Scatter(NamedTuple):
    """κ/C, and for each label the mean vector of the rows that have it, and of those that lack it."""

    factor: float
    having: np.ndarray
    lacking: np.ndarray


class SigmoidRegression(Regression):
    """`labels` holds a flag for each row and label."""

    def solve(self, shares: Shares, balance: Balance, start: np.ndarray, tolerance: float) -> tuple[np.ndarray, bool]:
        total, cost = float(shares.rows.sum()), balance.cost
        spread, factor = self._spread(total / 4, cost), self._scatter_factor(total, cost)
        scatter = None
        if factor:
            scatter = _Scatter(factor, self._means(self.labels, shares.rows), self._means(~self.labels, shares.rows))
        precondition = self._preconditioner((spread + factor * total) * self.variances + 1 / cost, spread)
        return minimise(lambda point: self._objective(point, shares, balance, scatter), start, precondition, tolerance)

    def _means(self, members: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
        sums = sum((members[rows].T * row_weights[rows]) @ self.vectors[rows] for rows in self.blocks)
        return sums / np.maximum(row_weights @ members, 1e-12)[:, None]

    def _objective(
        self, parameters: np.ndarray, shares: Shares, balance: Balance, scatter: _Scatter | None
    ) -> tuple[float, np.ndarray]:
        weights, bias = self.uncentred(parameters)
        if scatter is not None:
            of_having, of_lacking = ((weights * means).sum(axis=1) + bias for means in scatter[1:])

        def block(rows: slice) -> tuple[float, np.ndarray, np.ndarray]:
            has = self.labels[rows]
            own = shares.rows[rows, None] * np.where(has, shares.having, shares.lacking)
            learned = self.vectors[rows] @ weights.T + bias
            logits = learned if self.likeness is None else learned + balance.name_weight * self.likeness[rows]
            losses, residuals = np.logaddexp(0, np.where(has, -logits, logits)), sigmoid(logits) - has
            if scatter is not None:
                offsets = learned - np.where(has, of_having, of_lacking)
                losses += scatter.factor * offsets**2 / 2
                residuals += scatter.factor * offsets
            residuals *= own
            return float(np.sum(own * losses, dtype=np.float64)), residuals.T @ self.vectors[rows], residuals.sum(0)

        value, gradient = self._penalised(block, weights, balance.cost)
        gradient[:, -1] += parameters[:, -1] / BIAS_VARIANCE
        return value + float(np.sum(parameters[:, -1] ** 2)) / (2 * BIAS_VARIANCE), gradient
