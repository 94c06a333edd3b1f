"""Work that is too cheap to store and too dear to do ten times: a sweep keeps it in memory from trial to trial."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Training
from scenecli.classifiers.knn.classifier import Knn, reference_rows, vote
from scenecli.classifiers.knn.neighbours import SEARCH_VALUES, Neighbours, search
from scenecli.classifiers.tuning import stack_scores
from scenecli.features.base import Arrays
from scenecli.parallel import blocks, parallel_map
from scenecli.progress import Progress

T = TypeVar("T")


class SweepCache:
    """What was worked out from the latest vectors. Other vectors clear it, so it never holds more than one set."""

    def __init__(self) -> None:
        self._source: Any = None
        self._kept: dict[Hashable, Any] = {}

    def turn_to(self, source: Any) -> None:
        """`source` is all that shapes the vectors."""
        if source != self._source:
            self._source, self._kept = source, {}

    def once(self, name: Hashable, compute: Callable[[], T]) -> T:
        if name not in self._kept:
            self._kept[name] = compute()
        return self._kept[name]

    def fit(self, classifier: Classifier[Any], training: Training, progress: Progress) -> Fit:
        return classifier.fit(training, progress)

    def training_scores(self, classifier: Classifier[Any], arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        return classifier.scores(arrays, vectors)


class NeighbourCache(SweepCache):
    """One search, for the largest of the `ks`, serves them all."""

    def __init__(self, ks: Iterable[int]) -> None:
        super().__init__()
        self._ks = set(ks)

    def fit(self, classifier: Classifier[Any], training: Training, progress: Progress) -> Fit:
        if not (isinstance(classifier, Knn) and classifier.settings.k in self._ks):
            return super().fit(classifier, training, progress)
        # With nothing held out, fitting only indexes the references.
        unheld = replace(training, holdouts=[])
        fit = self.once(replace(classifier.settings, k=None), lambda: classifier.fit(unheld, Progress()))
        references = reference_rows(training)
        progress.stage("Finding neighbours")
        parts = [
            self._votes(classifier, fit.arrays, number, training.vectors, held.held, np.isin(references, held.fit))
            for number, held in enumerate(training.holdouts)
        ]
        return replace(fit, held_scores=stack_scores(parts, len(training.task.classes)))

    def training_scores(self, classifier: Classifier[Any], arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        if not (isinstance(classifier, Knn) and classifier.settings.k in self._ks):
            return super().training_scores(classifier, arrays, vectors)
        return self._votes(classifier, arrays, "train", vectors, np.arange(len(vectors)), None)

    def _votes(
        self,
        knn: Knn,
        arrays: Arrays,
        name: Hashable,
        vectors: np.ndarray,
        rows: np.ndarray,
        allowed: np.ndarray | None,
    ) -> np.ndarray:
        def nearest(block: slice) -> Neighbours:
            return search(arrays, vectors[rows[block]], knn.metric, max(self._ks), allowed)

        # Quarters at least, so that a single fold keeps several cores busy.
        width = max(arrays["vectors"].shape)
        pieces = blocks(len(rows), width, min(SEARCH_VALUES, len(rows) * width // 4 + 1))
        found = self.once((knn.metric, name), lambda: list(parallel_map(nearest, pieces)))
        return np.concatenate([vote(each, knn.settings.k or 1, arrays["votes"]) for each in found])
