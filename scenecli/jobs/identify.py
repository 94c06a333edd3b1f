"""Find out what files hold. A photo is known by the hash of its bytes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict

from scenecli.errors import UnreadableImage
from scenecli.images.decode import Preview, content_hash, preview, read_file
from scenecli.images.frames import encoding_of
from scenecli.jobs.job import Job
from scenecli.model.extractor import File
from scenecli.parallel import R, T, batched, parallel_map
from scenecli.results.datasets import Skipped
from store import encodings, images
from store.database import Store
from store.images import Picture

BATCH = 8
SAVED_TOGETHER = 512


def identify(store: Store, paths: Iterable[str]) -> Iterator[File | Skipped]:
    """Hash each file, in order, without decoding it. The store learns which are not plain, as the cache must know."""

    def one(path: str) -> tuple[File | Skipped, str]:
        try:
            data = read_file(path)
        except UnreadableImage as error:
            return Skipped(path, str(error)), "plain"
        return File(path, content_hash(data)), encoding_of(data)

    for window in batched(paths, SAVED_TOGETHER):
        found = list(_in_batches(one, window))
        encodings.save(store, {file.hash: kind for file, kind in found if isinstance(file, File) and kind != "plain"})
        yield from (file for file, _ in found)


def _in_batches(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """For work so short that handing each item to a thread would cost as much."""
    for results in parallel_map(lambda batch: list(map(function, batch)), batched(items, BATCH)):
        yield from results


def register(job: Job, paths: Sequence[str]) -> dict[str, str]:
    """The hash of each file that is a photo. Content new to the store is decoded, for its size and thumbnail."""
    job.stage("Reading photos", len(paths))
    hashes: dict[str, str] = {}
    skipped: list[Skipped] = []
    for window in batched(paths, SAVED_TOGETHER):
        found = list(identify(job.store, window))
        files = [each for each in found if isinstance(each, File)]
        undecodable = _save_pictures(job.store, files)
        unusable = {each.path: each for each in (*found, *undecodable) if isinstance(each, Skipped)}
        skipped += unusable.values()
        hashes |= {file.path: file.hash for file in files if file.path not in unusable}
        job.advance(len(window))
    job.skip(skipped)
    return hashes


def _save_pictures(store: Store, files: Sequence[File]) -> list[Skipped]:
    """Returns the files that do not decode."""
    hashes = [file.hash for file in files]
    unusual = {content for content, kind in encodings.of(store, hashes).items() if kind != "tiff"}
    # The thumbnail of an unusual file that was never measured is from release 0.1, and may be black.
    known = images.sizes(store, hashes).keys() - (unusual - encodings.levels(store, list(unusual)).keys())
    wanted = [file for file in files if file.hash not in known]
    ordinary, measured, skipped = [], {}, []
    for file, seen in zip(wanted, _in_batches(_preview, wanted), strict=True):
        if isinstance(seen, Skipped):
            skipped.append(seen)
            continue
        picture = Picture(file.hash, seen.width, seen.height, seen.thumbnail)
        if file.hash in unusual:
            measured[file.hash] = picture, asdict(seen.levels) if seen.levels else {}
        else:
            ordinary.append(picture)
    images.save_pictures(store, ordinary)
    encodings.save_measured(store, list(measured.values()))
    return skipped


def _preview(file: File) -> Preview | Skipped:
    try:
        return preview(read_file(file.path))
    except UnreadableImage as error:
        return Skipped(file.path, str(error))
