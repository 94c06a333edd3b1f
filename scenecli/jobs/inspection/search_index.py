"""What lets a search be repeated quickly: the list of a place's photos, and their vectors side by side in one file.

Both live in the user's cache, and neither is taken on trust. A list is used only while every file and folder of its
place has the size and times that it had, and a file of vectors is named after the contents and features behind it.
"""

import contextlib
import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from scenecli.files import replacing
from scenecli.jobs.arguments import photos_in
from scenecli.jobs.datasets.add import current_photos
from scenecli.jobs.descriptors import Content
from scenecli.jobs.embedding import Embedding
from scenecli.jobs.identify import identify
from scenecli.jobs.job import Job
from scenecli.jobs.stamps import stamps_of
from scenecli.model.extractor import File, digest
from scenecli.model.model import pack, unpack
from scenecli.results.datasets import Skipped
from scenecli.sources.walk import is_hidden, passed_over, walk
from scenecli.user_cache import cache_folder
from store import images
from store.datasets import Dataset

# A dataset, or the absolute paths of folders and files.
Place = Dataset | list[str]
# Gives the unit vector to look for, once it is known how the place's photos are seen.
Query = Callable[[Embedding], np.ndarray]

MOST_BYTES = 2 << 30


@dataclass(frozen=True)
class Listing:
    """The photos of a place that have descriptors."""

    paths: list[str]
    hashes: list[str]
    skipped: list[Skipped]
    # The photos, and then all else whose change could change the list: folders, lists and files that were skipped.
    watched: list[str]
    stamps: np.ndarray

    def is_current(self) -> bool:
        return np.array_equal(stamps_of(self.watched), self.stamps)

    def save(self, path: Path) -> None:
        texts = {
            "watched": self.watched,
            "hashes": self.hashes,
            "skipped": [each.path for each in self.skipped],
            "reasons": [each.reason for each in self.skipped],
        }
        arrays = {name: np.frombuffer(os.fsencode("\0".join([*own, ""])), np.uint8) for name, own in texts.items()}
        with contextlib.suppress(OSError), replacing(_with_room(path)) as file:
            file.write(pack(arrays | {"stamps": self.stamps}))

    @classmethod
    def read(cls, path: Path) -> "Listing | None":
        try:
            arrays = unpack(path.read_bytes())
        except (OSError, SafetensorError):
            return None
        watched, hashes, skipped, reasons = (
            os.fsdecode(arrays[name].tobytes()).split("\0")[:-1] for name in ("watched", "hashes", "skipped", "reasons")
        )
        return cls(watched[: len(hashes)], hashes, list(map(Skipped, skipped, reasons)), watched, arrays["stamps"])


def compared(job: Job, place: Place, embedding: Embedding, query: Query) -> tuple[Listing, np.ndarray]:
    """The photos that are there now, and the cosine of each with the query."""
    file = _folder() / digest([str(job.store.path), _name_of(job, place), embedding.fingerprint])
    last = Listing.read(file)
    if last and last.is_current():
        seen = _seeing(job, place, embedding)
        if (cosines := _from_file(last, seen, query(seen))) is not None:
            if isinstance(place, Dataset):
                job.note(f"Dataset: {place.name}")
            for line in passed_over(last.watched[len(last.paths) :], only_photos=True):
                job.note(line)
            job.skip(last.skipped)
            return last, cosines

    started, skipped_before = time.time_ns(), len(job.skipped)
    found: Sequence[Content] = current_photos(job, place) if isinstance(place, Dataset) else _loose(job, place, last)
    seen = _seeing(job, place, embedding)
    wanted = query(seen)
    photos = seen.described(job, found)
    listing = _listing(place, photos, job.skipped[skipped_before:], started)
    listing.save(file)
    cosines = _from_file(listing, seen, wanted)
    return listing, _from_store(job, listing, seen, wanted) if cosines is None else cosines


def _seeing(job: Job, place: Place, embedding: Embedding) -> Embedding:
    return embedding.seeing(job, place) if isinstance(place, Dataset) else embedding


def _listing(place: Place, photos: Sequence[Content], skipped: list[Skipped], started_ns: int) -> Listing:
    paths = [photo.path for photo in photos]
    roots = [source.path for source in place.sources] if isinstance(place, Dataset) else place
    # A list can name photos anywhere, and one that it lacks can appear beside the others or beside the list.
    folders = map(os.path.dirname, [*paths, *filter(os.path.isfile, roots)] if isinstance(place, Dataset) else [])
    watched = list(dict.fromkeys([*paths, *folders, *(each.path for each in skipped), *_all_under(roots)]))
    return Listing(paths, [photo.hash for photo in photos], skipped, watched, stamps_of(watched, started_ns))


def _vectors_file(listing: Listing, embedding: Embedding) -> Path:
    contents = "".join([embedding.fingerprint, *listing.hashes])
    return _folder() / f"{hashlib.sha256(contents.encode()).hexdigest()}.vectors"


def _from_file(listing: Listing, embedding: Embedding, query: np.ndarray) -> np.ndarray | None:
    """The cosines, from the vectors that an earlier search kept. None if their file is gone, or cut short."""
    try:
        vectors = np.memmap(_vectors_file(listing, embedding), np.float32, "r", shape=(len(listing.hashes), len(query)))
    except (OSError, ValueError):
        return None
    return _products(vectors, query)


def _from_store(job: Job, listing: Listing, embedding: Embedding, query: np.ndarray) -> np.ndarray:
    """The cosines, from descriptors read a block at a time. The vectors are kept for the next search."""
    photos = list(map(File, listing.paths, listing.hashes))
    job.stage("Comparing", len(photos))
    blocks = (embedding(descriptors) for _, descriptors in embedding.descriptors(job, photos))
    cosines = []
    with contextlib.suppress(OSError), replacing(_with_room(_vectors_file(listing, embedding))) as file:
        for vectors in blocks:
            cosines.append(_products(vectors, query))
            file.write(vectors.astype(np.float32, copy=False).data)
    # Blocks are left over only if the cache could not be written.
    return np.concatenate([*cosines, *(_products(vectors, query) for vectors in blocks)])


def _products(vectors: np.ndarray, query: np.ndarray) -> np.ndarray:
    # BLAS would round a row differently according to its place, and copies of a photo would not tie.
    return np.einsum("ij,j->i", vectors, query.astype(np.float32))


def _name_of(job: Job, place: Place) -> object:
    """With what is on disk, this settles which photos a place has."""
    if not isinstance(place, Dataset):
        return place
    removed = [photo.path for photo in images.find(job.store, place.id, state="removed")]
    return [place.id, repr(place.sources), removed]


def _loose(job: Job, named: Sequence[str], last: Listing | None) -> list[File]:
    """Photos that are in no dataset. Only those that have changed since the `last` listing are read."""
    paths = list(dict.fromkeys(photos_in(named, job)))
    known = dict(zip(zip(last.paths, last.stamps.tolist(), strict=False), last.hashes, strict=True)) if last else {}
    hashes = {path: known.get((path, stamp)) for path, stamp in zip(paths, stamps_of(paths).tolist(), strict=True)}
    unread, skipped = [path for path in paths if hashes[path] is None], []
    job.stage("Reading photos", len(unread))
    for each in identify(job.store, unread):
        if isinstance(each, File):
            hashes[each.path] = each.hash
        else:
            skipped.append(each)
        job.advance()
    job.skip(skipped)
    return [File(path, content) for path, content in hashes.items() if content]


def _all_under(roots: Iterable[str]) -> Iterator[str]:
    for root in roots:
        yield root
        for folder in walk(root) if os.path.isdir(root) else ():
            inside = os.path.join(root, *folder.parts)
            names = [*(photo[0] for photo in folder.photos), *folder.others]
            yield inside
            yield from (os.path.join(inside, name) for name in names if not is_hidden(name))


def _folder() -> Path:
    return cache_folder() / "searches"


def _with_room(path: Path) -> Path:
    """Make its folder, and delete the oldest files there that take it past MOST_BYTES."""
    path.parent.mkdir(parents=True, exist_ok=True)
    total = 0
    for file in sorted(path.parent.iterdir(), key=os.path.getmtime, reverse=True):
        total += file.stat().st_size
        if total > MOST_BYTES:
            file.unlink()
    return path
