"""Which photos a model learns from, and which judge it while it is tuned."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from scenecli.analysis.label_metrics import label_flags
from scenecli.classifiers.base import Holdout
from scenecli.command_line import dataset_flag
from scenecli.errors import SceneError, UsageError
from scenecli.jobs.datasets.units import with_units
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.job import Job
from scenecli.label_sets import members, names_of
from scenecli.sources.labels import class_order, natural_order
from scenecli.sources.split import assign_folds, draw
from scenecli.wording import counted, short_path, some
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
    least_classes: int = 2
    # The classes that the dataset's lists give as numbers, in that order.
    numbered: Sequence[str] = ()
    # Only in fine-tuning: the units that the backbone does not learn from. They alone may judge the model.
    unlearned: frozenset[str] = frozenset()
    multi_label: ClassVar[bool] = False

    @property
    def classes(self) -> list[str]:
        return class_order(self.sizes(self.train), self.numbered)

    @classmethod
    def sizes(cls, photos: Sequence[Photo]) -> Counter[str]:
        """How many of the photos each class has."""
        return Counter(name for photo in photos for name in names_of(photo.label, cls.multi_label))

    @staticmethod
    def drawn(photos: Sequence[Photo], per_class: int, seed: int) -> list[Photo]:
        rows = draw(labels_of(photos), [photo.hash for photo in photos], per_class, True, seed)
        return [photos[row] for row in sorted(rows)]

    def targets(self, photos: Sequence[Photo]) -> np.ndarray:
        """Their labels, as `Training.labels` holds them."""
        numbers = {name: number for number, name in enumerate(self.classes)}
        return np.array([numbers[name] for name in labels_of(photos)])

    def can_validate(self) -> bool:
        """With one scene a class, every photo held out of train would be of a class that its fit never saw."""
        scenes = {(photo.label, photo.unit) for photo in self.train if not photo.guessed}
        return len(self.classes) > 1 and (bool(self.val) or len(scenes) > len({label for label, _ in scenes}))

    @property
    def learned(self) -> list[Photo]:
        return [photo for photo in self.train if photo.unit not in self.unlearned]

    @property
    def held(self) -> list[Photo]:
        return [photo for photo in (*self.train, *self.val) if photo.unit in self.unlearned and not photo.guessed]

    def described_by(self, views: Sequence[Descriptors]) -> "Selection":
        """Cache the descriptors, and leave out the photos that have none. Only train photos have extra views."""
        selection = self.among(views[0].fill([*self.train, *self.val]))
        for view in views[1:]:
            selection = selection.among([*view.fill(selection.train), *selection.val])
        return selection

    def among(self, usable: Sequence[Photo]) -> "Selection":
        return self.without({photo.hash for photo in (*self.train, *self.val)} - {photo.hash for photo in usable})

    def without(self, hashes: Collection[str]) -> "Selection":
        """Less some content, and less the val photos of any class that leaves with it."""
        train = [photo for photo in self.train if photo.hash not in hashes]
        classes = set(labels_of(train))
        if len(classes) < self.least_classes:
            held = f"only one class, {classes.pop()}" if classes else "no usable photos"
            raise SceneError(
                f"The train split has {held}. A classifier needs photos of two classes or more; only a single run, "
                "with a method that has clip, such as the default, can learn just one."
            )
        val = [photo for photo in self.val if photo.hash not in hashes and photo.label in classes]
        return replace(self, train=train, val=val)


class LabelSetSelection(Selection):
    """Of a multi-label dataset, where a class is a label that a photo may have."""

    multi_label = True

    @staticmethod
    def drawn(photos: Sequence[Photo], per_class: int, seed: int) -> list[Photo]:
        """So many photos of each label, and so many with none. One that is drawn for a label brings its others."""
        pairs = [(row, name) for row, label in enumerate(labels_of(photos)) for name in members(label) or ("",)]
        taken = draw([name for _, name in pairs], [photos[row].hash for row, _ in pairs], per_class, True, seed)
        return [photos[row] for row in sorted({pairs[place][0] for place in taken})]

    def targets(self, photos: Sequence[Photo]) -> np.ndarray:
        return label_flags(map(members, labels_of(photos)), self.classes)

    def can_validate(self) -> bool:
        scenes = {photo.unit: photo for photo in self.train if not photo.guessed}
        return bool(self.val) or max(self.sizes(list(scenes.values())).values(), default=0) > 1

    def without(self, hashes: Collection[str]) -> Selection:
        train, val = ([photo for photo in own if photo.hash not in hashes] for own in (self.train, self.val))
        if len(set(labels_of(train))) < 2:
            held = "the same labels on every photo" if train else "no usable photos"
            raise SceneError(f"The train split has {held}. A label is learned from photos with it and photos without.")
        return replace(self, train=train, val=val)


def labels_of(photos: Sequence[Photo]) -> list[str]:
    return [photo.label or "" for photo in photos]


def apart(photos: Sequence[Photo], others: Sequence[Photo]) -> list[Photo]:
    """Those that share no unit with any of the `others`."""
    units = {photo.unit for photo in others}
    return [photo for photo in photos if photo.unit not in units]


def select(
    job: Job,
    photos: Sequence[Photo],
    seed: int,
    per_class: int | None = None,
    use_all: bool = False,
    single_class: bool = False,
    multi_label: bool = False,
    dataset: str | None = None,
) -> Selection:
    """The train and val photos, with all that is odd about them said before any work. `single_class` allows one."""
    if per_class is not None and per_class < 1:
        raise UsageError(f"--per-class must be at least 1, not {per_class}.")
    flag = dataset_flag(dataset)
    labelled = [photo for photo in with_units(job.store, photos, job) if photo.label]
    labelled.sort(key=lambda photo: (photo.hash, photo.label))
    if not labelled:
        raise SceneError(
            f"No photo here has a label. Begin with `scene label --suggest 20{flag}`, take the folders' names as "
            f"labels with `scene add FOLDER --labelled{flag}`, or name another --dataset."
        )
    if not (use_all or any(photo.split == "train" for photo in labelled)):
        raise SceneError(f"No photo is in the train split. Add some, or split anew with `scene split --test 20{flag}`.")
    train = _without_conflicts(job, [photo for photo in labelled if use_all or photo.split == "train"])
    val = [photo for photo in labelled if not use_all and photo.split == "val" and not photo.guessed]
    kind = LabelSetSelection if multi_label else Selection
    if per_class is not None:
        train, val = (kind.drawn(own, per_class, seed) for own in (train, val))

    unseen = apart(val, train)
    if related := len(val) - len(unseen):
        job.note(f"Left out of validation, as relatives of training photos: {counted(related, 'photo')}.")
    sizes = kind.sizes(train)
    selection = kind(train, unseen, least_classes=1 if single_class and len(sizes) == 1 else 2).without(())
    if untrained := natural_order(set(kind.sizes(labelled)) - set(sizes)):
        job.note(f"No training photos, so never predicted: {some(untrained, 10)}.")
    if not use_all and all(photo.split == "train" for photo in labelled):
        job.note(f"Every photo is in train, so none is left to score. `scene split --test 20{flag}` sets some aside.")
    if all(photo.guessed for photo in train):
        job.note("Every training label is a model's guess, so none can validate it. Confirm some with `scene label`.")
    if single := natural_order(name for name, size in sizes.items() if size == 1):
        job.note(f"Only one training photo: {some(single, 10)}.")
    if multi_label and (constant := natural_order(name for name, size in sizes.items() if size == len(train))):
        job.note(f"On every training photo, so given to every photo that is not unknown: {some(constant, 10)}.")
    return selection


def holdouts(selection: Selection, views: int, share: float | None, seed: int) -> list[Holdout]:
    """How a classifier is tuned. Rows run: the train photos, each extra view of them in turn, then the val photos.

    A view is fitted on when its original is. Neither a view nor a model's guess is ever held out.
    """
    train, count = selection.train, len(selection.train)
    rows = np.arange(count * (1 + views))
    if not selection.can_validate():
        return []
    if selection.val:
        return [Holdout(rows, len(rows) + np.arange(len(selection.val)))]
    labels, known = np.array(labels_of(train), object), np.array([not photo.guessed for photo in train])
    if selection.unlearned:
        held = np.array([photo.unit in selection.unlearned for photo in train])
        return [Holdout(rows[np.tile(~held, 1 + views)], np.flatnonzero(held & known))]
    units = {photo.unit for photo in train if not photo.guessed}

    # One holdout of 15% is three folds of twenty.
    folds, held_together = (FOLDS, 1) if share is None else (20, round(20 * share))
    # A guess is left out of a fit along with its relatives. One with none belongs to no fold, and is always fitted on.
    placed = [row for row, photo in enumerate(train) if photo.unit in units]
    fold_of = np.full(count, folds)
    hashes, ties = [train[row].hash for row in placed], [train[row].unit for row in placed]
    fold_of[placed] = assign_folds(list(labels[placed]), hashes, ties, folds, seed, selection.multi_label)
    masks = [fold_of == fold for fold in range(folds)] if share is None else [fold_of < held_together]
    masks = masks[: 1 + np.searchsorted(np.cumsum([(held & known).sum() for held in masks]), ENOUGH_HELD_OUT)]
    return [
        Holdout(rows[np.tile(~held, 1 + views)], np.flatnonzero(held & known))
        for held in masks
        if held.any() and len(set(labels[~held])) > 1
    ]


def _without_conflicts(job: Job, photos: list[Photo]) -> list[Photo]:
    labels = defaultdict(set)
    for photo in photos:
        labels[photo.hash].add(photo.label)
    if conflicts := [short_path(photo.path) for photo in photos if len(labels[photo.hash]) > 1]:
        job.note(f"Left out of training, as the same photo under two labels: {some(conflicts, 6)}.")
    return [photo for photo in photos if len(labels[photo.hash]) == 1]
