"""Whether a photo is like any that a model learned from (after Sun et al., 2022: deep nearest neighbours).

The references are training photos. A photo's closeness is the average of its mean cosine to the NEIGHBOURS nearest
references and its cosine to the nearest class centre; a stranger may resemble a few odd photos, but seldom a whole
class. Each of n references is held out in turn, along with its copies and its group. The threshold is the
⌊FLAGGED·(n + 1)⌋-th lowest of their closenesses, so about FLAGGED of new photos of the same kind fall below it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from scenecli.features.base import Arrays
from scenecli.features.unit import unit_rows
from scenecli.model.sketch import COPY, Sketch, even_sample
from scenecli.parallel import blocks

NEIGHBOURS = 3
FLAGGED = 0.05
# At one byte a value, this adds at most 8.5 MB to a model.
MOST_REFERENCES = 8192
MOST_HELD_OUT = 2000


@dataclass(frozen=True)
class Familiarity:
    sketch: Sketch
    # Directions only, as int8, and the class number of each.
    references: np.ndarray
    labels: np.ndarray
    # None if there were too few photos to set one.
    threshold: float | None = None

    @classmethod
    def fit(cls, vectors: np.ndarray, labels: np.ndarray, groups: np.ndarray, root: bool) -> "Familiarity":
        """`groups` holds a number for each photo, which photos that belong together share."""
        kept, shortened = even_sample(labels, MOST_REFERENCES), Sketch(root).shortened
        short = np.concatenate([shortened(vectors[kept[block]]) for block in blocks(len(kept), vectors[0].size)])
        centre = short.mean(axis=0, dtype=np.float64).astype(np.float32)
        short -= centre
        short *= 127 / np.maximum(np.abs(short).max(axis=1, keepdims=True), 1e-12)
        known = cls(Sketch(root, centre), np.rint(short).astype(np.int8), labels[kept].astype(np.int32))

        held = np.random.default_rng(0).permutation(len(kept))[:MOST_HELD_OUT]
        closeness = np.concatenate([known._held_out(held[rows], groups[kept]) for rows in blocks(len(held), len(kept))])
        ordered = np.sort(closeness[np.isfinite(closeness)])
        rank = int(FLAGGED * (len(ordered) + 1))
        return replace(known, threshold=float(ordered[rank - 1]) if rank else None)

    def saved(self) -> tuple[dict[str, Any], Arrays]:
        assert self.sketch.centre is not None
        spec = {"threshold": self.threshold, "root": self.sketch.root}
        return spec, {"centre": self.sketch.centre, "references": self.references, "labels": self.labels}

    @classmethod
    def restore(cls, spec: Mapping[str, Any], arrays: Arrays) -> "Familiarity":
        return cls(Sketch(spec["root"], arrays["centre"]), arrays["references"], arrays["labels"], spec["threshold"])

    def closeness(self, vectors: np.ndarray) -> np.ndarray:
        """From −1 to 1. It is 1 for a copy of a reference, however lonely that is."""
        points, parts = self.sketch(vectors), []
        for block in blocks(len(points), len(self.references)):
            nearest = largest(points[block] @ self._directions.T)
            closeness = (nearest.mean(axis=1) + (points[block] @ self._class_centres.T).max(axis=1)) / 2
            parts.append(np.where(nearest.max(axis=1) > COPY, 1, closeness))
        return np.concatenate(parts)

    def unfamiliar(self, vectors: np.ndarray) -> np.ndarray | None:
        return None if self.threshold is None else self.closeness(vectors) < self.threshold

    def _held_out(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The closeness of these references to the others; −∞ for one that has too few others."""
        points, labels = self._directions[rows], self.labels[rows]
        cosines = held_out_cosines(points, groups[rows], self._directions, groups)
        to_centres = points @ self._class_centres.T
        for label in np.unique(labels):
            own, members = labels == label, self.labels == label
            centres = unit_rows(np.isfinite(cosines[np.ix_(own, members)]) @ self._directions[members])
            to_centres[own, label] = np.einsum("ij,ij->i", points[own], centres)
        return (largest(cosines).mean(axis=1) + to_centres.max(axis=1)) / 2

    @cached_property
    def _directions(self) -> np.ndarray:
        return unit_rows(self.references.astype(np.float32))

    @cached_property
    def _class_centres(self) -> np.ndarray:
        sums = [self._directions[self.labels == label].sum(axis=0) for label in range(self.labels.max() + 1)]
        return unit_rows(np.array(sums))


def held_out_cosines(
    points: np.ndarray, groups: np.ndarray, references: np.ndarray, reference_groups: np.ndarray
) -> np.ndarray:
    """Of each point to each reference; −∞ where that is a copy of it, or in its group."""
    cosines = points @ references.T
    cosines[(cosines > COPY) | (groups[:, None] == reference_groups)] = -np.inf
    return cosines


def largest(cosines: np.ndarray) -> np.ndarray:
    """The NEIGHBOURS largest of each row. It reorders the rows."""
    count = min(NEIGHBOURS, cosines.shape[1])
    cosines.partition(-count, axis=1)
    return cosines[:, -count:]
