"""Descriptors through the cache: only those that the store lacks are computed."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from scenecli.images.given import path_of
from scenecli.images.rendering import Rendering
from scenecli.jobs.identify import identify
from scenecli.jobs.job import Job
from scenecli.jobs.rendering import key_of, rendered
from scenecli.model.extractor import Extractor, File, Input, digest, sharing
from scenecli.model.shared_pixels import SharedPixels
from scenecli.parallel import batched
from scenecli.progress import Progress
from scenecli.results.datasets import Skipped
from store import cache

COMMIT_SECONDS = 0.5


class Content(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def hash(self) -> str: ...


C = TypeVar("C", bound=Content)


def _title(method: str, view: int) -> str:
    return f"Extracting features ({method}{f', view {view}' if view else ''})"


class _Shelf:
    """The descriptors that lie under one key."""

    def __init__(self, job: Job, extractor: Extractor, view: int, rendering: dict[str, Any]) -> None:
        self.job = job
        self.extractor = extractor
        self.view = view
        description = self.extractor.description | {"view": view} | rendering
        self.id = cache.extractor_id(job.store, digest(description), extractor.method, description)
        self.computed = 0
        self.cached = 0

    def fill(self, photos: Sequence[Content], progress: Progress) -> dict[str, str]:
        """Cache a descriptor for each photo. Returns, by hash, the reason for each that cannot have one."""
        have = cache.cached_hashes(self.job.store, self.id, [photo.hash for photo in photos])
        wanted = list({photo.hash: File(photo.path, photo.hash) for photo in photos if photo.hash not in have}.values())
        reasons: dict[str, str] = {}
        if wanted:
            self.extractor.load(progress)
            progress.stage(_title(self.extractor.method, self.view), len(wanted))
            reasons = self._compute(wanted, progress)
        computed = len(wanted) - len(reasons)
        self.computed += computed
        self.cached += sum(photo.hash not in reasons for photo in photos) - computed
        return reasons

    def load(self, photos: Sequence[Content]) -> np.ndarray:
        """One row per photo. Each has been filled."""
        layout, data = cache.load_descriptors(self.job.store, self.id, [photo.hash for photo in photos])
        return np.frombuffer(data, layout.dtype).reshape(len(photos), *layout.shape)

    def _compute(self, files: Sequence[File], progress: Progress) -> dict[str, str]:
        reasons: dict[str, str] = {}
        unsaved: dict[str, np.ndarray] = {}
        saved_at = time.monotonic()
        try:
            for file, described in zip(files, self.extractor.describe_all(files, progress, self.view), strict=True):
                if isinstance(described, str):
                    reasons[file.hash] = described
                else:
                    unsaved[file.hash] = described
                progress.advance()
                if time.monotonic() - saved_at > COMMIT_SECONDS:
                    self._save(unsaved)
                    unsaved, saved_at = {}, time.monotonic()
        finally:
            self._save(unsaved)
        return reasons

    def _save(self, described: dict[str, np.ndarray]) -> None:
        if described:
            first = next(iter(described.values()))
            layout = cache.Layout(first.dtype.str, list(first.shape))
            data = {key: descriptor.tobytes() for key, descriptor in described.items()}
            cache.save_descriptors(self.job.store, self.id, layout, data)


class _Cache:
    """The descriptors of one extractor, for one view of each photo.

    Those of ordinary photos serve every model. Those that depend on the rendering have a shelf of their own.
    """

    def __init__(self, job: Job, extractor: Extractor, view: int) -> None:
        self.job = job
        self.extractor = job.cluster.remote(extractor) if job.cluster else extractor
        self.view = view
        # By whether they depend on the rendering.
        self.shelves: dict[bool, _Shelf] = {}
        self._shelf(False)
        if extractor.rendering not in (Rendering(), Rendering(version=1)):
            self._shelf(True)

    def fill(self, photos: Sequence[Content], progress: Progress) -> dict[str, str]:
        reasons: dict[str, str] = {}
        for shelf, rows in self._placed(photos):
            reasons |= shelf.fill([photos[row] for row in rows], progress)
        return reasons

    def lacking(self, photos: Sequence[Content]) -> set[str]:
        """The hashes that have no descriptor yet."""
        hashes = {photo.hash for photo in photos}
        for shelf, rows in self._placed(photos):
            hashes -= set(cache.cached_hashes(self.job.store, shelf.id, [photos[row].hash for row in rows]))
        return hashes

    def load(self, photos: Sequence[Content]) -> np.ndarray:
        placed = self._placed(photos)
        stacks = [shelf.load([photos[row] for row in rows]) for shelf, rows in placed]
        if len(stacks) == 1:
            return stacks[0]
        return np.concatenate(stacks)[np.argsort([row for _, rows in placed for row in rows])]

    def of_files(self, found: Sequence[File | Skipped]) -> list[np.ndarray | str]:
        """For each, its descriptor or the reason why it has none."""
        files = [each for each in found if isinstance(each, File)]
        by_hash: dict[str, np.ndarray | str] = dict(self.fill(files, Progress()))
        if good := [file for file in files if file.hash not in by_hash]:
            by_hash |= zip((file.hash for file in good), self.load(good), strict=True)
        return [by_hash[each.hash] if isinstance(each, File) else each.reason for each in found]

    def _placed(self, photos: Sequence[Content]) -> list[tuple[_Shelf, Sequence[int]]]:
        """The shelves that these photos are on, each with the rows of its own."""
        special = rendered(self.job.store, self.extractor.rendering, [photo.hash for photo in photos])
        if not special:
            return [(self._shelf(False), range(len(photos)))]
        rows = defaultdict(list)
        for row, photo in enumerate(photos):
            rows[photo.hash in special].append(row)
        return [(self._shelf(depends), own) for depends, own in rows.items()]

    def _shelf(self, depends: bool) -> _Shelf:
        if depends not in self.shelves:
            rendering = key_of(self.extractor.rendering) if depends else {}
            self.shelves[depends] = _Shelf(self.job, self.extractor, self.view, rendering)
        return self.shelves[depends]


class Descriptors:
    """The descriptors of several extractors, each in a cache of its own, for one view of each photo."""

    def __init__(self, job: Job, extractors: Sequence[Extractor], view: int = 0) -> None:
        self._job = job
        self._view = view
        self._pixels = SharedPixels()
        extractors = extractors if job.cluster else sharing(extractors, self._pixels)
        self._caches = [_Cache(job, extractor, view) for extractor in extractors]
        for each in self._caches:
            if note := each.extractor.device_note():
                job.note_once(note)

    @property
    def ids(self) -> list[int]:
        return [shelf.id for shelf in self._shelves()]

    @property
    def computed(self) -> int:
        return sum(shelf.computed for shelf in self._shelves())

    @property
    def cached(self) -> int:
        return sum(shelf.cached for shelf in self._shelves())

    def _shelves(self) -> list[_Shelf]:
        return [shelf for each in self._caches for shelf in each.shelves.values()]

    def fill(self, photos: Sequence[C]) -> list[C]:
        """Compute those that the store lacks. Returns the photos that now have them, and names the others."""
        new = self._lacked_by_all(photos) if self._caches[0].extractor.shared else set()
        reasons = self._fill_by_window([photo for photo in photos if photo.hash in new]) if new else {}
        reasons |= self._fill_in_turn([photo for photo in photos if photo.hash not in new], self._job)
        self._job.skip([Skipped(photo.path, reasons[photo.hash]) for photo in photos if photo.hash in reasons])
        return [photo for photo in photos if photo.hash not in reasons]

    def _lacked_by_all(self, photos: Sequence[Content]) -> set[str]:
        first, *others = self._caches
        lacking = first.lacking(photos)
        return lacking.intersection(*(each.lacking(photos) for each in others)) if lacking else lacking

    def _fill_by_window(self, photos: Sequence[Content]) -> dict[str, str]:
        """A few photos at a time pass through every extractor, so each is decoded once."""
        extractors = [each.extractor for each in self._caches]
        for extractor in extractors:
            extractor.load(self._job)
        self._job.stage(_title("+".join(each.method for each in extractors), self._view), len(photos))
        reasons: dict[str, str] = {}
        for window in batched(photos, extractors[0].window()):
            reasons |= self._fill_in_turn(window, Progress())
            self._job.advance(len(window))
        return reasons

    def _fill_in_turn(self, photos: Sequence[Content], progress: Progress) -> dict[str, str]:
        reasons: dict[str, str] = {}
        for each in self._caches:
            reasons |= each.fill([photo for photo in photos if photo.hash not in reasons], progress)
        self._pixels.clear()
        return reasons

    def load(self, photos: Sequence[Content]) -> list[np.ndarray]:
        """One stack per extractor, with a row for each of these filled photos."""
        return [each.load(photos) for each in self._caches]

    def of_photos(self, photos: Iterable[Input]) -> Iterator[tuple[list[str | None], list[list[np.ndarray | str]]]]:
        """For photos that need not be in any dataset: a window of their paths at a time, and with it, per extractor
        and photo, a descriptor or the reason why there is none. A photo in memory has no path, and is not cached.
        A `File` is not hashed again."""
        for window in self._caches[0].extractor.windows(photos):
            paths = [photo.path if isinstance(photo, File) else path_of(photo) for photo in window]
            hashed = identify(self._job.store, [path for path in map(path_of, window) if path is not None])
            on_disk = [photo for photo, path in zip(window, paths, strict=True) if path is not None]
            found = [photo if isinstance(photo, File) else next(hashed) for photo in on_disk]
            in_memory = [photo for photo, path in zip(window, paths, strict=True) if path is None]
            described = []
            for own in self._caches:
                of_files = iter(own.of_files(found))
                of_others = iter(list(own.extractor.describe_all(in_memory, Progress(), self._view)))
                described.append([next(of_others if path is None else of_files) for path in paths])
            self._pixels.clear()
            self._job.advance(len(window))
            yield paths, described
