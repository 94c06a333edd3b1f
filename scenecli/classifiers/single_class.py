"""What stands in for any classifier when there is one class. Only the check for unknown photos then decides."""

from typing import Any

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Training
from scenecli.features.base import Arrays
from scenecli.progress import Progress


class SingleClass(Classifier[Any]):
    # Taking away the mean of one class would take away all that its photos have in common.
    centred = False

    def fit(self, training: Training, progress: Progress) -> Fit:
        return Fit({}, self.scores({}, training.vectors[training.held]))

    def scores(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        return np.zeros((len(vectors), 1), np.float32)
