"""How well several labels a photo are given. Every array has a row for each photo and a column for each label."""

from collections.abc import Iterable, Sequence

import numpy as np

from scenecli.analysis.metrics import wilson_interval
from scenecli.results.label_sets import LabelScore
from scenecli.results.scoring import Scored


def label_flags(photos: Iterable[Iterable[str]], classes: Sequence[str]) -> np.ndarray:
    """From the names of each photo's labels. One that is not among the `classes` is passed over."""
    place, photos = {name: number for number, name in enumerate(classes)}, list(photos)
    flags = np.zeros((len(photos), len(classes)), bool)
    for row, names in enumerate(photos):
        flags[row, [place[name] for name in names if name in place]] = True
    return flags


def precision_and_recall(has: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of one label that some photo has, at each distinct score from the highest down."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.append(scores[order][1:] != scores[order][:-1], True))
    found = np.cumsum(has[order])[ends]
    return found / (ends + 1), found / found[-1]


def average_precision(has: np.ndarray, scores: np.ndarray) -> float:
    """The mean precision at the photos that have the label, without interpolation."""
    precision, recall = precision_and_recall(has, scores)
    return float(precision @ np.diff(recall, prepend=0))


def best_f1(has: np.ndarray, scores: np.ndarray) -> float:
    precision, recall = precision_and_recall(has, scores)
    return float(np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12)))


def label_scores(classes: Sequence[str], true: np.ndarray, given: np.ndarray, scores: np.ndarray) -> list[LabelScore]:
    columns = ((true & given).sum(0).tolist(), true.sum(0).tolist(), given.sum(0).tolist())
    return [
        LabelScore(
            class_=name,
            images=images,
            precision=right / called if called else None,
            recall=right / images if images else None,
            f1=2 * right / (images + called) if images + called else None,
            average_precision=average_precision(true[:, number], scores[:, number]) if images else None,
            given=called,
        )
        for number, (name, right, images, called) in enumerate(zip(classes, *columns, strict=True))
    ]


def mean_average_precision(labels: Sequence[LabelScore]) -> float | None:
    """Over the labels that some photo has."""
    return mean_of(row.average_precision for row in labels)


def macro_f1(labels: Sequence[LabelScore]) -> float | None:
    """Over the labels that some photo has or was given."""
    return mean_of(row.f1 for row in labels)


def mean_interval(mean: float | None, labels: Sequence[LabelScore], scored: Scored) -> list[float] | None:
    """The 95% interval of a mean over the labels.

    A label's figure varies about as a proportion of its own photos does (Boyd et al., 2013). So this is Wilson's
    interval at K² / Σ 1/nₖ photos, which rare labels widen, and at no more photos than there are unrelated ones.
    """
    sizes = [row.images for row in labels if row.images]
    if mean is None or not sizes:
        return None
    effective = (
        min(scored.images, len(sizes) ** 2 / sum(1 / size for size in sizes)) * scored.independent / scored.images
    )
    return wilson_interval(mean * effective, effective)


def mean_of(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
