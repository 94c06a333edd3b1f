"""The loops of `mixture`."""

import numpy as np

from scenecli.features.compiled import kernel

# A component this far below a descriptor's best, in log probability, has a posterior under 1e-6. Nearly all do.
NEGLIGIBLE = np.float32(14)


@kernel
def expand(descriptors: np.ndarray) -> np.ndarray:
    """The rows (1, x, x²)."""
    count, dimensions = descriptors.shape
    terms = np.empty((count, 1 + 2 * dimensions), np.float32)
    for row in range(count):
        terms[row, 0] = 1
        x, first, second = descriptors[row], terms[row, 1:], terms[row, 1 + dimensions :]
        for i in range(dimensions):
            first[i] = x[i]
        for i in range(dimensions):
            second[i] = x[i] * x[i]
    return terms


@kernel
def add_moments(scores: np.ndarray, best: np.ndarray, terms: np.ndarray, sums: np.ndarray) -> None:
    """sums += softmax(scores)ᵀ · terms, over the posteriors that are not negligible."""
    components = scores.shape[1]
    near = np.empty(components, np.uint64)
    odds = np.empty(components, np.float32)
    for row in range(len(scores)):
        bar = best[row] - NEGLIGIBLE
        found = np.uint64(0)
        for component in range(components):
            near[found] = component
            found += np.uint64(scores[row, component] >= bar)
        total = np.float32(0)
        for j in range(found):
            odds[j] = np.exp(scores[row, near[j]] - best[row])
            total += odds[j]
        for j in range(found):
            posterior, winner = odds[j] / total, near[j]
            for i in range(terms.shape[1]):
                sums[winner, i] += posterior * terms[row, i]
