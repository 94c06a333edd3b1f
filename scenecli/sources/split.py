"""Seeded, stratified splits, folds and subsets. Chance comes from the seed and the content, never from row order.

Photos joined by content or by group form a unit, which is placed whole. Units are placed largest first, and
otherwise in seeded order. With u[c] photos of class c in the unit, n[c] in all, and h[s, c] already on side s,
a unit goes to the side with the least

    Σ_c  u[c] / n[c] · (h[s, c] + u[c] / 2) / share[s].

For single photos that is Sainte-Laguë's apportionment: each class stays as near its shares as whole numbers
allow, whatever was placed before.

With `multi_label`, a photo counts for each of its labels, and having none is a class of its own. Units with the rarest
labels are placed first, while every side still has room for them. A label too rare to be divided has no say beside a
common one, or else a library with a keyword for each occasion would have no test photos.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

from scenecli.errors import UsageError
from scenecli.label_sets import members
from scenecli.results.datasets import SPLITS

SMALLEST_SPLIT_CLASS = 5


def assign_splits(
    labels: Sequence[str],
    hashes: Sequence[str],
    groups: Sequence[str | None],
    existing: Sequence[str | None],
    seed: int,
    shares: Mapping[str, float],
    multi_label: bool = False,
) -> list[str]:
    """A split for every photo. Those in `existing` stay, and bring their copies and groups with them."""
    weights = [shares.get(split, 0.0) for split in SPLITS]
    if set(shares) - set(SPLITS) or not all(0 <= weight < float("inf") for weight in weights) or not any(weights):
        raise UsageError("Shares are numbers from 0 up for train, val and test. Make at least one of them positive.")
    splits = [split or "" for split in existing]
    if all(splits):
        return splits

    sides = _Sides(labels, weights, multi_label)
    train = SPLITS.index("train")
    free = []
    for unit in _units(hashes, groups, seed):
        if placed := [SPLITS.index(splits[row]) for row in unit if splits[row]]:
            # Where a unit already straddles splits, its new photos are safest in the earliest.
            for row in unit:
                splits[row] = splits[row] or SPLITS[min(placed)]
                sides.place([row], SPLITS.index(splits[row]))
        else:
            free.append(unit)
    for unit in sides.in_turn(free):
        must_train = any(
            sides.sizes[label] < SMALLEST_SPLIT_CLASS or (weights[train] and not sides.held[train][label])
            for row in unit
            for label in sides.labels[row]
        )
        side = train if must_train else sides.neediest(unit)
        sides.place(unit, side)
        for row in unit:
            splits[row] = SPLITS[side]
    return splits


def assign_folds(
    labels: Sequence[str],
    hashes: Sequence[str],
    groups: Sequence[str | None],
    folds: int,
    seed: int,
    multi_label: bool = False,
) -> list[int]:
    """A fold, from 0, for every photo. With fewer units than folds, the last folds are empty."""
    sides = _Sides(labels, [1.0] * folds, multi_label)
    assigned = [0] * len(labels)
    for unit in sides.in_turn(_units(hashes, groups, seed)):
        fold = sides.neediest(unit)
        sides.place(unit, fold)
        for row in unit:
            assigned[row] = fold
    return assigned


def draw(
    labels: Sequence[str], hashes: Sequence[str], count: int, per_class: bool, seed: int, units: Sequence[str] = ()
) -> list[int]:
    """Sorted row numbers of `count` photos of each class, or of `count` in all, in the classes' proportions.

    Every class gets one photo before any gets two. For one seed, a larger draw contains every smaller one.
    With `units`, the photos of one unit follow each other.
    """
    sizes = Counter(labels)
    taken: Counter[str] = Counter()
    ranked = []
    for row in sorted(
        range(len(labels)), key=lambda row: (_lot(seed, "draw", (units or hashes)[row]), hashes[row], labels[row])
    ):
        ranked.append((taken[labels[row]], row))
        taken[labels[row]] += 1
    if per_class:
        return sorted(row for rank, row in ranked if rank < count)
    ranked.sort(key=lambda pair: (pair[0] > 0, (pair[0] + 0.5) / sizes[labels[pair[1]]]))
    return sorted(row for _, row in ranked[: max(count, 0)])


class _Sides:
    """How many photos of each class each side holds so far."""

    def __init__(self, labels: Sequence[str], shares: Sequence[float], multi_label: bool) -> None:
        self.multi_label = multi_label
        self.labels = _strata(labels) if multi_label else [(label,) for label in labels]
        self.shares = {side: share for side, share in enumerate(shares) if share}
        self.sizes = Counter(chain.from_iterable(self.labels))
        self.held: list[defaultdict[str, int]] = [defaultdict(int) for _ in shares]
        self.totals = [0] * len(shares)

    def in_turn(self, units: list[list[int]]) -> list[list[int]]:
        if not self.multi_label:
            return units
        return sorted(
            units, key=lambda unit: (-len(unit), min(self.sizes[name] for row in unit for name in self.labels[row]))
        )

    def place(self, unit: list[int], side: int) -> None:
        for row in unit:
            for label in self.labels[row]:
                self.held[side][label] += 1
        self.totals[side] += len(unit)

    def neediest(self, unit: list[int]) -> int:
        counts = sorted(Counter(label for row in unit for label in self.labels[row]).items())
        costs = []
        for side, share in self.shares.items():
            held, cost = self.held[side], 0.0
            for label, count in counts:
                cost += count / self.sizes[label] * (held[label] + count / 2)
            costs.append((cost / share, self.totals[side] / share, side))
        return min(costs)[-1]


def _strata(labels: Sequence[str]) -> list[tuple[str, ...]]:
    sets = [members(label) or ("",) for label in labels]
    sizes = Counter(chain.from_iterable(sets))
    return [tuple(name for name in names if sizes[name] >= SMALLEST_SPLIT_CLASS) or names for names in sets]


def unit_names(hashes: Sequence[str], *ties: Sequence[str | None]) -> list[str]:
    """For each row, the least hash among the rows that it is joined to, transitively, by content or by a name in one
    of the `ties`."""
    leader = {content: content for content in hashes}

    def lead(content: str) -> str:
        while leader[content] != content:
            leader[content] = leader[leader[content]]
            content = leader[content]
        return content

    for names in ties:
        first_with: dict[str, str] = {}
        for content, name in zip(hashes, names, strict=True):
            if name and (first := first_with.setdefault(name, content)) != content:
                low, high = sorted((lead(content), lead(first)))
                leader[high] = low
    return [lead(content) for content in hashes]


def _units(hashes: Sequence[str], groups: Sequence[str | None], seed: int) -> list[list[int]]:
    """The rows of each unit, in the order in which the units are placed."""
    units = defaultdict(list)
    for row, name in enumerate(unit_names(hashes, groups)):
        units[name].append(row)
    return [units[key] for key in sorted(units, key=lambda key: (-len(units[key]), _lot(seed, "place", key)))]


def _lot(seed: int, purpose: str, content: str) -> bytes:
    return hashlib.blake2b(f"{seed} {purpose} {content}".encode(), digest_size=16).digest()
