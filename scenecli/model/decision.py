"""How a classifier's scores become an answer. It is stored with the model, and every command goes through it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scenecli.model.calibration import confidences
from scenecli.model.familiarity import Familiarity

# The most confidence under an assumed temperature. A few photos cannot show that a model is right more often.
SUREST_ASSUMED = 0.95


@dataclass(frozen=True)
class Verdicts:
    """What a model makes of some photos, one row each."""

    # Class numbers, the best first.
    ranking: np.ndarray
    # By class number, as are `confidences` and `given`.
    scores: np.ndarray
    # None if there were too few photos to calibrate.
    confidences: np.ndarray | None
    unfamiliar: np.ndarray | None
    # The labels that each photo gets, none if it is unknown; and whether it is safe to act on them, which it is not
    # for an unknown photo or under the threshold.
    given: np.ndarray
    accepted: np.ndarray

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
    # Only for the built-in scenes: the vectors of things that are no scene. They take their share of the
    # confidence, and a photo is unknown if one of them wins.
    others: np.ndarray | None = None
    # Whether the temperature is a usual one, in place of one fitted to held-out photos.
    assumed: bool = False
    # The least confidence at which an answer is accepted. None accepts any.
    threshold: float | None = None

    def __call__(self, scores: np.ndarray, vectors: np.ndarray, descriptors: Sequence[np.ndarray]) -> Verdicts:
        if scores.shape[1] == 1 and self.familiarity:
            # With no other class to beat, closeness is the only thing to put a threshold on.
            scores = self.familiarity.closeness(vectors, descriptors)[:, None]
        ranking = np.argsort(-scores, axis=1, kind="stable")
        classes, contenders = scores.shape[1], scores
        if self.others is not None:
            contenders = np.hstack([scores, vectors @ self.others.T])
            unfamiliar = contenders.argmax(axis=1) >= classes
        else:
            unfamiliar = self.familiarity.unfamiliar(vectors, descriptors, ranking[:, 0]) if self.familiarity else None
        known = np.ones(len(scores), bool) if unfamiliar is None else ~unfamiliar
        shares = self.confidences(contenders)
        surest = np.zeros(len(scores)) if shares is None else shares[:, :classes].max(axis=1)
        return Verdicts(
            ranking=ranking,
            scores=scores,
            confidences=None if shares is None else shares[:, :classes],
            unfamiliar=unfamiliar,
            given=(np.arange(classes) == ranking[:, :1]) & known[:, None],
            accepted=known & (surest >= (self.threshold or 0)),
        )

    def confidences(self, scores: np.ndarray) -> np.ndarray | None:
        if self.temperature is None:
            return None
        shares = confidences(scores, self.temperature)
        if not self.assumed:
            return shares
        even, top = 1 / shares.shape[1], shares.max(axis=1, keepdims=True)
        capped = even + (shares - even) * (SUREST_ASSUMED - even) / (np.maximum(top, SUREST_ASSUMED) - even)
        # Rounding must not put a photo at the cap under `--min-confidence 0.95`.
        return np.where((shares == top) & (top > SUREST_ASSUMED), SUREST_ASSUMED, capped)

    def without_unknown(self) -> "Decision":
        return replace(self, familiarity=self.familiarity and replace(self.familiarity, threshold=None), others=None)
