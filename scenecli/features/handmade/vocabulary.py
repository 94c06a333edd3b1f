"""Learn visual words by k-means, and let descriptors vote for them.

‖x − c‖² = ‖x‖² + 2(‖c‖²/2 − x·c), so the nearest word has the lowest cost ‖c‖²/2 − x·c: one matrix product.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from scenecli.parallel import parallel_map
from scenecli.progress import Progress

ITERATIONS = 25
# Tasks depend on the data alone, so sums have one order on any number of cores. Those of scikit-learn do not.
_COSTS_PER_TASK = 4_000_000
_COSTS_IN_CACHE = 100_000


def learn_vocabulary(samples: np.ndarray, words: int, seed: int, progress: Progress) -> np.ndarray:
    """Float32 centres (words, dimensions), by Lloyd's iterations from random samples."""
    progress.stage("Learning the vocabulary", ITERATIONS)
    rng = np.random.default_rng(seed)
    samples = np.ascontiguousarray(samples, np.float32)
    centres = samples[np.resize(rng.permutation(len(samples)), words)]
    rows = max(1024, _COSTS_PER_TASK // words)
    parts = [samples[start : start + rows] for start in range(0, len(samples), rows)]
    for _ in range(ITERATIONS):
        totals = sum(parallel_map(partial(_totals, centres), parts), np.zeros(()))
        counts = totals[:, -1]
        centres = (totals[:, :-1] / np.maximum(counts, 1)[:, None]).astype(np.float32)
        # Flat regions give equal samples, hence equal centres, of which all but one stay empty. Those start again.
        centres[counts == 0] = samples[rng.integers(len(samples), size=np.sum(counts == 0))]
        progress.advance()
    return centres


def _totals(centres: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """For each centre, the sum of the samples nearest to it and then their number."""
    from scipy.sparse import csc_array

    n, nearest = len(samples), nearest_words(samples, centres)
    members = csc_array((np.ones(n, np.float32), nearest, np.arange(n + 1)), (len(centres), n))
    return np.column_stack([members @ samples, np.bincount(nearest, minlength=len(centres))])


def _costs(descriptors: np.ndarray, vocabulary: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Each block of rows, with its costs (rows, words)."""
    offsets, columns = (vocabulary**2).sum(axis=1) / 2, np.ascontiguousarray(vocabulary.T)
    size = max(256, _COSTS_IN_CACHE // len(vocabulary))
    for start in range(0, len(descriptors), size):
        rows = slice(start, start + size)
        products = descriptors[rows] @ columns
        yield rows, np.subtract(offsets, products, out=products)


def nearest_words(descriptors: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    """The index of each row's nearest word."""
    words = np.empty(len(descriptors), np.intp)
    for rows, costs in _costs(descriptors, vocabulary):
        words[rows] = costs.argmin(axis=1)
    return words


def hard_votes(nearest: np.ndarray, cells: np.ndarray, cell_count: int, words: int) -> np.ndarray:
    """Float32 counts (cell_count, words), from each descriptor's word and cell."""
    return np.bincount(cells * words + nearest, minlength=cell_count * words).reshape(-1, words).astype(np.float32)


def soft_votes(
    descriptors: np.ndarray, vocabulary: np.ndarray, neighbours: int, cells: np.ndarray, cell_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Votes (cell_count, words), each descriptor's shared among its nearest words as 1/d², and hard counts (words,)."""
    from scenecli.features.handmade.kernels.soft_votes import add_soft_votes

    votes, hard = np.zeros((cell_count, len(vocabulary))), np.zeros(len(vocabulary))
    for rows, costs in _costs(descriptors, vocabulary):
        add_soft_votes(np.ascontiguousarray(descriptors[rows]), vocabulary, costs, neighbours, cells[rows], votes, hard)
    return votes.astype(np.float32), hard.astype(np.float32)
