"""Whether a photo is like any that a model learned from (Sun et al., 2022: deep nearest neighbours).

A photo's closeness is its mean cosine to the NEIGHBOURS nearest references, which are training photos. Each of n
training photos is held out in turn, along with its copies and its group. The threshold is the ⌊FLAGGED·(n + 1)⌋-th
lowest of their closenesses, so a new photo of the same kind falls below it with a chance of at most FLAGGED.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from scenecli.classifiers.space import COPY, Space, blocks, even_sample
from scenecli.features.backbone import unit_rows
from scenecli.features.base import Arrays

NEIGHBOURS = 3
FLAGGED = 0.05
# At one byte a value, this adds at most 8 MB to a model.
MOST_REFERENCES = 8192
MOST_HELD_OUT = 4000


@dataclass(frozen=True)
class Familiarity:
    space: Space
    # Directions only, as int8.
    references: np.ndarray
    # None if there were too few photos to set one.
    threshold: float | None

    @classmethod
    def fit(cls, vectors: np.ndarray, labels: np.ndarray, groups: np.ndarray, root: bool) -> "Familiarity":
        """`groups` holds a number for each photo, which photos that belong together share."""
        kept = even_sample(labels, MOST_REFERENCES)
        short = np.concatenate(
            [Space(root).shortened(vectors[kept[rows]]) for rows in blocks(len(kept), vectors[0].size)]
        )
        centre = short.mean(axis=0, dtype=np.float64).astype(np.float32)
        references, groups = unit_rows(short - centre), groups[kept]
        largest = np.maximum(np.abs(references).max(axis=1, keepdims=True), 1e-12)
        held = np.random.default_rng(0).permutation(len(kept))[:MOST_HELD_OUT]
        closeness = held_out_closeness(references[held], groups[held], references, groups)
        ordered = np.sort(closeness[np.isfinite(closeness)])
        rank = int(FLAGGED * (len(ordered) + 1))
        threshold = float(ordered[rank - 1]) if rank else None
        return cls(Space(root, centre), np.rint(127 * references / largest).astype(np.int8), threshold)

    def saved(self) -> tuple[dict[str, Any], Arrays]:
        assert self.space.centre is not None
        spec = {"threshold": self.threshold, "root": self.space.root}
        return spec, {"centre": self.space.centre, "references": self.references}

    @classmethod
    def restore(cls, spec: Mapping[str, Any], arrays: Arrays) -> "Familiarity":
        return cls(Space(spec["root"], arrays["centre"]), arrays["references"], spec["threshold"])

    def closeness(self, vectors: np.ndarray) -> np.ndarray:
        """From −1 to 1. A copy of a reference is as close as that one reference, however lonely it is."""
        points, parts = self.space(vectors), []
        for block in blocks(len(points), len(self.references)):
            nearest = _largest(points[block] @ self._directions.T)
            parts.append(np.where(nearest.max(axis=1) > COPY, nearest.max(axis=1), nearest.mean(axis=1)))
        return np.concatenate(parts)

    def unfamiliar(self, vectors: np.ndarray) -> np.ndarray | None:
        return None if self.threshold is None else self.closeness(vectors) < self.threshold

    @cached_property
    def _directions(self) -> np.ndarray:
        return unit_rows(self.references.astype(np.float32))


def held_out_closeness(
    points: np.ndarray, groups: np.ndarray, references: np.ndarray, reference_groups: np.ndarray
) -> np.ndarray:
    """The closeness of each point to the references outside its group that are not its copies; −∞ with too few."""
    parts = []
    for block in blocks(len(points), len(references)):
        cosines = points[block] @ references.T
        cosines[(cosines > COPY) | (groups[block, None] == reference_groups)] = -np.inf
        parts.append(_largest(cosines).mean(axis=1))
    return np.concatenate(parts)


def _largest(cosines: np.ndarray) -> np.ndarray:
    """The NEIGHBOURS largest of each row. It reorders the rows."""
    count = min(NEIGHBOURS, cosines.shape[1])
    cosines.partition(-count, axis=1)
    return cosines[:, -count:]
