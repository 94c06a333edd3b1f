"""Exact search for the nearest labelled vectors.

The distances from a query q to a reference r are ‖q − r‖, 1 − cos(q, r), and Σq − Σ min(q, r) for intersection.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from scenecli.classifiers.gram import mean_vector
from scenecli.features.base import Arrays

Metric = Literal["euclidean", "cosine", "intersection"]
# Callers search in blocks of queries that make about this many distances.
SEARCH_VALUES = 8_000_000


@dataclass(frozen=True)
class Neighbours:
    # Each (queries, k), nearest first.
    rows: np.ndarray
    labels: np.ndarray
    # (queries, classes): how far the nearest reference of each class is.
    class_distances: np.ndarray


def index(vectors: np.ndarray, labels: np.ndarray, metric: Metric) -> Arrays:
    """The references, as `search` needs them. The labels must be sorted and miss no class. Takes over `vectors`."""
    references = {"vectors": vectors, "labels": labels.astype(np.int32)}
    if metric == "euclidean":
        # ‖q‖² + ‖r‖² − 2q·r loses its digits far from the origin.
        references["centre"] = mean_vector(vectors)
        vectors -= references["centre"]
    return references | {"norms": _norms(vectors)}


def search(
    references: Arrays, queries: np.ndarray, metric: Metric, k: int, allowed: np.ndarray | None = None
) -> Neighbours:
    """The k nearest of the `allowed` references, or all of those if they are fewer."""
    distances = _distances(references, queries, metric)
    furthest = distances.max(axis=1, keepdims=True)
    if allowed is not None:
        distances += np.where(allowed, np.float32(0), np.float32(np.inf))
    k = min(k, distances.shape[1] if allowed is None else int(allowed.sum()))
    nearest = np.sort(np.argpartition(distances, k - 1, axis=1)[:, :k], axis=1)
    order = np.argsort(np.take_along_axis(distances, nearest, axis=1), axis=1, kind="stable")
    nearest = np.take_along_axis(nearest, order, axis=1)

    labels = references["labels"]
    class_starts = np.searchsorted(labels, np.arange(labels[-1] + 1))
    class_distances = np.minimum(np.minimum.reduceat(distances, class_starts, axis=1), furthest)
    return Neighbours(nearest, labels[nearest], class_distances)


def _norms(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _distances(references: Arrays, queries: np.ndarray, metric: Metric) -> np.ndarray:
    vectors, norms = references["vectors"], references["norms"]
    if metric == "intersection":
        from scenecli.classifiers.intersection import intersection

        return np.maximum(queries.sum(axis=1, keepdims=True) - intersection(queries, vectors), 0)
    if metric == "cosine":
        cosines = queries @ vectors.T / np.maximum(_norms(queries)[:, None] * norms, 1e-30)
        return np.maximum(1 - cosines, 0)
    centred = queries - references["centre"]
    squares = (-2 * centred) @ vectors.T
    squares += norms**2
    squares += _norms(centred)[:, None] ** 2
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
