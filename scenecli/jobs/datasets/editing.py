"""What every command that changes a dataset's photos needs: its turn, the photos that were named, and saving."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from scenecli.jobs.datasets.albums import with_copies_marked
from scenecli.jobs.datasets.units import with_splits
from scenecli.label_sets import joined, names_of
from scenecli.paths import Speller
from scenecli.progress import Progress
from scenecli.sources.labels import class_key
from store import images
from store.database import Store
from store.datasets import Dataset
from store.images import Photo
from store.labels import Edit
from store.locks import locked

DEFAULT_SHARES = {"train": 0.8, "test": 0.2}


class Saved(NamedTuple):
    dataset: Dataset
    # Each photo that changed: as it was, unless it is new, and as it is.
    changes: list[tuple[Photo | None, Photo]]
    # All of them, as they are.
    photos: list[Photo]


def editing(store: Store) -> AbstractContextManager[None]:
    """Held while a dataset's photos are read, compared and written back, so that two commands take turns."""
    store.check_writable()
    return locked(store.beside("locks") / "datasets", store.notify, "reading or changing a dataset")


def photos_at(photos: Sequence[Photo], paths: Sequence[str]) -> tuple[list[Photo], list[str]]:
    """The photos that are among `paths` or in a folder that is, and the paths that name none."""
    found, strangers = _photos_at(photos, paths, str)
    # Asking the disk how it spells every photo is slow, and seldom needed.
    return _photos_at(photos, paths, Speller()) if strangers else (found, strangers)


def _photos_at(
    photos: Sequence[Photo], paths: Sequence[str], spelled: Callable[[str], str]
) -> tuple[list[Photo], list[str]]:
    by_path = {spelled(photo.path): photo for photo in sorted(photos, key=lambda photo: photo.state == "present")}
    found: dict[str, Photo] = {}
    strangers = []
    for path in paths:
        absolute = os.path.abspath(os.path.expanduser(path))
        # A link is known by where it sits, and the folder of its source by where that really is.
        folder, name = os.path.split(absolute)
        spellings = [absolute, os.path.join(os.path.realpath(folder), name), os.path.realpath(absolute)]
        spellings = list(map(spelled, spellings))
        own = [spelling for spelling in spellings if spelling in by_path][:1]
        if not own and not os.path.isfile(absolute):
            starts = tuple(os.path.join(spelling, "") for spelling in spellings)
            own = [each for each in by_path if each.startswith(starts)]
        found |= {each: by_path[each] for each in own}
        strangers += [] if own else [path]
    return list(found.values()), strangers


def save_changes(
    store: Store,
    dataset: Dataset,
    before: Sequence[Photo],
    after: list[Photo],
    progress: Progress,
    edits: Sequence[Edit] = (),
    undone: int | None = None,
) -> Saved:
    """Store those of `after` that differ from `before`, with one spelling for each class and a split for each label."""
    after = with_copies_marked(after, dataset) if dataset.multi_label else after
    after = with_splits(store, _one_spelling(after, dataset.multi_label), dataset, progress)
    old = {photo.id: photo for photo in before}
    different = sorted((photo for photo in after if photo != old.get(photo.id)), key=lambda photo: photo.path)
    dataset = images.save(store, dataset, different, edits, undone)
    return Saved(dataset, [(old.get(photo.id), photo) for photo in different], after)


def _one_spelling(photos: list[Photo], multi_label: bool) -> list[Photo]:
    """`Beach` from one source and `beach` from another are one class."""
    spellings: dict[str, str] = {}
    respelled = {}
    for label in dict.fromkeys(photo.label for photo in photos if photo.label):
        names = [spellings.setdefault(class_key(name), name) for name in names_of(label, multi_label)]
        if (first := joined(names) if multi_label else names[0]) != label:
            respelled[label] = first
    return [photo._replace(label=respelled[photo.label]) if photo.label in respelled else photo for photo in photos]
