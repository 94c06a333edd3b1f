"""From scores to shares of 1."""

import numpy as np


def softmax(logits: np.ndarray) -> np.ndarray:
    """A float64 distribution over the last axis. Importing SciPy's would slow the start of every `classify`."""
    logits = logits.astype(np.float64, copy=False)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    """By way of tanh, which cannot overflow."""
    return (1 + np.tanh(log_odds / 2)) / 2
