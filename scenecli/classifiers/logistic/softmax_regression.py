"""Multinomial logistic regression at a given C, for rows with weights sᵢ:

    min  Σ sᵢ · −log softmax(W(xᵢ − mean) + b + α·ℓᵢ)[yᵢ]  +  (‖W‖² + κ·Σ sᵢ‖W(xᵢ − mᵢ)‖²)/2C

ℓᵢ is the row's likeness to each class's name, if there are names, and α is their weight, which is given.
mᵢ is the mean of the row's class, so κ, the compactness, steers W away from what varies within a class.
"""

from typing import NamedTuple

import numpy as np

from scenecli.classifiers.logistic.lbfgs import minimise
from scenecli.classifiers.logistic.regression import Balance, Regression


class _Scatter(NamedTuple):
    """κ/C, and the mean vector of each class among the rows of a fit."""

    factor: float
    means: np.ndarray


def cross_entropy(logits: np.ndarray, labels: np.ndarray, shares: np.ndarray) -> tuple[float, np.ndarray]:
    """The weighted loss, and its gradient in the logits, which have the shape (classes, rows) and are overwritten."""
    true = labels, np.arange(len(labels))
    logits -= logits.max(axis=0)
    # The floor keeps denormal numbers, which are slow, out of the gradient.
    residuals = np.exp(np.maximum(logits, -40))
    totals = residuals.sum(axis=0)
    loss = float(np.sum(shares * (np.log(totals) - logits[true]), dtype=np.float64))
    residuals *= shares / totals
    residuals[true] -= shares
    return loss, residuals


class SoftmaxRegression(Regression):
    """`labels` holds a class number for each row."""

    def solve(
        self, row_weights: np.ndarray, balance: Balance, start: np.ndarray, tolerance: float
    ) -> tuple[np.ndarray, bool]:
        shares, cost = row_weights.astype(np.float32), balance.cost
        spread = self._spread(shares.sum() / len(start), cost)
        curvature, scatter = spread * self.variances + 1 / cost, None
        if self.compactness:
            scatter = _Scatter(self._scatter_factor(float(shares.sum()), cost), self._means(shares))
            between = (
                np.bincount(self.labels, shares, len(start)) @ ((scatter.means - self.centre) @ self.directions) ** 2
            )
            curvature += scatter.factor * np.maximum(shares.sum() * self.variances - between, 0)
        precondition = self._preconditioner(curvature, spread)
        return minimise(lambda point: self._objective(point, shares, balance, scatter), start, precondition, tolerance)

    def _means(self, shares: np.ndarray) -> np.ndarray:
        """Of each class, over the rows that have a share."""
        classes = np.arange(len(self.zero))[:, None]
        sums = sum(((self.labels[rows] == classes) * shares[rows]) @ self.vectors[rows] for rows in self.blocks)
        return (sums / np.maximum(np.bincount(self.labels, shares, len(classes)), 1e-12)[:, None]).astype(np.float32)

    def _objective(
        self, parameters: np.ndarray, shares: np.ndarray, balance: Balance, scatter: _Scatter | None
    ) -> tuple[float, np.ndarray]:
        weights, bias = self.uncentred(parameters)
        class_logits = None if scatter is None else weights @ scatter.means.T + bias[:, None]

        def block(rows: slice) -> tuple[float, np.ndarray, np.ndarray]:
            # Classes run down the first axis, so that the sums over them are sums of long rows.
            logits = np.add((self.vectors[rows] @ weights.T).T, bias[:, None], order="C")
            offsets = None if class_logits is None else logits - class_logits[:, self.labels[rows]]
            if self.likeness is not None:
                logits += balance.name_weight * self.likeness[rows].T
            loss, residuals = cross_entropy(logits, self.labels[rows], shares[rows])
            if scatter is not None and offsets is not None:
                pull = offsets * (scatter.factor * shares[rows])
                loss += float(np.sum(pull * offsets, dtype=np.float64)) / 2
                residuals += pull
            return loss, residuals @ self.vectors[rows], residuals.sum(axis=1)

        return self._penalised(block, weights, balance.cost)
