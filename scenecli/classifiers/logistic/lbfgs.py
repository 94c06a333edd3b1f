"""Limited-memory BFGS with a preconditioner (Nocedal and Wright, Numerical Optimization, chapter 7).

SciPy's takes no preconditioner, works in float64, and takes longer to import than a small fit takes to run.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

_MEMORY = 8


def minimise(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    point: np.ndarray,
    precondition: Callable[[np.ndarray], np.ndarray],
    tolerance: float,
    iterations: int = 500,
) -> tuple[np.ndarray, bool]:
    """The minimum of a positive convex `objective`, which gives a value and a gradient; and whether it was reached.

    `precondition` multiplies by a guess at the inverse Hessian. The search ends when the next step promises less
    than `tolerance` times the value.
    """
    value, gradient = objective(point)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
    scale = 1.0
    for _ in range(iterations):
        direction, shares = -gradient, []
        for step, change, curvature in reversed(history):
            shares.append(float(np.vdot(step, direction)) / curvature)
            direction -= shares[-1] * change
        direction = scale * precondition(direction)
        for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
            direction += (share - float(np.vdot(change, direction)) / curvature) * step

        promise = -float(np.vdot(gradient, direction))
        while promise > tolerance * value:
            new_value, new_gradient = objective(point + direction)
            if new_value <= value - 1e-4 * promise:
                break
            direction, promise = direction / 3, promise / 3
        else:
            return point, True

        change = new_gradient - gradient
        if (curvature := float(np.vdot(direction, change))) > 0:
            history.append((direction, change, curvature))
            scale = curvature / float(np.vdot(change, precondition(change)))
        point, value, gradient = point + direction, new_value, new_gradient
    return point, False
