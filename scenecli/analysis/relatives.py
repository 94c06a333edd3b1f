"""Join pictures into families of relatives. It looks at pixels, so it needs no model. docs/relatives.md has the method.

Three sieves, each dearer than the last: outlines propose a few pairs, fingerprints are laid over each other, and the
pairs that still agree are compared in fine detail. Two shots of one horizon share an outline, but no detail.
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
ASKED_TOGETHER = 1024
COMPARED_TOGETHER = 256
# Of the pairs between two families, in one batch.
TRIES = 4

# From rows, to their pictures as uint8 shaped (n, DETAIL_SIDE, DETAIL_SIDE).
Squares = Callable[[np.ndarray], np.ndarray]


def joined(
    fingerprints: np.ndarray, families: np.ndarray, new: np.ndarray, squares: Squares, progress: Progress
) -> np.ndarray:
    """The families once the rows in `new` have met their relatives. A family is known by its first row."""
    index, askers, stage = Index(fingerprints, len(new)), new, "Looking for relatives"
    while len(askers):
        progress.stage(stage, len(askers))
        batches = [askers[block] for block in blocks(len(askers), 1, ASKED_TOGETHER)]
        answers = []
        for batch, answer in zip(batches, parallel_map(partial(_ask, index, families, squares), batches), strict=True):
            answers.append(answer)
            progress.advance(len(batch))
        proposed, proven = map(np.concatenate, zip(*answers, strict=True))
        families = merged(families, proven["first"], proven["second"])
        # Near relatives crowd out far ones, so whoever met its own family asks again, of the others.
        askers = np.unique(proposed["first"][families[proposed["first"]] == families[proposed["second"]]])
        stage = "Joining families"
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


def _ask(index: Index, families: np.ndarray, squares: Squares, askers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that were proposed, and those that were proven: one for each asker at most, which is all it needs."""
    proposed = index.candidates(askers, families)
    pairs = best_of_each(proposed, families[proposed["first"]] * len(families) + families[proposed["second"]], TRIES)
    pairs = pairs[np.argsort(-pairs["cosine"], kind="stable")]
    proven = [pairs[:0]]
    while len(pairs):
        best = np.unique(pairs["first"], return_index=True)[1]
        tried, pairs = pairs[best], np.delete(pairs, best)
        for block in blocks(len(tried), 1, COMPARED_TOGETHER):
            proven.append(_proven(tried[block], index.fingerprints, squares))
            pairs = pairs[~np.isin(pairs["first"], proven[-1]["first"])]
    return proposed, np.concatenate(proven)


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
        same[rows] = Overlay(first[rows], second[rows], placements, FINE.strong).shared_detail() > SAME_DETAIL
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
