"""The loop behind `vocabulary.soft_votes`."""

import numpy as np

from scenecli.features.compiled import kernel


@kernel
def add_soft_votes(
    descriptors: np.ndarray,
    vocabulary: np.ndarray,
    costs: np.ndarray,
    neighbours: int,
    cells: np.ndarray,
    votes: np.ndarray,
    hard: np.ndarray,
) -> None:
    """Add to `votes` (cells, words) and `hard` (words,). `costs` (descriptors, words) holds ‖c‖²/2 − x·c."""
    near = np.arange(neighbours)
    squared, weights = np.empty(neighbours), np.empty(neighbours)
    for i in range(len(costs)):
        x, cost = descriptors[i], costs[i]
        if neighbours < len(cost):
            _select(cost, near)
        length = _squared_length(x)
        nearest = 0
        for j in range(neighbours):
            squared[j] = length + 2 * cost[near[j]]
            if squared[j] < length / 1000:
                # So close to a word, the difference above is mostly rounding.
                squared[j] = _squared_length(x - vocabulary[near[j]])
            if squared[j] < squared[nearest]:
                nearest = j
        hard[near[nearest]] += 1
        total = 0.0
        for j in range(neighbours):
            # At d = 0 this gives that word the whole vote.
            weights[j] = 1 / max(squared[j], 1e-100)
            total += weights[j]
        for j in range(neighbours):
            votes[cells[i], near[j]] += weights[j] * (1 / total)


@kernel
def _select(cost: np.ndarray, near: np.ndarray) -> None:
    """Replace `near` by the cheapest words, in order. The words that it held, often near again, bound the search."""
    bound = cost[near[0]]
    for word in near:
        bound = max(bound, cost[word])
    count = 0
    for word in range(len(cost)):
        if cost[word] > bound or (count == len(near) and cost[word] == bound):
            continue
        place = min(count, len(near) - 1)
        while place > 0 and cost[near[place - 1]] > cost[word]:
            near[place] = near[place - 1]
            place -= 1
        near[place] = word
        count = min(count + 1, len(near))
        if count == len(near):
            bound = cost[near[-1]]


@kernel
def _squared_length(x: np.ndarray) -> float:
    total = 0.0
    for value in x:
        total += value * value
    return total
