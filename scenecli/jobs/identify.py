"""Find out what files hold. A photo is known by the hash of its bytes."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from scenecli.errors import UnreadableImage
from scenecli.images.decode import content_hash, preview, read_file
from scenecli.jobs.job import Job
from scenecli.model.extractor import File
from scenecli.parallel import R, T, batched, parallel_map
from scenecli.results.datasets import Skipped
from store import images
from store.images import Picture

BATCH = 8
SAVED_TOGETHER = 512


def identify(paths: Iterable[str]) -> Iterator[File | Skipped]:
    """Hash each file, in order, without decoding it."""

    def one(path: str) -> File | Skipped:
        try:
            return File(path, content_hash(read_file(path)))
        except UnreadableImage as error:
            return Skipped(path, str(error))

    return _in_batches(one, paths)


def _in_batches(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """For work so short that handing each item to a thread would cost as much."""
    for results in parallel_map(lambda batch: list(map(function, batch)), batched(items, BATCH)):
        yield from results


def register(job: Job, paths: Sequence[str]) -> dict[str, str]:
    """The hash of each file that is a photo. Content new to the store is decoded, for its size and thumbnail."""

    def picture(file: File) -> Picture | Skipped:
        try:
            return Picture(file.hash, *preview(read_file(file.path)))
        except UnreadableImage as error:
            return Skipped(file.path, str(error))

    job.stage("Reading photos", len(paths))
    hashes: dict[str, str] = {}
    skipped: list[Skipped] = []
    for window in batched(paths, SAVED_TOGETHER):
        found = list(identify(window))
        files = [each for each in found if isinstance(each, File)]
        known = images.sizes(job.store, [file.hash for file in files])
        decoded = list(_in_batches(picture, [file for file in files if file.hash not in known]))
        images.save_pictures(job.store, [each for each in decoded if isinstance(each, Picture)])
        unusable = {each.path: each for each in (*found, *decoded) if isinstance(each, Skipped)}
        skipped += unusable.values()
        hashes |= {file.path: file.hash for file in files if file.path not in unusable}
        job.advance(len(window))
    job.skip(skipped)
    return hashes
