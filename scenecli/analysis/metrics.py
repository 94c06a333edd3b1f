"""Accuracy, its uncertainty, and how well confidence tracks it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from scenecli.results.scoring import ClassScore, Coverage
from scenecli.wording import as_threshold

Z_95 = 1.959964
CALIBRATION_BINS = 15
COVERAGES = (1.0, 0.95, 0.9, 0.8, 0.5)


def confusion_matrix(classes: Sequence[str], pairs: Iterable[tuple[str, str]]) -> np.ndarray:
    """Each pair is a photo's true and predicted class."""
    place = {name: number for number, name in enumerate(classes)}
    true, predicted = np.array([(place[label], place[answer]) for label, answer in pairs]).T
    count = len(classes)
    return np.bincount(true * count + predicted, minlength=count * count).reshape(count, count)


def class_scores(classes: Sequence[str], confusion: np.ndarray) -> list[ClassScore]:
    columns = (confusion.diagonal().tolist(), confusion.sum(1).tolist(), confusion.sum(0).tolist())
    return [
        ClassScore(name, images, _share(right, images), _share(right, called), _share(2 * right, images + called))
        for name, right, images, called in zip(classes, *columns, strict=True)
    ]


def wilson_interval(right: float, total: float) -> list[float]:
    """The 95% score interval of a proportion (Wilson, 1927)."""
    centre = (right + Z_95**2 / 2) / (total + Z_95**2)
    half = Z_95 * math.sqrt(right * (total - right) / total + Z_95**2 / 4) / (total + Z_95**2)
    return [max(0.0, centre - half), min(1.0, centre + half)]


def mean_class_accuracy(confusion: np.ndarray, independent: float = 1.0) -> tuple[float, list[float]]:
    """The mean over the classes that have photos, with its 95% interval.

    The interval is Wilson's, at the number of photos that would give a plain accuracy the same variance if all
    classes were equally hard: K² / Σ 1/nₖ. Small classes therefore widen it. `independent` is the share of the
    photos that count as separate trials.
    """
    images = confusion.sum(1)
    present = images > 0
    mean = float((confusion.diagonal()[present] / images[present]).mean())
    effective = independent * float(present.sum() ** 2 / (1 / images[present]).sum())
    return mean, wilson_interval(mean * effective, effective)


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """Expected calibration error: the gap between confidence and accuracy, averaged over bins of equal width."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def accuracy_by_coverage(
    confidence: np.ndarray, right: np.ndarray, shares: Sequence[float] = COVERAGES
) -> list[Coverage]:
    """Each cut is rounded as it is printed, and keeps all that reach it, so a row can cover more than was asked."""
    descending = np.sort(confidence)[::-1]
    cuts = dict.fromkeys(float(as_threshold(descending[math.ceil(share * len(right)) - 1])) for share in shares)
    return [Coverage(float((confidence >= cut).mean()), cut, float(right[confidence >= cut].mean())) for cut in cuts]


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
