"""One binary SVM by the finite Newton method (Keerthi and DeCoste, 2005), in float64.

It minimises the primal of `solver`. While the same rows stay inside the margin, that is a ridge regression of their
signs. So each step solves the regression and moves as far towards its solution as helps, and the optimum is reached
when that solution has the very same rows inside. Coordinate descent needs more passes as C·‖x‖² grows, and never
arrives on raw counts, where that is in the millions.
"""

from dataclasses import dataclass

import numpy as np

MOST_STEPS = 500
# Each thread holds up to two float64 copies of the vectors.
MOST_VALUES = 30_000_000
# A cold start at a large C takes far more steps than one that raises C by this factor at a time.
_RISE = 30
# Past this Σ 2Cᵢ‖xᵢ‖², float64 loses the penalty on w beside the loss.
_STIFFEST = 1e16
_ON_THE_MARGIN = 1e-13


@dataclass(frozen=True)
class Problem:
    # Float64, centred.
    rows: np.ndarray
    signs: np.ndarray
    # Each row's cost at C = 1.
    shares: np.ndarray

    def solve(self, cost: float, weights: np.ndarray, bias: float, solved_at: float) -> tuple[np.ndarray, float, bool]:
        """From the solution at the C `solved_at`, which is 0 for none. Returns w, b and whether they are optimal."""
        stiffness = max(2 * float(self.shares @ np.einsum("ij,ij->i", self.rows, self.rows)), 1e-30)
        goal, reached = min(cost, _STIFFEST / stiffness), max(solved_at, len(self.rows) / stiffness)
        while True:
            reached = min(goal, _RISE * reached)
            weights, bias, converged = self._minimise(reached * self.shares, weights, bias)
            if reached == goal:
                return weights, bias, converged and goal == cost

    def _minimise(self, costs: np.ndarray, weights: np.ndarray, bias: float) -> tuple[np.ndarray, float, bool]:
        for _ in range(MOST_STEPS):
            slack = self._slack(weights, bias)
            inside = slack > 0
            new_weights, new_bias = self._regression(inside, costs[inside]) if inside.any() else (0 * weights, bias)
            new_slack = self._slack(new_weights, new_bias)
            if np.all(np.abs(new_slack[inside != (new_slack > 0)]) < _ON_THE_MARGIN):
                return new_weights, new_bias, True
            if not (step := _best_step(weights, new_weights - weights, slack, new_slack - slack, costs)):
                return weights, bias, True
            weights, bias = weights + step * (new_weights - weights), bias + step * (new_bias - bias)
        return weights, bias, False

    def _slack(self, weights: np.ndarray, bias: float) -> np.ndarray:
        return 1 - self.signs * (self.rows @ weights + bias)

    def _regression(self, inside: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
        """min ½‖w‖² + Σ Cᵢ(yᵢ − w·xᵢ − b)², by whichever of the two normal systems is smaller."""
        rows, signs, scale = self.rows[inside], self.signs[inside], np.sqrt(2 * costs)
        mean_row, mean_sign = costs @ rows / costs.sum(), float(costs @ signs / costs.sum())
        rows -= mean_row
        rows *= scale[:, None]
        targets, wide = scale * (signs - mean_sign), len(rows) < rows.shape[1]
        system = rows @ rows.T if wide else rows.T @ rows
        system[np.diag_indices_from(system)] += 1
        weights = np.linalg.solve(system, targets) @ rows if wide else np.linalg.solve(system, targets @ rows)
        return weights, mean_sign - float(mean_row @ weights)


def _best_step(
    weights: np.ndarray, direction: np.ndarray, slack: np.ndarray, slack_change: np.ndarray, costs: np.ndarray
) -> float:
    """From 0 to 1: where the objective is lowest along the direction."""
    from scipy.optimize import brentq

    def slope(step: float) -> float:
        loss = 2 * (costs * np.maximum(0, slack + step * slack_change)) @ slack_change
        return float((weights + step * direction) @ direction + loss)

    if slope(0) >= 0:
        return 0.0
    return 1.0 if slope(1) <= 0 else float(brentq(slope, 0, 1, xtol=1e-15, disp=False))
