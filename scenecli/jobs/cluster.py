"""Extracting features on a Dask cluster, with the batch function that runs locally.

Photos travel as their bytes, so workers need no shared disk, and only the client opens the store.

Each worker gets the weights from the hub or its own hub cache, and they must be the client's, by SHA-256. Descriptors
are cached under the workers' precision, which must be the same on all of them. A dead worker's batches run on another.
Learning a vocabulary and fitting the classifier stay on the client.
"""

import itertools
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from cachetools import LRUCache

from scenecli.config.hardware import has_vnni
from scenecli.errors import SceneError, UnreadableImage
from scenecli.model.extractor import Extractor, Input, content_of, digest
from scenecli.parallel import bounded_map
from scenecli.progress import Progress

CONNECT_SECONDS = 4
# How long a scheduler may be without any worker before the job gives up.
WORKERLESS_SECONDS = 30
BATCHES_PER_THREAD = 3
# A batch is cut short once its files hold this much.
BATCH_BYTES = 16_000_000
EXTRACTORS_KEPT_LOADED = 4

_loaded: LRUCache[str, Extractor] = LRUCache(EXTRACTORS_KEPT_LOADED)
_loading = threading.Lock()


@contextmanager
def connected(address: str) -> Iterator["Cluster"]:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise SceneError('--cluster needs Dask. In a clone of scene, run: pip install ".[cluster]"') from None
    # Dask takes a batch of large photos for a mistake, and would warn of it.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "100GB"}):
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TimeoutError):
            raise SceneError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give its tcp:// address."
            ) from None
        try:
            yield Cluster(client, address)
        finally:
            client.close(timeout=1)


@dataclass(frozen=True)
class Cluster:
    client: Any
    address: str

    def remote(self, extractor: Extractor) -> "RemoteExtractor":
        # A weights folder is a path on this machine. Workers use their own copy of the hub's files.
        feature = extractor.feature
        with self.explained():
            # Workers with different CPUs must all round alike.
            own_kernels = feature.runtime.own_kernels and all(self.client.run(has_vnni).values())
        runtime = replace(feature.runtime, weights=None, own_kernels=own_kernels).needing(extractor.weight_hashes)
        parcel = _Parcel(replace(extractor, feature=type(feature)(feature.settings, runtime)))
        # As a task's result and not as scattered data, it is sent again when the worker that held it dies.
        sent = self.client.submit(_Parcel.itself, parcel, pure=False)
        return RemoteExtractor(
            extractor.method, feature, extractor.codebook, extractor.weights, self, sent, rendering=extractor.rendering
        )

    def threads(self) -> int:
        return sum(self.client.nthreads().values())

    def batches_in_flight(self) -> int:
        with self.explained():
            return BATCHES_PER_THREAD * max(1, self.threads())

    def submit(self, function: Any, *arguments: Any) -> "_Task":
        with self.explained():
            return _Task(self, self.client.submit(function, *arguments, pure=False))

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except SceneError:
            raise
        # Dask raises a worker's own error here, or one of many of its own when the scheduler is lost.
        except (Exception, CancelledError) as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise SceneError(f"The cluster at {self.address} failed ({cause}). Finished batches are kept.") from error


@dataclass(frozen=True)
class _Task:
    cluster: Cluster
    future: Any

    def cancel(self) -> None:
        self.future.release()

    def result(self) -> Any:
        staffed = time.monotonic()
        with self.cluster.explained():
            while time.monotonic() - staffed < WORKERLESS_SECONDS:
                try:
                    return self.future.result(timeout=1)
                except TimeoutError:
                    staffed = time.monotonic() if self.cluster.threads() else staffed
        raise SceneError(f"The scheduler has no workers. Start one with `dask worker {self.cluster.address}`.")


@dataclass(frozen=True)
class RemoteExtractor(Extractor):
    cluster: Cluster
    parcel: Any

    @cached_property
    def description(self) -> dict[str, Any]:
        """The workers', whose precision may not be this machine's."""
        return self.cluster.submit(_description, self.parcel).result()

    def load(self, progress: Progress) -> None:
        """Each worker does so itself."""

    def device_note(self) -> str | None:
        """This machine's device does none of the work."""
        return None

    def window(self) -> int:
        return 4 * self.cluster.batches_in_flight() * self.feature.batch_size

    def describe_all(self, sources: Sequence[Input], progress: Progress, view: int = 0) -> Iterator[np.ndarray | str]:
        expected = digest(self.description)

        def submit(batch: list[Any]) -> _Task:
            return self.cluster.submit(_describe, self.parcel, _Parcel(batch), view, expected)

        in_flight = self.cluster.batches_in_flight()
        return itertools.chain.from_iterable(bounded_map(submit, _batches(sources, self.feature.batch_size), in_flight))


class _Parcel:
    """Wraps a value so that Dask does not search inside it for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def itself(self) -> "_Parcel":
        return self


def _batches(sources: Sequence[Input], size: int) -> Iterator[list[Any]]:
    batch = []
    for source in sources:
        batch.append(_content(source))
        if len(batch) == size or sum(len(each) for each in batch if isinstance(each, bytes)) >= BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _content(source: Input) -> Any:
    try:
        return content_of(source)
    except UnreadableImage as error:
        return error


def _on_worker(sent: Extractor) -> Extractor:
    """The worker's own copy, which loads its model once however many batches and threads use it."""
    key = digest([sent.description, repr(sent.feature.settings), repr(sent.feature.runtime), repr(sent.rendering)])
    with _loading:
        if key not in _loaded:
            sent.load(Progress())
            _loaded[key] = sent
        return _loaded[key]


def _description(extractor: _Parcel) -> dict[str, Any]:
    return _on_worker(extractor.content).description


def _describe(extractor: _Parcel, photos: _Parcel, view: int, expected: str) -> list[np.ndarray | str]:
    # A fresh copy, since one that came from another worker remembers that worker's description.
    own = _on_worker(replace(extractor.content))
    if digest(own.description) != expected:
        raise SceneError(
            "The workers differ in precision or version. Install one release, and use --precision float32."
        )
    readable = [photo for photo in photos.content if not isinstance(photo, UnreadableImage)]
    described = iter(own.describe_batch(readable, view))
    return [str(photo) if isinstance(photo, UnreadableImage) else next(described) for photo in photos.content]
