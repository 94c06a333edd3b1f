"""How a classifier's scores become an answer. It is stored with the model, and every command goes through it."""

from dataclasses import dataclass

import numpy as np

from scenecli.model.calibration import confidences
from scenecli.model.familiarity import Familiarity


@dataclass(frozen=True)
class Verdicts:
    """What a model makes of some photos, one row each."""

    # Class numbers, the best first.
    ranking: np.ndarray
    # By class number. None if there were too few photos to calibrate.
    confidences: np.ndarray | None
    unfamiliar: np.ndarray | None

    def confidence(self, row: int, class_number: int) -> float | None:
        return None if self.confidences is None else float(self.confidences[row, class_number])

    def is_unfamiliar(self, row: int) -> bool | None:
        return None if self.unfamiliar is None else bool(self.unfamiliar[row])


@dataclass(frozen=True)
class Decision:
    # None if there were too few photos to calibrate.
    temperature: float | None = None
    # None for a model that learned from no photos.
    familiarity: Familiarity | None = None

    def __call__(self, scores: np.ndarray, vectors: np.ndarray) -> Verdicts:
        return Verdicts(
            ranking=np.argsort(-scores, axis=1, kind="stable"),
            confidences=None if self.temperature is None else confidences(scores, self.temperature),
            unfamiliar=self.familiarity.unfamiliar(vectors) if self.familiarity else None,
        )
