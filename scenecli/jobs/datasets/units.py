"""Which photos must stay on one side of every split: relatives, and those of one group."""

from collections.abc import Sequence

from scenecli.progress import Progress
from scenecli.sources.split import assign_splits, unit_names
from store.database import Store
from store.datasets import Dataset
from store.images import Photo


def with_units(store: Store, photos: Sequence[Photo], progress: Progress) -> list[Photo]:
    names = units_of(store, photos, progress)
    return [photo._replace(unit=name) for photo, name in zip(photos, names, strict=True)]


def units_of(store: Store, photos: Sequence[Photo], progress: Progress) -> list[str]:
    """For each photo, a name that it shares with those among `photos` that it belongs with."""
    from scenecli.jobs.datasets.relatives import families

    hashes = [photo.hash for photo in photos]
    family = families(store, hashes, progress)
    return unit_names(hashes, [family.get(content) for content in hashes], [photo.group_name for photo in photos])


def with_splits(store: Store, photos: list[Photo], dataset: Dataset, progress: Progress) -> list[Photo]:
    """Give a split to each labelled photo that has none. No other photo moves."""
    labelled = [row for row, photo in enumerate(photos) if photo.label and photo.in_dataset]
    if all(photos[row].split for row in labelled):
        return photos
    units, splits = units_of(store, photos, progress), [photo.split for photo in photos]

    def join_relatives() -> None:
        # Where a unit already straddles splits, its new photos are safest in the earliest.
        placed = {units[row]: side for side in ("test", "val", "train") for row in labelled if splits[row] == side}
        for row in labelled:
            splits[row] = splits[row] or placed.get(units[row])

    join_relatives()
    # Guesses are never validated or tested on, so they have no part in the shares.
    known = [row for row in labelled if not photos[row].guessed and photos[row].state != "copy"]
    # Where the sources give splits but no test, every newcomer would go to fill one, and none would be learned from.
    untested = "test" not in splits and any(photos[row].split and photos[row].source_split for row in known)
    assigned = assign_splits(
        [photos[row].label or "" for row in known],
        [photos[row].hash for row in known],
        [units[row] for row in known],
        [splits[row] for row in known],
        dataset.seed,
        {"train": 1.0} if untested else dataset.shares,
        dataset.multi_label,
    )
    for row, split in zip(known, assigned, strict=True):
        splits[row] = split
    join_relatives()
    after = list(photos)
    for row in labelled:
        if not photos[row].split:
            after[row] = photos[row]._replace(split=splits[row] or "train")
    return after
