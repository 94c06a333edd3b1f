"""Which photos a model learns from, and which judge it while it is tuned."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from scenecli.classifiers.base import Holdout
from scenecli.errors import SceneError, UsageError
from scenecli.jobs.job import Job
from scenecli.sources.labels import natural_order
from scenecli.sources.split import assign_folds, draw
from scenecli.wording import counted, some
from store.images import Photo

FOLDS = 5
# This many held-out photos fix an accuracy to within a point, and each further fold would cost another fit.
ENOUGH_HELD_OUT = 10_000


@dataclass(frozen=True)
class Selection:
    """Sorted by content, so that no result depends on what the files are called."""

    train: list[Photo]
    val: list[Photo]
    # Only for a run that has a test set of its own, in place of the dataset's. Training never opens these.
    test: list[Photo] = field(default_factory=list)

    @property
    def classes(self) -> list[str]:
        return natural_order(set(labels_of(self.train)))

    def among(self, usable: Sequence[Photo]) -> "Selection":
        return self.without({photo.hash for photo in (*self.train, *self.val)} - {photo.hash for photo in usable})

    def without(self, hashes: Collection[str]) -> "Selection":
        """Less some content, and less the val photos of any class that leaves with it."""
        train = [photo for photo in self.train if photo.hash not in hashes]
        classes = set(labels_of(train))
        if len(classes) < 2:
            held = f"only one class, {classes.pop()}" if classes else "no usable photos"
            raise SceneError(f"The train split has {held}. A classifier needs photos of two classes or more.")
        val = [photo for photo in self.val if photo.hash not in hashes and photo.label in classes]
        return Selection(train, val, self.test)


def labels_of(photos: Sequence[Photo]) -> list[str]:
    return [photo.label or "" for photo in photos]


def select(
    job: Job, photos: Sequence[Photo], seed: int, per_class: int | None = None, use_all: bool = False
) -> Selection:
    """The train and val photos, with all that is odd about them said before any work."""
    if per_class is not None and per_class < 1:
        raise UsageError(f"--per-class must be at least 1, not {per_class}.")
    labelled = sorted((photo for photo in photos if photo.label), key=lambda photo: (photo.hash, photo.label))
    if not labelled:
        raise SceneError("No photo here has a label. Begin with `scene label --suggest 20`, or name another --dataset.")
    if not (use_all or any(photo.split == "train" for photo in labelled)):
        raise SceneError("No photo is in the train split. Add some, or deal new splits with `scene split --test 20`.")
    train = _without_conflicts(job, [photo for photo in labelled if use_all or photo.split == "train"])
    val = [photo for photo in labelled if not use_all and photo.split == "val"]
    if per_class is not None:
        train, val = (_drawn(own, per_class, seed) for own in (train, val))

    seen = {photo.hash for photo in train}
    if copies := sum(photo.hash in seen for photo in val):
        job.note(f"Left out of validation, as copies of training photos: {counted(copies, 'photo')}.")
    selection = Selection(train, [photo for photo in val if photo.hash not in seen]).without(())

    sizes = Counter(labels_of(train))
    if untrained := natural_order(set(labels_of(labelled)) - set(sizes)):
        job.note(f"No training photos, so never predicted: {some(untrained, 10)}.")
    if not use_all and all(photo.split == "train" for photo in labelled):
        job.note("Every photo is in train, so `evaluate` has none to score. `scene split --test 20` sets some aside.")
    trained_groups = {photo.group_name for photo in train if photo.group_name and not use_all}
    if shared := natural_order(
        {p.group_name for p in labelled if p.split != "train" and p.group_name} & trained_groups
    ):
        job.note(f"Groups in train and another split flatter the scores: {some(shared)}. `scene split` mends that.")
    if single := natural_order(name for name, size in sizes.items() if size == 1):
        job.note(f"Only one training photo: {some(single, 10)}.")
    return selection


def holdouts(selection: Selection, views: int, share: float | None, seed: int) -> list[Holdout]:
    """How a classifier is tuned. Rows run: the train photos, each extra view of them in turn, then the val photos.

    A view is fitted on when its original is, and is never held out.
    """
    train, count = selection.train, len(selection.train)
    rows = np.arange(count * (1 + views))
    if selection.val:
        return [Holdout(rows, len(rows) + np.arange(len(selection.val)))]
    # One holdout of 15% is three folds of twenty.
    folds, held_together = (FOLDS, 1) if share is None else (20, round(20 * share))
    groups = [photo.group_name for photo in train]
    fold_of = np.array(assign_folds(labels_of(train), [photo.hash for photo in train], groups, folds, seed))
    masks = [fold_of == fold for fold in range(folds)] if share is None else [fold_of % folds < held_together]
    masks = masks[: 1 + np.searchsorted(np.cumsum([held.sum() for held in masks]), ENOUGH_HELD_OUT)]
    labels = np.array(labels_of(train), object)
    # With one photo a class, every held-out photo would be of a class that its fit never saw.
    if len(set(labels)) == count:
        return []
    return [
        Holdout(rows[np.tile(~held, 1 + views)], np.flatnonzero(held))
        for held in masks
        if held.any() and len(set(labels[~held])) > 1
    ]


def _drawn(photos: list[Photo], per_class: int, seed: int) -> list[Photo]:
    rows = draw(labels_of(photos), [photo.hash for photo in photos], per_class, True, seed)
    return [photos[row] for row in sorted(rows)]


def _without_conflicts(job: Job, photos: list[Photo]) -> list[Photo]:
    labels = defaultdict(set)
    for photo in photos:
        labels[photo.hash].add(photo.label)
    if conflicts := [photo.path for photo in photos if len(labels[photo.hash]) > 1]:
        job.note(f"Left out of training, as the same photo under two labels: {some(conflicts, 6)}.")
    return [photo for photo in photos if len(labels[photo.hash]) == 1]
