"""What the softmax and the sigmoid regression share: the logits W(x − mean) + b + α·ℓ, and the penalty ‖W‖²/2C.

Along a principal direction of the vectors, with variance λ, the curvature is about hλ + 1/C, where h is the mean over
classes of Σ sᵢp(1 − p). Dividing by it along the strongest directions saves most of the iterations of L-BFGS.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from scenecli.classifiers.gram import mean_vector, squared_distances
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


class Regression:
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

    def _spread(self, weight: float, cost: float) -> float:
        """h is unknown before the fit. It starts near `weight`, and falls as C^-½ or so."""
        return weight / (1 + np.sqrt(cost * self.variance))

    def _scatter_factor(self, weight: float, cost: float) -> float:
        """κ/C, for rows of this total weight."""
        return self.compactness * min(1, _MOST_COMPACTED / weight) / cost

    def _preconditioner(self, curvature: np.ndarray, spread: float) -> Callable[[np.ndarray], np.ndarray]:
        inverse = (1 / curvature).astype(np.float32)

        def precondition(gradient: np.ndarray) -> np.ndarray:
            scaled = gradient * inverse[-1]
            scaled[:, :-1] += (gradient[:, :-1] @ self.directions * (inverse - inverse[-1])) @ self.directions.T
            scaled[:, -1] = gradient[:, -1] / spread
            return scaled

        return precondition

    def _penalised(
        self, block: Callable[[slice], tuple[float, np.ndarray, np.ndarray]], weights: np.ndarray, cost: float
    ) -> tuple[float, np.ndarray]:
        """The objective and its gradient. `block` gives the loss of some rows, and its gradients in W and in b."""
        value = float(np.sum(weights**2, dtype=np.float64)) / (2 * cost)
        gradient = np.zeros_like(self.zero)
        for loss, on_weights, on_bias in self.over_blocks(block, self.blocks):
            value += loss
            gradient[:, :-1] += on_weights
            gradient[:, -1] += on_bias
        gradient[:, :-1] += weights / cost - gradient[:, -1:] * self.centre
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
