"""Learn visual words by k-means, and let descriptors vote for them.

‖x − c‖² = ‖x‖² − 2(x·c − ‖c‖²/2), so the nearest word has the highest x·c − ‖c‖²/2: one matrix product.
"""

from functools import partial

import numpy as np

from scenecli.parallel import parallel_map
from scenecli.progress import Progress

ITERATIONS = 25
# Fixed, so that sums are taken in the same order on any number of cores.
_SAMPLES_PER_TASK = 16_384
_SCORES_IN_CACHE = 100_000


def learn_vocabulary(samples: np.ndarray, words: int, seed: int, progress: Progress) -> np.ndarray:
    """Float32 centres (words, dimensions), by Lloyd's iterations."""
    progress.stage("Learning the vocabulary", ITERATIONS)
    samples = np.ascontiguousarray(samples, np.float32)
    centres = samples[np.random.default_rng(seed).choice(len(samples), words, replace=False)]
    parts = [samples[start : start + _SAMPLES_PER_TASK] for start in range(0, len(samples), _SAMPLES_PER_TASK)]
    for _ in range(ITERATIONS):
        totals = sum(parallel_map(partial(_totals, centres), parts), np.zeros(()))
        counts = totals[:, -1:]
        centres = np.where(counts > 0, totals[:, :-1] / np.maximum(counts, 1), centres).astype(np.float32)
        progress.advance()
    return centres


def _totals(centres: np.ndarray, samples: np.ndarray) -> np.ndarray:
    from scipy.sparse import csc_array

    n = len(samples)
    members = csc_array((np.ones(n, np.float32), nearest_words(samples, centres), np.arange(n + 1)), (len(centres), n))
    return np.column_stack([members @ samples, members.sum(axis=1)]).astype(np.float64)


def nearest_words(descriptors: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    """The index of each row's nearest word."""
    half = (vocabulary**2).sum(axis=1) / 2
    rows = max(64, _SCORES_IN_CACHE // len(vocabulary))
    words = np.empty(len(descriptors), np.intp)
    for start in range(0, len(descriptors), rows):
        words[start : start + rows] = (descriptors[start : start + rows] @ vocabulary.T - half).argmax(axis=1)
    return words


def hard_votes(nearest: np.ndarray, cells: np.ndarray, cell_count: int, words: int) -> np.ndarray:
    """Float32 counts (cell_count, words), from each descriptor's word and cell."""
    return np.bincount(cells * words + nearest, minlength=cell_count * words).reshape(-1, words).astype(np.float32)


def soft_votes(
    descriptors: np.ndarray, vocabulary: np.ndarray, neighbours: int, cells: np.ndarray, cell_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Votes (cell_count, words), each descriptor's shared among its nearest words as 1/d², and hard counts (words,)."""
    words = len(vocabulary)
    votes, hard = np.zeros(cell_count * words), np.zeros(words)
    rows = max(64, _SCORES_IN_CACHE // words)
    for start in range(0, len(descriptors), rows):
        x = descriptors[start : start + rows]
        squared = (x**2).sum(axis=1)[:, None] - 2 * x @ vocabulary.T + (vocabulary**2).sum(axis=1)
        near = np.argpartition(squared, neighbours - 1, axis=1)[:, :neighbours]
        weights = 1 / np.maximum(np.take_along_axis(squared, near, 1), 1e-20)
        weights /= weights.sum(axis=1, keepdims=True)
        np.add.at(votes, cells[start : start + rows, None] * words + near, weights)
        hard += np.bincount(squared.argmin(axis=1), minlength=words)
    return votes.reshape(-1, words).astype(np.float32), hard.astype(np.float32)
