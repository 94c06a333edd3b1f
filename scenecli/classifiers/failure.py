"""Notice a fit that is plainly of no use, so that it does not pass for a weak result."""

import numpy as np

from scenecli.classifiers.base import Fit, Training
from scenecli.classifiers.tuning import accuracy, row_weights, standard_error

# With fewer held-out photos, a sound model could fail these checks by luck.
LEAST_HELD_OUT = 50


def failure_of(fit: Fit, training: Training, answers: np.ndarray, remedy: str) -> str | None:
    """What went wrong, and what to try. `answers` are the classes that the fit gives to its own training photos."""
    classes, held_labels = training.task.classes, training.labels[training.held]
    if fit.warning or len(classes) == 1:
        return fit.warning
    if len(set(answers)) == 1:
        return f"The model calls every training photo {classes[answers[0]]}. {remedy}"
    if len(held_labels) < LEAST_HELD_OUT or len(set(held_labels)) == 1:
        return None
    if len(held_answers := set(fit.held_scores.argmax(axis=1))) == 1:
        return f"The model calls every validation photo {classes[held_answers.pop()]}. {remedy}"
    chance, weights = 1 / len(classes), row_weights(held_labels, "balanced")
    if accuracy(fit.held_scores, held_labels, weights) < chance + standard_error(chance, weights):
        return f"On validation the model does no better than guessing. Check the labels. {remedy}"
    return None
