"""The cheap, fitted step from the descriptors of each joined method to one vector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scenecli.features.base import Arrays, Feature, Kind
from scenecli.parallel import blocks


def joined_kind(features: Sequence[Feature[Any]]) -> Kind:
    kinds = {feature.kind for feature in features}
    return kinds.pop() if len(kinds) == 1 else "signed"


@dataclass(frozen=True)
class Transform:
    features: Sequence[Feature[Any]]
    fitted: Sequence[Arrays]
    # Whether histograms are square-rooted, which also gives them unit length.
    root: bool
    weights: Sequence[float]

    @classmethod
    def fit(cls, features: Sequence[Feature[Any]], descriptors: Sequence[np.ndarray], root: bool) -> "Transform":
        """Learn from training descriptors. Joined methods get equal weight: plain histograms an equal share of the
        sum, and anything else an equal share of the squared length."""
        fitted = [feature.fit(own) for feature, own in zip(features, descriptors, strict=True)]
        count = len(features)
        even = cls(features, fitted, root, [1 / count] * count)
        if count == 1 or (joined_kind(features) == "histogram" and not root):
            return even
        samples = [even._part(place, own[:: 1 + len(own) // 1000]) for place, own in enumerate(descriptors)]
        energies = [float(np.square(sample).sum()) / len(sample) or 1.0 for sample in samples]
        return replace(even, weights=[(energy * count) ** -0.5 for energy in energies])

    @classmethod
    def untrained(cls, features: Sequence[Feature[Any]]) -> "Transform":
        """For features that learn no codebook, when no photo is to be learned from: the centre is the origin."""
        fitted = [feature.fit(np.zeros((1, feature.length()), np.float32)) for feature in features]
        return cls(features, fitted, True, [len(features) ** -0.5] * len(features))

    def __call__(self, descriptors: Sequence[np.ndarray]) -> np.ndarray:
        """One row per photo. It goes block by block, so that the result is the only large array made."""
        rows = len(descriptors[0])
        first, *others = blocks(rows, sum(feature.length() for feature in self.features))
        block = self._block([own[first] for own in descriptors])
        vectors = np.empty_like(block, shape=(rows, *block.shape[1:]), order="C")
        vectors[first] = block
        for part in others:
            vectors[part] = self._block([own[part] for own in descriptors])
        return vectors

    def _block(self, descriptors: Sequence[np.ndarray]) -> np.ndarray:
        parts = [self._part(place, own) for place, own in enumerate(descriptors)]
        if len(parts) == 1:
            return parts[0]
        return np.hstack([part * weight for part, weight in zip(parts, self.weights, strict=True)])

    def _part(self, place: int, descriptors: np.ndarray) -> np.ndarray:
        feature = self.features[place]
        vectors = feature.transform(descriptors, self.fitted[place])
        return np.sqrt(vectors) if self.root and feature.kind == "histogram" else vectors
