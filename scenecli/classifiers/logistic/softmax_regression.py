"""Multinomial logistic regression at a given C, for rows with weights sᵢ:

    min  Σ sᵢ · −log softmax(W(xᵢ − mean) + b + α·ℓᵢ)[yᵢ]  +  (‖W‖² + κ·Σ sᵢ‖W(xᵢ − mᵢ)‖²)/2C

ℓᵢ is the row's likeness to each class's name, if there are names, and α is their weight, which is given.
mᵢ is the mean of the row's class, so κ, the compactness, steers W away from what varies within a class.

Along a principal direction of the vectors, with variance λ, the curvature is about hλ + 1/C, where h is the mean over
classes of Σ sᵢp(1 − p). Dividing by it along the strongest directions saves most of the iterations of L-BFGS.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from scenecli.classifiers.gram import mean_vector, squared_distances
from scenecli.classifiers.logistic.lbfgs import minimise
from scenecli.parallel import blocks, interruptible, parallel_map

_DIRECTIONS = 96
_SAMPLE_VALUES = 8_000_000
_BLOCK_VALUES = 3_000_000
# Values in the vectors past which the cores share the rows of one fit; below it, each core takes a fit of its own.
_LARGE = 10_000_000
# Past this many rows, κ falls in proportion. Else its sum would come to drown ‖W‖².
_MOST_COMPACTED = 1500

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class Balance(NamedTuple):
    """How much the photos count, and how much the names: C and α."""

    cost: float
    name_weight: float = 0.0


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


class SoftmaxRegression:
    """Parameters are one array of shape (classes, length + 1), with b as the last column."""

    def __init__(
        self, vectors: np.ndarray, labels: np.ndarray, classes: int, likeness: np.ndarray | None, compactness: float
    ) -> None:
        self.compactness = compactness
        self.vectors, self.labels, self.likeness = vectors, labels, likeness
        self.over_blocks: Mapper = parallel_map if vectors.size > _LARGE else map
        self.over_folds: Mapper = map if vectors.size > _LARGE else parallel_map
        self.blocks = blocks(len(vectors), max(vectors.shape[1], 4 * classes), _BLOCK_VALUES)
        self.centre = mean_vector(vectors)
        self.variance = float(squared_distances(vectors, self.centre).mean())
        self.directions, self.variances = interruptible(self._principal_directions)
        self.zero = np.zeros((classes, vectors.shape[1] + 1), np.float32)

    def cost_of(self, strength: float) -> float:
        """The C, to two digits, that is `strength` over the total variance, and so suits features of any scale."""
        return float(f"{strength / (self.variance if self.variance > 1e-8 else 1.0):.2g}")

    def uncentred(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """W and b for the vectors as they are."""
        weights = np.ascontiguousarray(parameters[:, :-1])
        return weights, parameters[:, -1] - weights @ self.centre

    def logits(self, parameters: np.ndarray, name_weight: float, rows: np.ndarray) -> np.ndarray:
        weights, bias = self.uncentred(parameters)
        logits = np.concatenate([self.vectors[block] @ weights.T for block in self.blocks])[rows] + bias
        return logits if self.likeness is None else logits + name_weight * self.likeness[rows]

    def solve(
        self, row_weights: np.ndarray, balance: Balance, start: np.ndarray, tolerance: float
    ) -> tuple[np.ndarray, bool]:
        shares, cost = row_weights.astype(np.float32), balance.cost
        # h is unknown before the fit. The loss over the number of classes tracks it, and falls as C^-½ or so.
        spread = shares.sum() / len(start) / (1 + np.sqrt(cost * self.variance))
        curvature, scatter = spread * self.variances + 1 / cost, None
        if self.compactness:
            scatter = _Scatter(
                self.compactness * min(1, _MOST_COMPACTED / float(shares.sum())) / cost, self._means(shares)
            )
            between = (
                np.bincount(self.labels, shares, len(start)) @ ((scatter.means - self.centre) @ self.directions) ** 2
            )
            curvature += scatter.factor * np.maximum(shares.sum() * self.variances - between, 0)
        inverse = (1 / curvature).astype(np.float32)

        def precondition(gradient: np.ndarray) -> np.ndarray:
            scaled = gradient * inverse[-1]
            scaled[:, :-1] += (gradient[:, :-1] @ self.directions * (inverse - inverse[-1])) @ self.directions.T
            scaled[:, -1] = gradient[:, -1] / spread
            return scaled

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

        value = float(np.sum(weights**2, dtype=np.float64)) / (2 * balance.cost)
        gradient = np.zeros_like(parameters)
        for loss, on_weights, on_bias in self.over_blocks(block, self.blocks):
            value += loss
            gradient[:, :-1] += on_weights
            gradient[:, -1] += on_bias
        gradient[:, :-1] += weights / balance.cost - gradient[:, -1:] * self.centre
        return value, gradient

    def _principal_directions(self) -> tuple[np.ndarray, np.ndarray]:
        """Roughly, by subspace iteration on a sample (Halko, Martinsson and Tropp, 2011). Strongest first."""
        rng = np.random.default_rng(0)
        count, length = self.vectors.shape
        rows = rng.permutation(count)[: max(4 * _DIRECTIONS, _SAMPLE_VALUES // length)]
        sample = self.vectors[rows] - self.centre
        basis = sample[:_DIRECTIONS].T
        for _ in range(2):
            basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
        projected = sample @ basis
        variances, rotation = np.linalg.eigh(projected.T @ projected / len(sample))
        return basis @ rotation[:, ::-1].copy(), np.maximum(variances[::-1], 0)
