"""One binary SVM by coordinate descent on the dual (Hsieh et al., 2008), with an unpenalised bias.

    primal    min ½‖w‖² + Σ Cᵢ max(0, 1 − yᵢ(w·xᵢ + b))²
    dual      min ½‖w‖² + Σ βᵢ²/4Cᵢ − Σ yᵢβᵢ    with w = Σ βᵢxᵢ,  yᵢβᵢ ≥ 0,  Σ βᵢ = 0

b is the multiplier of the last constraint, which an augmented Lagrangian term ½ρ(Σβ)² enforces. That constraint
makes the solution independent of the origin, so the vectors are centred, which speeds the descent several times.
"""

import numba
import numpy as np

from scenecli.features.compiled import kernel


@numba.njit(fastmath=True)
def _centred_dot(weights: np.ndarray, row: np.ndarray, centre: np.ndarray) -> np.float32:
    total = np.float32(0)
    for k in range(len(weights)):
        total += weights[k] * (row[k] - centre[k])
    return total


@kernel
def descend(
    rows: np.ndarray,
    is_gram: bool,
    centre: np.ndarray,
    squared_norms: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    beta: np.ndarray,
    state: np.ndarray,
    bias: float,
    tolerance: float,
    steps: int,
) -> tuple[float, bool]:
    """Improve `beta` and `state` in place, for about `steps` at most. Returns the bias, and whether it converged.

    `state` is Σ βᵢ(rowsᵢ − centre): w if `rows` are vectors, and every w·xᵢ if they are a Gram matrix. A row that
    costs 0 is left out.
    """
    order = np.empty(len(costs), np.int64)
    count, imbalance, flatness = 0, 0.0, 0.0
    for i in range(len(costs)):
        if costs[i] > 0:
            order[count] = i
            count += 1
            imbalance += beta[i]
            flatness += 1 / (squared_norms[i] + 0.5 / costs[i])
    rho = 0.1 * count / flatness
    active, slack, random = count, 1e30, 1

    while steps > 0:
        whole, worst, done = active == count, 0.0, 0
        steps -= active + 1
        while done < active:
            random = (random * 1103515245 + 12345) & 0x7FFFFFFF
            pick = done + (random * (active - done) >> 31)
            i = order[pick]
            order[pick] = order[done]
            row = rows[i]
            value = state[i] if is_gram else _centred_dot(state, row, centre)
            alpha, ridge = signs[i] * beta[i], 0.5 / costs[i]
            gradient = signs[i] * (value + bias) - 1 + alpha * ridge
            if alpha == 0 and gradient > slack:
                # Far outside the margin: set aside until the others have converged.
                active -= 1
                order[done] = order[active]
                order[active] = i
                continue
            order[done] = i
            done += 1
            violation = abs(gradient) if alpha > 0 else -gradient
            worst = max(worst, violation)
            if violation > 0.25 * tolerance:
                updated = signs[i] * max(0.0, alpha - gradient / (squared_norms[i] + ridge + rho))
                change = updated - beta[i]
                beta[i] = updated
                imbalance += change
                bias += rho * change
                step = np.float32(change)
                for k in range(len(state)):
                    state[k] += step * (row[k] - centre[k])
        bias += rho * imbalance
        slack = worst
        if max(worst, abs(rho * imbalance)) < tolerance:
            if whole:
                return bias, True
            active = count
    return bias, False
