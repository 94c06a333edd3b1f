"""The majority of the k nearest training photos. A tie goes to the tied class that has the nearest one.

Votes alone make a poor confidence, and at k = 1 none. So a class c scores its shortfall from the winner w, in votes
and in the distance d to its nearest photo:

    −(k − 1)/k · (votes_w − votes_c) / all votes − 8·max(0, (d_c − d_w) / (d_c + d_w))
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Task, Training
from scenecli.classifiers.knn.neighbours import SEARCH_VALUES, Metric, Neighbours, index, search
from scenecli.classifiers.pairing import need_histograms, need_vectors
from scenecli.classifiers.tuning import ClassWeight, accuracy, class_weight_setting, row_weights, stack_scores
from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.errors import UsageError
from scenecli.features.base import Arrays
from scenecli.parallel import blocks, parallel_map
from scenecli.progress import Progress

K_CHOICES = (1, 3, 5, 7, 9, 11, 15, 21, 31)
# Keeps the winner ahead of a class that ties with it in both votes and distance.
_LEAD = 1e-6
# Relative distances are small beside shares of the vote. Between 4 and 10 gave the least held-out log loss.
_DISTANCE_WEIGHT = 8


@dataclass(frozen=True)
class KnnSettings:
    k: int | None = setting(None, "Neighbours that vote; auto chooses on validation.", least=1)
    metric: Literal["euclidean", "cosine", "intersection"] | None = setting(
        None, "How nearness is measured; auto is intersection for histograms, else euclidean."
    )
    class_weight: ClassWeight = class_weight_setting()  # noqa: RUF009


def reference_rows(training: Training) -> np.ndarray:
    """The training rows in the order that a model keeps them: by class."""
    return training.train[np.argsort(training.labels[training.train], kind="stable")]


def votes_per_photo(labels: np.ndarray, class_weight: ClassWeight) -> np.ndarray:
    """By class. Whole numbers, so classes of about one size vote equally and a tie stays a tie."""
    counts = np.bincount(labels)
    return np.round(counts.max() / counts) if class_weight == "balanced" else np.ones(len(counts))


def vote(neighbours: Neighbours, k: int, votes: np.ndarray) -> np.ndarray:
    voters = neighbours.labels[:, :k]
    rows = np.arange(len(voters))[:, None]
    tally = np.zeros(neighbours.class_distances.shape)
    np.add.at(tally, (rows, voters), votes[voters])
    # The voters are in order of distance, and argmax takes the first of equals.
    winner = voters[rows, tally[rows, voters].argmax(axis=1)[:, None]]

    fewer_votes = (k - 1) / k * (tally[rows, winner] - tally) / tally.sum(axis=1, keepdims=True)
    distances, winning = neighbours.class_distances, neighbours.class_distances[rows, winner]
    further = np.maximum(0, distances - winning) / np.maximum(distances + winning, 1e-30)
    scores = -(fewer_votes + _DISTANCE_WEIGHT * further + _LEAD)
    scores[rows, winner] = 0
    return scores.astype(np.float32)


class Knn(Classifier[KnnSettings]):
    Settings = KnnSettings

    def __init__(self, settings: KnnSettings, task: Task, runtime: Runtime) -> None:
        super().__init__(settings, task, runtime)
        need_vectors("knn", task)
        self.metric: Metric = settings.metric or ("intersection" if task.kind == "histogram" else "euclidean")
        if self.metric == "intersection":
            need_histograms(task, "Use metric=euclidean or metric=cosine.")
        if settings.k is not None and settings.k > task.images:
            raise UsageError(f"k={settings.k} is more neighbours than the {task.images} training photos. Lower k.")

    @property
    def remedy(self) -> str:
        return "Lower k, or try another method." if (self.settings.k or 1) > 1 else "Try another method."

    def fit(self, training: Training, progress: Progress) -> Fit:
        classes = len(self.task.classes)
        train = reference_rows(training)
        arrays = index(training.vectors[train], training.labels[train], self.metric)
        votes = arrays["votes"] = votes_per_photo(arrays["labels"], self.settings.class_weight)
        fewest = min((len(holdout.fit) for holdout in training.holdouts), default=1)
        choices = [self.settings.k] if self.settings.k else [k for k in K_CHOICES if k <= fewest]

        def search_held(job: tuple[np.ndarray, np.ndarray]) -> Neighbours:
            held, allowed = job
            return search(arrays, training.vectors[held], self.metric, max(choices), allowed)

        jobs = [
            (holdout.held[rows], allowed)
            for holdout in training.holdouts
            for allowed in [np.isin(train, holdout.fit)]
            for rows in blocks(len(holdout.held), max(arrays["vectors"].shape), SEARCH_VALUES)
        ]
        progress.stage("Finding neighbours", len(training.held))
        found = []
        for neighbours in parallel_map(search_held, jobs):
            found.append(neighbours)
            progress.advance(len(neighbours.labels))

        def held_scores(k: int) -> np.ndarray:
            return stack_scores([vote(neighbours, k, votes) for neighbours in found], classes)

        k = choices[0]
        if len(choices) > 1:
            labels = training.labels[training.held]
            weights = row_weights(labels, self.settings.class_weight)
            k = max(choices, key=lambda k: accuracy(held_scores(k), labels, weights))
        chosen: dict[str, int | str] = {} if self.settings.k else {"k": k}
        if self.settings.metric is None:
            chosen["metric"] = self.metric
        return Fit(arrays, held_scores(k), chosen)

    def scores(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        k = self.settings.k or 1
        parts = [
            vote(search(arrays, vectors[rows], self.metric, k), k, arrays["votes"])
            for rows in blocks(len(vectors), max(arrays["vectors"].shape), SEARCH_VALUES)
        ]
        return stack_scores(parts, len(self.task.classes))
