"""How a classifier's scores become an answer. It is stored with the model, and every command goes through it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from scenecli.classifiers.softmax import sigmoid
from scenecli.errors import UsageError
from scenecli.model.calibration import confidences
from scenecli.model.familiarity import Familiarity
from scenecli.model.precision import NEVER

# The most confidence under an assumed temperature. A few photos cannot show that a model is right more often.
SUREST_ASSUMED = 0.95
# A label's own regression seldom claims a stranger this surely, while a new mix of known labels can look like one.
SURELY_KNOWN = 0.9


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


@dataclass(frozen=True, kw_only=True)
class Decision(ABC):
    # None if there were too few photos to calibrate.
    temperature: float | None = None
    # None for a model that learned from no photos.
    familiarity: Familiarity | None = None
    # Whether the temperature is a usual one, in place of one fitted to held-out photos.
    assumed: bool = False
    # The least confidence at which an answer is accepted. None accepts any.
    threshold: float | None = None

    @abstractmethod
    def __call__(self, scores: np.ndarray, vectors: np.ndarray, descriptors: Sequence[np.ndarray]) -> Verdicts: ...

    @abstractmethod
    def confidences(self, scores: np.ndarray) -> np.ndarray | None: ...

    @abstractmethod
    def margins(self, scores: np.ndarray) -> np.ndarray:
        """How far each photo's scores are from giving another answer."""

    def withheld(self, classes: Sequence[str]) -> list[str]:
        """Those of the classes for which no confidence is enough."""
        return list(classes) if self.threshold == NEVER else []

    def accepting_from(self, confidence: float | None) -> Self:
        """With a user's threshold in place of its own, if one is given."""
        if confidence is None:
            return self
        if not 0 <= confidence <= 1:
            raise UsageError("--min-confidence is a fraction from 0 to 1, such as 0.8, or up to 100%, such as 80%.")
        if confidence and self.temperature is None:
            raise UsageError("This model states no confidence, so --min-confidence has nothing to go by. Leave it out.")
        return replace(self, threshold=confidence)

    def without_unknown(self) -> Self:
        return replace(self, familiarity=self.familiarity and replace(self.familiarity, threshold=None))

    def saved(self) -> dict[str, Any]:
        """The JSON that `restore_decision` takes. Familiarity has arrays too, and is saved apart."""
        return {"temperature": self.temperature, "temperature_assumed": self.assumed, "threshold": self.threshold}


@dataclass(frozen=True, kw_only=True)
class OneLabel(Decision):
    """The highest score wins, and the classes share the confidence."""

    # Only for the built-in scenes: the vectors of things that are no scene. They take their share of the
    # confidence, and a photo is unknown if one of them wins.
    others: np.ndarray | None = None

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

    def margins(self, scores: np.ndarray) -> np.ndarray:
        return np.diff(np.sort(scores)[:, -2:])[:, 0]

    def without_unknown(self) -> Self:
        return replace(super().without_unknown(), others=None)


@dataclass(frozen=True, kw_only=True)
class SeveralLabels(Decision):
    """Each label is a question of its own, and its score is the log-odds of yes."""

    temperature: float = 1.0
    # By class number, the confidence from which a photo has the label.
    thresholds: Sequence[float]
    # Where every training photo had a label, a photo that reaches no threshold has its closest.
    at_least_one: bool = False
    # By class number, the confidence from which a label reaches the target precision. `threshold` replaces these.
    precise_from: Sequence[float] | None = None

    def __call__(self, scores: np.ndarray, vectors: np.ndarray, descriptors: Sequence[np.ndarray]) -> Verdicts:
        shares = self.confidences(scores)
        unlike = self.familiarity.unfamiliar(vectors, descriptors) if self.familiarity else None
        unfamiliar = None if unlike is None else unlike & (shares.max(axis=1) < SURELY_KNOWN)
        known = np.ones(len(scores), bool) if unfamiliar is None else ~unfamiliar
        likely, sure = self.likely(scores), self.given(scores)
        return Verdicts(
            ranking=np.argsort(-scores, axis=1, kind="stable"),
            scores=scores,
            confidences=shares,
            unfamiliar=unfamiliar,
            given=sure & known[:, None],
            # "None of the labels" is an answer too, unless it is only what is left of unsure ones.
            accepted=known & (_any(sure) | ~_any(likely)),
        )

    def confidences(self, scores: np.ndarray) -> np.ndarray:
        shares = sigmoid(scores.astype(np.float64) / self.temperature)
        return np.where(shares > SUREST_ASSUMED, SUREST_ASSUMED, shares) if self.assumed else shares

    def margins(self, scores: np.ndarray) -> np.ndarray:
        return np.abs(self.confidences(scores) - self.thresholds).min(axis=1)

    def withheld(self, classes: Sequence[str]) -> list[str]:
        return [name for name, least in zip(classes, self.precise_from or (), strict=False) if least == NEVER]

    def likely(self, scores: np.ndarray) -> np.ndarray:
        """A flag for each photo and label."""
        reached = self.confidences(scores) >= np.array(self.thresholds)
        if not self.at_least_one:
            return reached
        return reached | ((scores == scores.max(axis=1, keepdims=True)) & ~_any(reached)[:, None])

    def given(self, scores: np.ndarray) -> np.ndarray:
        """Those of the `likely` labels that are as sure as was asked, for a photo that is not unknown."""
        least = self.precise_from if self.threshold is None else self.threshold
        return self.likely(scores) & (self.confidences(scores) >= np.array(least or 0.0))

    def saved(self) -> dict[str, Any]:
        own = {"thresholds": self.thresholds, "at_least_one": self.at_least_one, "precise_from": self.precise_from}
        return super().saved() | {"several_labels": own}


def restore_decision(spec: Mapping[str, Any], familiarity: Familiarity | None) -> Decision:
    kind = partial(SeveralLabels, **spec["several_labels"]) if "several_labels" in spec else OneLabel
    return kind(
        temperature=spec["temperature"],
        familiarity=familiarity,
        assumed=spec.get("temperature_assumed", False),
        threshold=spec.get("threshold"),
    )


def _any(flags: np.ndarray) -> np.ndarray:
    """Of each row, in operations that ONNX has."""
    return flags.astype(np.float32).max(axis=1) > 0
