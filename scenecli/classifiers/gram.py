"""Products of the centred vectors, in blocks, so that no copy of them is made and no call is long."""

import numpy as np

from scenecli.parallel import blocks, interruptible, parallel_map

# The most rows for which a matrix of all pairs is kept: 100 MB.
GRAM_LIMIT = 5000


def mean_vector(vectors: np.ndarray) -> np.ndarray:
    parts = parallel_map(lambda rows: vectors[rows].sum(axis=0, dtype=np.float64), blocks(*vectors.shape))
    return np.asarray(sum(parts) / len(vectors), np.float32)


def squared_distances(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """‖x − centre‖² for each row."""

    def block(rows: slice) -> np.ndarray:
        centred = vectors[rows] - centre
        return np.einsum("ij,ij->i", centred, centred)

    return np.concatenate(list(parallel_map(block, blocks(*vectors.shape))))


def centred_gram(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """(X − centre)(X − centre)ᵀ."""

    def block(columns: slice) -> np.ndarray:
        centred = vectors[:, columns] - centre[columns]
        return centred @ centred.T

    gram = np.zeros((len(vectors), len(vectors)), np.float32)
    for part in parallel_map(block, blocks(vectors.shape[1], len(vectors))):
        gram += part
    return gram


def combine_rows(coefficients: np.ndarray, vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """coefficients · (X − centre): weights on the features, from weights on the rows."""
    single = coefficients.astype(np.float32)
    columns = blocks(vectors.shape[1], len(vectors))
    return np.hstack(list(parallel_map(lambda part: single @ (vectors[:, part] - centre[part]), columns)))


def cholesky(gram: np.ndarray) -> np.ndarray:
    """L with LLᵀ = gram + εI. The small ε covers float32 rounding where rows repeat or depend on each other."""
    lifted = gram.astype(np.float64)
    lifted[np.diag_indices_from(lifted)] += 1e-6 * np.sqrt(len(gram)) * lifted.diagonal().max() + 1e-20
    return interruptible(lambda: np.linalg.cholesky(lifted))
