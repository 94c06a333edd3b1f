"""Vectors at length 1."""

import numpy as np


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row at length 1. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return (rows / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)
