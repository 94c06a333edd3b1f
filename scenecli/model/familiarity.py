"""Whether a photo is like any that a model learned from (after Sun et al., 2022: deep nearest neighbours).

The references are training photos. A photo's closeness is the average of its mean cosine to the NEIGHBOURS nearest
references and its cosine to the nearest class centre; a stranger may resemble a few odd photos, but seldom a whole
class. Each of n references is held out in turn, along with its copies and its group. The threshold is the
⌊FLAGGED·(n + 1)⌋-th lowest of their closenesses, or the lowest, so few new photos of the same kind fall below it.
A reference that is then left with no classmate is a stranger itself, and has no say.

A method that has CLIP also compares photos by what the built-in scenes make of them: see `Rivals`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from scenecli.classifiers.softmax import softmax
from scenecli.features.base import Arrays
from scenecli.features.unit import unit_rows
from scenecli.model.sketch import COPY, Sketch, even_sample
from scenecli.parallel import blocks

NEIGHBOURS = 3
FLAGGED = 0.05
# For a model that can answer "none of these" in another way, and would lose right labels with each false alarm.
SELDOM_FLAGGED = 0.005
# A new photo of the same kind is the least close of five such photos one time in five.
LEAST_HELD_OUT = 4
# At one byte a value, this adds at most 12 MB to a model.
MOST_REFERENCES = 8192
MOST_HELD_OUT = 2000
# The share of a cosine that comes from the rivals. Once the median class has MANY photos, those say more.
SHARE_WITH_FEW, SHARE_WITH_MANY = 2 / 3, 0.3
MANY = 30
# With rivals, closeness has a scale of its own, on which photos of other scenes seldom reach this. A few examples
# say little about a class's limits, so the threshold rises to it, but never past the median or the STRICTEST-th lowest.
CLOSE = 0.45
STRICTEST = 8
# With rivals, the threshold of a class whose photos cannot vouch for one another, as when it has only one. Among
# MANY_CLASSES or more, a stranger has more chances to resemble something.
CLOSE_TO_ONE, CLOSE_TO_ONE_OF_MANY = 0.25, 0.3
MANY_CLASSES = 12
# With rivals, photos of one scene have a mean cosine near 0.4, and a jumble such as a class `other` one near 0.08.
JUMBLED = 0.14


@dataclass(frozen=True)
class Rivals:
    """The built-in scenes, as a second opinion on whether two photos show the same.

    A photo's profile is the square root of its probability for each of them, so the product of two profiles is their
    overlap (the Bhattacharyya coefficient). A photo that some other scene claims has little overlap with a class's
    examples. No name is matched to a class, so a rival that means the same as a class speaks for it.
    """

    # Which of the model's extractors reads text.
    part: int
    # Its descriptors' products with these rows are logits.
    vectors: np.ndarray
    share: float = SHARE_WITH_FEW

    def profiles(self, descriptors: Sequence[np.ndarray]) -> np.ndarray:
        return np.sqrt(softmax(descriptors[self.part] @ self.vectors.T)).astype(np.float32)


@dataclass(frozen=True)
class Judges:
    """The photos that alone may set the thresholds, where the others have shaped the features."""

    rows: np.ndarray
    # So many of the last rows are no training photos. They are judged, and never kept as references.
    outsiders: int = 0


@dataclass(frozen=True)
class Familiarity:
    sketch: Sketch
    # Directions only, as int8, and the class number of each.
    references: np.ndarray
    labels: np.ndarray
    # None if there were too few photos to set one.
    threshold: float | None = None
    rivals: Rivals | None = None
    # By class number, in place of `threshold`. Only for a model with a catch-all class, or a class of one photo.
    class_thresholds: np.ndarray | None = None

    @classmethod
    def fit(
        cls,
        vectors: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray,
        root: bool,
        rivals: Rivals | None = None,
        descriptors: Sequence[np.ndarray] = (),
        judges: Judges | None = None,
        lenient: bool = False,
    ) -> "Familiarity":
        """`groups` holds a number for each photo, which photos that belong together share. `rivals` need the photos'
        `descriptors`, one stack per extractor. `lenient` gives one low threshold for all the classes."""
        trained = len(labels) - (judges.outsiders if judges else 0)
        kept, shortened = even_sample(labels[:trained], MOST_REFERENCES), Sketch(root).shortened
        if judges:
            kept = np.union1d(kept, judges.rows[:MOST_HELD_OUT])
            # As one group, the outsiders cannot vouch for one another.
            groups = np.where(np.arange(len(groups)) < trained, groups, -1)
        short = np.concatenate([shortened(vectors[kept[block]]) for block in blocks(len(kept), vectors[0].size)])
        centre = short.mean(axis=0, dtype=np.float64).astype(np.float32)
        if not labels.any():
            # The mean of a single class is all that its photos have in common.
            centre[:] = 0
        if rivals and np.median(np.bincount(labels)) >= MANY:
            rivals = replace(rivals, share=SHARE_WITH_MANY)
        points = _joined(unit_rows(short - centre), rivals, [own[kept] for own in descriptors])
        points *= 127 / np.maximum(np.abs(points).max(axis=1, keepdims=True), 1e-12)
        known = cls(Sketch(root, centre), np.rint(points).astype(np.int8), labels[kept].astype(np.int32), rivals=rivals)

        eligible = np.flatnonzero(np.isin(kept, judges.rows)) if judges else len(kept)
        held = np.random.default_rng(0).permutation(eligible)[:MOST_HELD_OUT]
        closeness = np.concatenate([known._held_out(held[rows], groups[kept]) for rows in blocks(len(held), len(kept))])
        known = replace(known, references=known.references[kept < trained], labels=known.labels[kept < trained])
        if lenient:
            return replace(known, threshold=_threshold(closeness, strict=False, flagged=SELDOM_FLAGGED))
        known = replace(known, threshold=_threshold(closeness, strict=rivals is not None))
        if rivals is None:
            return known
        return known._with_catch_alls(closeness, labels[kept[held]])._with_lone_classes(closeness, labels[kept[held]])

    def saved(self) -> tuple[dict[str, Any], Arrays]:
        assert self.sketch.centre is not None
        spec: dict[str, Any] = {"threshold": self.threshold, "root": self.sketch.root}
        arrays = {"centre": self.sketch.centre, "references": self.references, "labels": self.labels}
        if self.rivals:
            spec["rivals"] = {"part": self.rivals.part, "share": self.rivals.share}
            arrays["rivals"] = self.rivals.vectors
        if self.class_thresholds is not None:
            arrays["class_thresholds"] = self.class_thresholds
        return spec, arrays

    @classmethod
    def restore(cls, spec: Mapping[str, Any], arrays: Arrays) -> "Familiarity":
        return cls(
            sketch=Sketch(spec["root"], arrays["centre"]),
            references=arrays["references"],
            labels=arrays["labels"],
            threshold=spec["threshold"],
            rivals=Rivals(vectors=arrays["rivals"], **spec["rivals"]) if "rivals" in spec else None,
            class_thresholds=arrays.get("class_thresholds"),
        )

    def closeness(self, vectors: np.ndarray, descriptors: Sequence[np.ndarray] = ()) -> np.ndarray:
        """From −1 to 1. It is 1 for a copy of a reference, however lonely that is."""
        points, parts = _joined(self.sketch(vectors), self.rivals, descriptors), []
        for block in blocks(len(points), len(self.references)):
            nearest = largest(points[block] @ self._directions.T)
            closeness = (nearest.mean(axis=1) + (points[block] @ self._class_centres.T).max(axis=1)) / 2
            parts.append(np.where(nearest.max(axis=1) > COPY, 1, closeness))
        return np.concatenate(parts)

    def unfamiliar(
        self, vectors: np.ndarray, descriptors: Sequence[np.ndarray] = (), best: np.ndarray | None = None
    ) -> np.ndarray | None:
        """`best` holds the class that each photo is taken for."""
        if self.threshold is None:
            return None
        closeness = self.closeness(vectors, descriptors)
        if self.class_thresholds is None or best is None:
            return closeness < self.threshold
        return closeness < np.take_along_axis(self.class_thresholds, best, axis=0)

    def _with_catch_alls(self, held_out: np.ndarray, labels: np.ndarray) -> "Familiarity":
        """A catch-all's photos are close to nothing, and would lower the threshold of the real classes."""
        members = [self._directions[self.labels == label] for label in range(self.labels.max() + 1)]
        jumbled = np.array([len(own) > 2 and _mean_cosine(own) < JUMBLED for own in members])
        of_real_classes = _threshold(held_out[~jumbled[labels]], strict=True)
        if not jumbled.any() or of_real_classes is None:
            return self
        of_catch_alls = _threshold(held_out, strict=False) or 0.0
        return replace(self, class_thresholds=np.where(jumbled, of_catch_alls, of_real_classes))

    def _with_lone_classes(self, held_out: np.ndarray, labels: np.ndarray) -> "Familiarity":
        """New photos come less close to a class of one photo than to a larger one, and none can be held out to tell."""
        classes = self.labels.max() + 1
        fixed = CLOSE_TO_ONE if classes < MANY_CLASSES else CLOSE_TO_ONE_OF_MANY
        if self.threshold is None:
            # A single class is not centred, so its closeness has another scale.
            return replace(self, threshold=fixed) if classes > 1 else self
        lone = np.setdiff1d(labels, labels[np.isfinite(held_out)])
        if not len(lone):
            return self
        own = np.full(classes, self.threshold if self.class_thresholds is None else self.class_thresholds)
        own[lone] = fixed
        return replace(self, class_thresholds=own)

    def _held_out(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The closeness of these references to the others; −∞ for one that has too few others, or none of its class."""
        points, labels = self._directions[rows], self.labels[rows]
        cosines = held_out_cosines(points, groups[rows], self._directions, groups)
        to_centres = points @ self._class_centres.T
        for label in np.unique(labels):
            own, members = labels == label, self.labels == label
            classmates = np.isfinite(cosines[np.ix_(own, members)])
            centres = unit_rows(classmates @ self._directions[members])
            to_centres[own, label] = np.einsum("ij,ij->i", points[own], centres)
            to_centres[np.flatnonzero(own)[~classmates.any(axis=1)]] = -np.inf
        return (largest(cosines).mean(axis=1) + to_centres.max(axis=1)) / 2

    @cached_property
    def _directions(self) -> np.ndarray:
        return unit_rows(self.references.astype(np.float32))

    @cached_property
    def _class_centres(self) -> np.ndarray:
        sums = [self._directions[self.labels == label].sum(axis=0) for label in range(self.labels.max() + 1)]
        return unit_rows(np.array(sums))


def _joined(points: np.ndarray, rivals: Rivals | None, descriptors: Sequence[np.ndarray]) -> np.ndarray:
    """Unit vectors, with the photos' profiles beside them if there are rivals."""
    if rivals is None:
        return points
    return np.hstack([points * (1 - rivals.share) ** 0.5, rivals.profiles(descriptors) * rivals.share**0.5])


def _threshold(held_out: np.ndarray, strict: bool, flagged: float = FLAGGED) -> float | None:
    ordered = np.sort(held_out[np.isfinite(held_out)])
    if len(ordered) < LEAST_HELD_OUT:
        return None
    places = len(ordered) + 1
    lowest = float(ordered[max(1, int(flagged * places)) - 1])
    highest = float(ordered[min(STRICTEST, places // 2) - 1])
    return max(lowest, min(CLOSE, highest)) if strict else lowest


def _mean_cosine(directions: np.ndarray) -> float:
    """Over all pairs of different rows."""
    count = len(directions)
    return float(np.square(directions.sum(axis=0)).sum() - count) / (count * (count - 1))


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
