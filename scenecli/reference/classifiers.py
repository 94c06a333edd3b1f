"""The intersection kernel, the neighbour search and the vote, written as they are defined."""

from collections import Counter

import numpy as np
from PIL.Image import Image

from scenecli.classifiers import intersection as fast
from scenecli.classifiers.knn.classifier import vote
from scenecli.classifiers.knn.neighbours import Metric, index, search
from scenecli.features.resize import squash
from scenecli.reference.difference import Difference

_GRID, _PATCH, _K = 12, 16, 5


def intersection(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.array([[np.minimum(a, b).sum(dtype=np.float64) for b in right] for a in left])


def distance(query: np.ndarray, reference: np.ndarray, metric: Metric) -> float:
    query, reference = query.astype(np.float64), reference.astype(np.float64)
    if metric == "intersection":
        return 1 - np.minimum(query, reference).sum()
    if metric == "cosine":
        return 1 - query @ reference / (np.linalg.norm(query) * np.linalg.norm(reference))
    return float(np.linalg.norm(query - reference))


def majority(labels: list[int]) -> int:
    """The commonest of the labels, which are nearest first. Of several, the one that comes first."""
    counts = Counter(labels)
    return next(label for label in labels if counts[label] == max(counts.values()))


def check(image: Image) -> list[Difference]:
    """On the colour histograms of the image's patches. Every other patch is a reference, labelled by its strip."""
    levels = np.asarray(squash(image, _GRID * _PATCH)).astype(int) // 32
    colours = (levels @ [64, 8, 1]).reshape(_GRID, _PATCH, _GRID, _PATCH).swapaxes(1, 2).reshape(_GRID**2, -1)
    histograms = np.array([np.bincount(patch, minlength=512) / len(patch) for patch in colours], np.float32)
    queries, references = histograms[::2], histograms[1::2]
    labels = np.arange(len(references)) * 4 // len(references)

    gap = np.abs(fast.intersection(queries, references) - intersection(queries, references)).max()
    differences = [Difference("intersection kernel", "largest difference", float(gap), 1e-5)]
    wrong_votes = []
    for metric in ("euclidean", "cosine", "intersection"):
        found = search(index(references.copy(), labels, metric), queries, metric, _K)
        literal = np.array([[distance(query, reference, metric) for reference in references] for query in queries])
        # Equal distances may come in either order, so the distances are compared and not the rows.
        gap = np.abs(np.take_along_axis(literal, found.rows, axis=1) - np.sort(literal, axis=1)[:, :_K]).max()
        differences.append(Difference(f"nearest neighbours, {metric}", "largest difference", float(gap), 1e-3))
        winners = vote(found, _K, np.ones(4)).argmax(axis=1)
        wrong_votes.append(winners != [majority(voters) for voters in labels[found.rows].tolist()])
    return [*differences, Difference("neighbours' vote", "share of labels that differ", float(np.mean(wrong_votes)), 0)]
