"""Which pictures are relatives. Each is searched once, from its stored thumbnail, against all others in the store."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from PIL import Image

from scenecli.analysis.outlines import SIDE
from scenecli.analysis.relatives import DETAIL_SIDE, joined, merged
from scenecli.parallel import batched, parallel_map
from scenecli.progress import Progress
from store import images, relatives
from store.database import Store
from store.relatives import Searched

BATCH = 256


def families(store: Store, hashes: Sequence[str], progress: Progress) -> dict[str, str]:
    """For each of these hashes that the store has a picture of, a name that it shares with its relatives."""
    found = relatives.families(store, hashes)
    if None in found.values():
        _search(store, progress)
        found = relatives.families(store, hashes)
    return {content: family for content, family in found.items() if family}


def _search(store: Store, progress: Progress) -> None:
    """Whatever waits is searched, whoever stored it, so two commands at once leave no pair unseen."""
    old, waiting = relatives.snapshot(store)
    progress.stage("Reading thumbnails", len(waiting))
    new: list[Searched] = []
    for some in parallel_map(lambda batch: _fingerprinted(store, batch), batched(waiting, BATCH)):
        new += some
        progress.advance(len(some))
    if not new:
        return
    pictures = old + new

    def squares(rows: np.ndarray) -> np.ndarray:
        hashes = [pictures[row].hash for row in rows]
        thumbnails = images.thumbnails(store, hashes)
        return np.stack([grey_square(thumbnails.get(content, b""), DETAIL_SIDE) for content in hashes])

    fingerprints = np.frombuffer(b"".join(each.fingerprint for each in pictures), np.uint8).reshape(-1, SIDE, SIDE)
    rows = np.arange(len(pictures))
    before = _first_rows([each.family for each in pictures])
    # Equal thumbnails need no search, and are relatives even if they are too plain to show it.
    originals = _first_rows([each.digest for each in pictures])
    askers = rows[(rows >= len(old)) & (originals == rows)]
    after = joined(fingerprints, merged(before, rows, originals), askers, squares, progress)

    merges = defaultdict(list)
    for row in np.unique(before[before != after]):
        merges[pictures[after[row]].hash].append(pictures[row].hash)
    relatives.save(store, new, [[first, *others] for first, others in merges.items()])


def _first_rows(values: Sequence[object]) -> np.ndarray:
    """For each value, the row where it first stands."""
    first: dict[object, int] = {}
    return np.array([first.setdefault(value, row) for row, value in enumerate(values)])


def _fingerprinted(store: Store, hashes: Sequence[str]) -> list[Searched]:
    """Each picture as a family of its own."""
    return [
        Searched(
            hash=content,
            family=content,
            digest=hashlib.blake2b(thumbnail, digest_size=16).digest(),
            fingerprint=grey_square(thumbnail, SIDE).tobytes(),
        )
        for content, thumbnail in sorted(images.thumbnails(store, hashes).items())
    ]


def grey_square(thumbnail: bytes, side: int) -> np.ndarray:
    """A thumbnail that is damaged, or that `gc` has just taken, is black: it must not hold up the others."""
    try:
        with Image.open(io.BytesIO(thumbnail), formats=["JPEG"]) as image:
            image.draft("L", None)
            return np.asarray(image.convert("L").resize((side, side), Image.Resampling.BILINEAR))
    except OSError:
        return np.zeros((side, side), np.uint8)
