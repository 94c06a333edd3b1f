"""Group the files that show one picture, going by their hashes and their stored thumbnails."""

import io
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from PIL import Image

from scenecli.analysis import near_copies
from scenecli.parallel import batched, parallel_map
from scenecli.progress import Progress
from store import images
from store.database import Store
from store.images import Photo

BATCH = 500


def families(store: Store, hashes: Sequence[str], progress: Progress) -> dict[str, str]:
    """For each of these hashes that the store has a picture of, a name that it shares with its relatives."""
    known = [Photo(0, "", content) for content in images.sizes(store, list(dict.fromkeys(hashes)))]
    found = families_of(store, known, progress) if known else []
    return {copies[0].hash: family[0][0].hash for family in found for copies in family}


def families_of(store: Store, photos: Sequence[Photo], progress: Progress) -> list[list[list[Photo]]]:
    """For each picture, its versions; and for each version, the files that hold those very bytes."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    files = defaultdict(list)
    for photo in photos:
        files[photo.hash].append(photo)
    hashes = list(files)

    progress.stage("Reading thumbnails", len(hashes))
    outlines = []
    for some in parallel_map(lambda batch: near_copies.outlines(_squares(store, batch)), batched(hashes, BATCH)):
        outlines.append(some)
        progress.advance(len(some))

    progress.stage("Looking for copies", len(hashes))
    links = [np.empty((0, 2), int)]
    for pairs in batched(near_copies.candidate_pairs(np.concatenate(outlines), progress.advance), BATCH):
        rows, places = np.unique(pairs, return_inverse=True)
        squares = _squares(store, [hashes[row] for row in rows])
        links.append(np.array(pairs)[near_copies.same_picture(squares[places[:, 0]], squares[places[:, 1]])])
    ends = np.concatenate(links).T
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(hashes), len(hashes)))

    families = defaultdict(list)
    for content, family in zip(hashes, connected_components(graph, directed=False)[1], strict=True):
        families[family].append(files[content])
    return list(families.values())


def _squares(store: Store, hashes: Sequence[str]) -> np.ndarray:
    thumbnails = images.thumbnails(store, hashes)
    return np.stack([square(thumbnails[content]) for content in hashes])


def square(thumbnail: bytes) -> np.ndarray:
    with Image.open(io.BytesIO(thumbnail), formats=["JPEG"]) as image:
        return np.asarray(image.resize((near_copies.SIDE, near_copies.SIDE), Image.Resampling.BILINEAR))
