"""Cross-validation: every labelled photo is scored once, by a model that was tuned and fitted without it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from scenecli.errors import UsageError
from scenecli.jobs.training.selection import Selection, apart, labels_of
from scenecli.sources.labels import natural_order
from scenecli.sources.split import assign_folds
from scenecli.wording import some
from store.images import Photo


def cross_validation(whole: Selection, folds: int, seed: int) -> list[Selection]:
    """The training and test photos of each fold. With as many folds as units, each fold is one unit."""
    known = [photo for photo in whole.train if not photo.guessed]
    units = [photo.unit for photo in known]
    if folds > len(set(units)):
        raise UsageError(f"There can be at most {len(set(units)):,} folds, {_why_so_few(known)}. Lower --folds.")
    fold_of = assign_folds(labels_of(known), [photo.hash for photo in known], units, folds, seed, whole.multi_label)
    tests = [[photo for photo, own in zip(known, fold_of, strict=True) if own == fold] for fold in range(folds)]
    return [replace(whole, train=apart(whole.train, test), val=[], test=test) for test in tests]


def _why_so_few(photos: Sequence[Photo]) -> str:
    groups: dict[str, set[str]] = defaultdict(set)
    for photo in photos:
        groups[photo.unit] |= {photo.group_name} if photo.group_name else set()
    if linked := next((names for names in groups.values() if len(names) > 1), None):
        return f"since the groups {some(natural_order(linked))} share a photo, or relatives, and so stay together"
    if len(groups) == len(photos):
        return "one for each labelled photo"
    return "since relatives and the photos of one group stay together"
