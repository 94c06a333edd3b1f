"""Join pictures into families of relatives. It looks at pixels, so it needs no model. docs/relatives.md has the method.

Three sieves, each dearer than the last: outlines propose a few pairs, fingerprints are laid over each other, and the
pairs that still agree are compared in fine detail. Two shots of one horizon share an outline, but no detail.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from scenecli.analysis.alignment import Overlay
from scenecli.analysis.outlines import PLACEMENTS, Index, best_of_each
from scenecli.parallel import blocks, parallel_map
from scenecli.progress import Progress

# Of the grey squares whose detail is compared.
DETAIL_SIDE = 48
# The least correlation of two fingerprints before each step of their alignment.
SAME_SHAPES = (0.5, 0.7, 0.8)
SAME_DETAIL = 0.55
ASKED_TOGETHER = 1024
COMPARED_TOGETHER = 128

# From rows, to their pictures as uint8 shaped (n, DETAIL_SIDE, DETAIL_SIDE).
Squares = Callable[[np.ndarray], np.ndarray]


def joined(
    fingerprints: np.ndarray, families: np.ndarray, new: np.ndarray, squares: Squares, progress: Progress
) -> np.ndarray:
    """The families once the rows in `new` have met their relatives. A family is known by its first row."""
    index, askers = Index(fingerprints, len(new)), new
    progress.stage("Looking for relatives", len(new))
    while len(askers):
        before = families
        batches = [askers[block] for block in blocks(len(askers), 1, ASKED_TOGETHER)]
        found = parallel_map(partial(_links, index, before, squares), batches)
        links = []
        for batch, some in zip(batches, found, strict=True):
            links.append(some)
            progress.advance(len(batch) if askers is new else 0)
        pairs = np.concatenate(links)
        families = merged(families, pairs["first"], pairs["second"])
        # Near relatives crowd out far ones, so whoever found a relative asks again, of the other families.
        askers = np.unique(pairs["first"])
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


def _links(index: Index, families: np.ndarray, squares: Squares, askers: np.ndarray) -> np.ndarray:
    """The candidates that prove to be relatives."""
    pairs = index.candidates(askers, families)
    ends = np.sort([families[pairs["first"]], families[pairs["second"]]], axis=0)
    pairs = best_of_each(pairs, ends[0] * len(families) + ends[1], 2)
    pairs, placements = _aligned(index.fingerprints, pairs)
    scores = [np.zeros(0)]
    for block in blocks(len(pairs), 1, COMPARED_TOGETHER):
        scores.append(_shared_detail(squares, pairs[block], placements[block]))
    return pairs[np.concatenate(scores) > SAME_DETAIL]


def _aligned(fingerprints: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs whose fingerprints can be laid over each other, and their placements."""
    placements = PLACEMENTS[pairs["window"]]
    for least in SAME_SHAPES:
        kept = np.zeros(len(pairs), bool)
        for block in blocks(len(pairs), 1, 512):
            first, second = _facing(
                fingerprints, pairs["first"][block], pairs["second"][block], pairs["mirrored"][block]
            )
            correlations, placements[block] = Overlay(first, second, placements[block]).step()
            kept[block] = correlations > least
        pairs, placements = pairs[kept], placements[kept]
    return pairs, placements


def _shared_detail(squares: Squares, pairs: np.ndarray, placements: np.ndarray) -> np.ndarray:
    rows, places = np.unique([pairs["first"], pairs["second"]], return_inverse=True)
    first, second = _facing(squares(rows), places[0], places[1], pairs["mirrored"])
    for _ in range(2):
        placements = Overlay(first, second, placements).step()[1]
    return Overlay(first, second, placements).shared_detail()


def _facing(
    pictures: np.ndarray, first: np.ndarray, second: np.ndarray, mirrored: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    others = pictures[second]
    others[mirrored] = others[mirrored, :, ::-1]
    return pictures[first].astype(np.float32), others.astype(np.float32)
