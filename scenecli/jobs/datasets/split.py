"""Move a dataset's photos between splits, at the user's word."""

from collections.abc import Mapping
from dataclasses import replace

from scenecli.errors import UsageError
from scenecli.jobs.arguments import checked_split
from scenecli.jobs.datasets.editing import DEFAULT_SHARES, editing, save_changes
from scenecli.jobs.datasets.listing import summary_of
from scenecli.jobs.lookup import find_dataset
from scenecli.progress import Progress
from scenecli.results.datasets import Resplit
from scenecli.wording import counted
from store import datasets, images
from store.database import Store
from store.datasets import Dataset
from store.images import Photo


def resplit(
    store: Store,
    dataset: Dataset,
    shares: Mapping[str, float] | None,
    seed: int,
    renaming: tuple[str, str] | None,
    progress: Progress,
) -> Resplit:
    """With neither shares nor a renaming, it goes back to the splits that a first `add` of these sources would give."""
    with editing(store):
        dataset = find_dataset(store, dataset.name)
        before = images.find(store, dataset.id, state=None)
        if shares:
            wanted = checked_shares({checked_split(name) or "": share for name, share in shares.items()})
            dataset, after = replace(dataset, shares=wanted, seed=seed), [each._replace(split=None) for each in before]
        elif renaming:
            dataset, after = _renamed(dataset, before, *(checked_split(name) or "" for name in renaming))
        else:
            dataset = replace(dataset, shares=DEFAULT_SHARES, seed=0)
            after = [photo._replace(split=photo.source_split) for photo in before]
        changes = save_changes(store, dataset, before, after, progress).changes
    if away := sum(photo.state == "missing" for _, photo in changes):
        progress.note(f"Also moved, though missing from the disk now: {counted(away, 'photo')}.")
    summary = summary_of(dataset, images.counts(store), current=datasets.list_all(store)[0].id == dataset.id)
    return Resplit(**vars(summary), moved=sum(photo.state == "present" for _, photo in changes))


def checked_shares(given: Mapping[str, float]) -> dict[str, float]:
    """Fractions or percentages. Train, unless it is given, takes the rest."""
    whole = 1 if all(share < 1 for share in given.values()) or sum(given.values()) == 1 else 100
    shares = {"train": whole - sum(given.values())} | dict(given)
    if not (shares["train"] > 0 and min(shares.values()) >= 0 and abs(sum(shares.values()) - whole) <= whole / 1000):
        raise UsageError("The shares must add up to 100 (or to 1), with some left for train, as in --val 15 --test 15.")
    return {split: share / whole for split, share in shares.items() if share}


def _renamed(dataset: Dataset, photos: list[Photo], old: str, new: str) -> tuple[Dataset, list[Photo]]:
    """With every photo of one split in another."""
    if not any(photo.split == old for photo in photos):
        raise UsageError(f"{dataset.name} has no {old} photos to move.")
    shares = dict(dataset.shares)
    if old in shares and old != new:
        shares[new] = shares.get(new, 0) + shares.pop(old)
    return replace(dataset, shares=shares), [
        photo._replace(split=new) if photo.split == old else photo for photo in photos
    ]
