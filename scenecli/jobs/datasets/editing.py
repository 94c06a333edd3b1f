"""What every command that changes a dataset's photos needs: its turn, the photos that were named, and splits."""

import os
from collections.abc import Sequence

from filelock import FileLock

from store.database import Store
from store.datasets import Dataset
from store.images import Photo

DEFAULT_SHARES = {"train": 0.8, "test": 0.2}


def editing(store: Store) -> FileLock:
    """Held while a dataset's photos are read, compared and written back, so that two commands take turns."""
    return FileLock(store.beside("locks") / "datasets")


def photos_at(photos: Sequence[Photo], paths: Sequence[str]) -> tuple[list[Photo], list[str]]:
    """The photos that are among `paths` or in a folder that is, and the paths that name none."""
    by_path = {photo.path: photo for photo in sorted(photos, key=lambda photo: photo.state == "present")}
    found: dict[str, Photo] = {}
    strangers = []
    for path in paths:
        absolute = os.path.abspath(os.path.expanduser(path))
        # A link is known by where it sits, and the folder of its source by where that really is.
        folder, name = os.path.split(absolute)
        spellings = [absolute, os.path.join(os.path.realpath(folder), name), os.path.realpath(absolute)]
        own = [spelling for spelling in spellings if spelling in by_path][:1]
        if not own and not os.path.isfile(absolute):
            starts = tuple(os.path.join(spelling, "") for spelling in spellings)
            own = [each for each in by_path if each.startswith(starts)]
        found |= {each: by_path[each] for each in own}
        strangers += [] if own else [path]
    return list(found.values()), strangers


def with_splits(photos: list[Photo], dataset: Dataset) -> list[Photo]:
    """Deal a split to each labelled photo that has none. No other photo moves."""
    if all(photo.split or not photo.label or photo.state == "removed" for photo in photos):
        return photos
    from scenecli.sources.split import assign_splits

    labelled = {place: photo for place, photo in enumerate(photos) if photo.label and photo.state != "removed"}
    given = any(photo.split and photo.source_split for photo in labelled.values())
    # Where the sources give splits but no test, every newcomer would go to fill one, and none would be learned from.
    untested = given and all(photo.split != "test" for photo in labelled.values())
    dealt = assign_splits(
        [photo.label or "" for photo in labelled.values()],
        [photo.hash for photo in labelled.values()],
        [photo.group_name for photo in labelled.values()],
        [photo.split for photo in labelled.values()],
        dataset.seed,
        {"train": 1.0} if untested else dataset.shares,
    )
    splits = dict(zip(labelled, dealt, strict=True))
    return [photo._replace(split=splits.get(place, photo.split)) for place, photo in enumerate(photos)]
