"""Levelled scores: each photo's logits over the square root of the winner's lead over their mean.

Among many classes, a photo that is like none of them has flat logits, and its winner is right more often than any one
temperature allows. Levelling brings the photos nearer to one scale. It keeps the order of each photo's classes.
"""

import numpy as np

from scenecli.classifiers.temperature import LEAST_HELD_OUT, temper
from scenecli.classifiers.tuning import ENOUGH_TO_TUNE

POWER = 0.5
# In log loss summed over the photos. Levelling also makes a model surer of photos from none of its classes, so it must
# gain clearly.
LEAST_GAIN = 3.0


def divisors(logits: np.ndarray, power: float) -> np.ndarray:
    """A column with one for each photo."""
    lead = logits.max(axis=1, keepdims=True) - logits.mean(axis=1, keepdims=True)
    return np.maximum(lead, 1e-6) ** power


def levelling_helps(held_logits: np.ndarray, held_labels: np.ndarray) -> bool:
    if len(held_labels) < LEAST_HELD_OUT:
        return False
    rows = np.random.default_rng(0).permutation(len(held_labels))[:ENOUGH_TO_TUNE]
    logits, labels = held_logits[rows], held_labels[rows]
    gain = temper(logits, labels).loss - temper(logits / divisors(logits, POWER), labels).loss
    return len(labels) * gain > LEAST_GAIN
