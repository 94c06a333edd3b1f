"""Move a dataset's photos between splits, at the user's word."""

from collections.abc import Mapping
from dataclasses import replace

from scenecli.errors import UsageError
from scenecli.jobs.arguments import checked_split
from scenecli.jobs.datasets.editing import DEFAULT_SHARES, editing, with_splits
from scenecli.jobs.datasets.listing import summary_of
from scenecli.results.datasets import Resplit
from store import datasets, images
from store.database import Store
from store.datasets import Dataset
from store.images import Photo


def resplit(
    store: Store, dataset: Dataset, shares: Mapping[str, float] | None, seed: int, renaming: tuple[str, str] | None
) -> Resplit:
    """With neither shares nor a renaming, it resets the splits."""
    with editing(store):
        if shares:
            moved = split_anew(
                store,
                dataset,
                checked_shares({checked_split(name) or "": share for name, share in shares.items()}),
                seed,
            )
        elif renaming:
            moved = rename(store, dataset, *(checked_split(name) or "" for name in renaming))
        else:
            moved = reset(store, dataset)
    current = datasets.list_all(store)[0].id == dataset.id
    return Resplit(**vars(summary_of(dataset, images.counts(store), current)), moved=moved)


def checked_shares(given: Mapping[str, float]) -> dict[str, float]:
    """Fractions or percentages. Train, unless it is given, takes the rest."""
    whole = 1 if all(share < 1 for share in given.values()) or sum(given.values()) == 1 else 100
    shares = {"train": whole - sum(given.values())} | dict(given)
    if not (shares["train"] > 0 and min(shares.values()) >= 0 and abs(sum(shares.values()) - whole) <= whole / 1000):
        raise UsageError("The shares must add up to 100 (or to 1), with some left for train, as in --val 15 --test 15.")
    return {split: share / whole for split, share in shares.items() if share}


def split_anew(store: Store, dataset: Dataset, shares: dict[str, float], seed: int) -> int:
    """A new stratified split. Returns how many photos moved."""
    before = images.find(store, dataset.id, state=None)
    dataset = replace(dataset, shares=shares, seed=seed)
    return _save(store, dataset, before, [photo._replace(split=None) for photo in before])


def rename(store: Store, dataset: Dataset, old: str, new: str) -> int:
    """Put every photo of one split in another."""
    before = images.find(store, dataset.id, state=None)
    if not any(photo.split == old for photo in before):
        raise UsageError(f"{dataset.name} has no {old} photos to move.")
    shares = dict(dataset.shares)
    if old in shares and old != new:
        shares[new] = shares.get(new, 0) + shares.pop(old)
    after = [photo._replace(split=new) if photo.split == old else photo for photo in before]
    return _save(store, replace(dataset, shares=shares), before, after)


def reset(store: Store, dataset: Dataset) -> int:
    """Back to the splits that a first `add` of these sources would give."""
    before = images.find(store, dataset.id, state=None)
    dataset = replace(dataset, shares=DEFAULT_SHARES, seed=0)
    return _save(store, dataset, before, [photo._replace(split=photo.source_split) for photo in before])


def _save(store: Store, dataset: Dataset, before: list[Photo], after: list[Photo]) -> int:
    moved = [new for old, new in zip(before, with_splits(after, dataset), strict=True) if new != old]
    images.save(store, dataset, moved)
    return sum(photo.state == "present" for photo in moved)
