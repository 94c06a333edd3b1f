"""Join pictures into families of relatives. It looks at pixels, so it needs no model.

Three sieves, each dearer than the last: outlines propose a few pairs, fingerprints are laid over each other, and the
pairs that still agree are compared in fine detail. Two shots of one horizon share an outline, but no detail.

The detail must also match clearly worse when one picture is slid aside, which two stretches of one road do not. A
relative's relatives are of the same family, so a slow pan is one family from end to end. A family that has grown is
searched for again among the others, until none grows.

Equal thumbnails are always relatives, and a picture with almost no detail may have no others. The order of arrival can
matter for a pair at the edge of the thresholds.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from scenecli.analysis.alignment import Overlay
from scenecli.analysis.outlines import PLACEMENTS, Index, best_of_each
from scenecli.parallel import blocks, parallel_map
from scenecli.progress import Progress


class Sieve(NamedTuple):
    """Steps of alignment, and the correlation that a pair needs before each. For `strong`, see `Overlay`."""

    least: tuple[float, ...]
    strong: float


COARSE = Sieve(least=(0.5, 0.7, 0.8), strong=30)
FINE = Sieve(least=(0.2, 0.35, 0.5), strong=4)
# Of the grey squares whose detail is compared.
DETAIL_SIDE = 48
SAME_DETAIL = 0.55
# Of the detail that does not also match when the pictures are slid apart, the share that must match in place.
SAME_PLACE = 0.45
LEAST_LEAD = 0.15
ASKED_TOGETHER = 1024
COMPARED_TOGETHER = 256
# The most pairs that are tried in one round.
TRIES_BETWEEN_FAMILIES = 3
TRIES_BY_FAMILY = 8

# From rows, to their pictures as uint8 shaped (n, DETAIL_SIDE, DETAIL_SIDE).
Squares = Callable[[np.ndarray], np.ndarray]


def joined(
    fingerprints: np.ndarray, families: np.ndarray, new: np.ndarray, squares: Squares, progress: Progress
) -> np.ndarray:
    """The families once the rows in `new` have met their relatives. A family is known by its first row."""
    index, askers = Index(fingerprints, len(new)), new
    prove = partial(_proven, fingerprints=fingerprints, squares=squares)
    while len(askers):
        pairs = _proposed(index, askers, families, progress)
        before, families = families, _tried(pairs, families, prove, progress)
        # Near relatives crowd out far ones, so a family that has grown asks again, of the others.
        askers = askers[np.isin(families[askers], families[families != before])]
    return families


def merged(families: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The families once each row of `first` is joined to that of `second`."""
    families = families.copy()
    while (families[first] != families[second]).any():
        one, other = families[first], families[second]
        np.minimum.at(families, np.maximum(one, other), np.minimum(one, other))
        while (families != families[families]).any():
            families = families[families]
    return families


def _proposed(index: Index, askers: np.ndarray, families: np.ndarray, progress: Progress) -> np.ndarray:
    progress.stage("Looking for relatives", len(askers))
    batches, found = [askers[block] for block in blocks(len(askers), 1, ASKED_TOGETHER)], []
    for batch, some in zip(batches, parallel_map(partial(index.candidates, families=families), batches), strict=True):
        found.append(some)
        progress.advance(len(batch))
    pairs = np.concatenate(found)
    pairs = best_of_each(pairs, _both_families(pairs, families), TRIES_BETWEEN_FAMILIES)
    return best_of_each(pairs, families[pairs["first"]], TRIES_BY_FAMILY)


def _tried(
    pairs: np.ndarray, families: np.ndarray, prove: Callable[[np.ndarray], np.ndarray], progress: Progress
) -> np.ndarray:
    """The families once every pair is settled. Each family tries its best pair first, which often settles the rest."""
    progress.stage("Comparing photos", len(pairs))
    count = 1.0
    while len(pairs):
        chosen = best_of_each(pairs, families[pairs["first"]], int(count))
        chosen = best_of_each(chosen, _both_families(chosen, families), 1)
        batches = (chosen[block] for block in blocks(len(chosen), 1, COMPARED_TOGETHER))
        proven = np.concatenate(list(parallel_map(prove, batches)))
        families = merged(families, proven["first"], proven["second"])
        done = np.isin(
            pairs["first"] * len(families) + pairs["second"], chosen["first"] * len(families) + chosen["second"]
        )
        done |= families[pairs["first"]] == families[pairs["second"]]
        progress.advance(int(done.sum()))
        # A large family with many false candidates must not take a turn for each.
        pairs, count = pairs[~done], min(count * 1.5, len(pairs))
    return families


def _both_families(pairs: np.ndarray, families: np.ndarray) -> np.ndarray:
    """A number that is the same for all pairs between two families, whichever asked."""
    one, other = families[pairs["first"]], families[pairs["second"]]
    return np.minimum(one, other) * len(families) + np.maximum(one, other)


def _proven(pairs: np.ndarray, fingerprints: np.ndarray, squares: Squares) -> np.ndarray:
    """The pairs that are relatives."""
    first, second = fingerprints[pairs["first"]], _facing(fingerprints[pairs["second"]], pairs)
    rows, placements = _aligned(first, second, PLACEMENTS[pairs["window"]], COARSE)
    if not len(pairs := pairs[rows]):
        return pairs
    first, second = squares(pairs["first"]), _facing(squares(pairs["second"]), pairs)
    same = _same_detail(first, second, placements)
    # Fingerprints follow a large subject that has moved. The camera may have stood still all the while.
    again = ~same & ~pairs["mirrored"]
    same[again] = _same_detail(first[again], second[again], PLACEMENTS[[0] * again.sum()])
    return pairs[same]


def _same_detail(first: np.ndarray, second: np.ndarray, placements: np.ndarray) -> np.ndarray:
    rows, placements = _aligned(first, second, placements, FINE)
    same = np.zeros(len(first), bool)
    if len(rows):
        shared, slid = Overlay(first[rows], second[rows], placements, FINE.strong).shared_detail()
        same[rows] = (shared > SAME_DETAIL) & (shared - slid > np.maximum(SAME_PLACE * (1 - slid), LEAST_LEAD))
    return same


def _aligned(
    first: np.ndarray, second: np.ndarray, placements: np.ndarray, sieve: Sieve
) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose pictures can be laid over each other, and their placements."""
    rows = np.arange(len(first))
    for least in sieve.least:
        if len(rows):
            correlations, placements = Overlay(first[rows], second[rows], placements, sieve.strong).step()
            rows, placements = rows[correlations > least], placements[correlations > least]
    return rows, placements


def _facing(pictures: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return np.where(pairs["mirrored"][:, None, None], pictures[:, :, ::-1], pictures)
