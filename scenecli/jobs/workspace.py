"""What every command starts from: the store, the settings, the current run, and loaded models."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

from cachetools import LRUCache

from scenecli.config.runtime import Runtime
from scenecli.config.scenes_toml import Config, find_store, read_config
from scenecli.errors import SceneError, UsageError
from scenecli.jobs import lookup
from scenecli.jobs.arguments import PathLike, RunName, check_named
from scenecli.jobs.job import Job
from scenecli.paths import real_path
from scenecli.progress import Progress
from scenecli.typechecks import checked
from scenecli.user_cache import cache_folder
from store import datasets, jobs, runs
from store.database import REVISION, Store
from store.datasets import Dataset
from store.runs import Run

if TYPE_CHECKING:
    from scenecli.jobs.cluster import Cluster
    from scenecli.model.model import Model

MODELS_KEPT_LOADED = 3


class Workspace:
    @checked
    def __init__(
        self,
        folder: PathLike = ".",
        *,
        store: PathLike | None = None,
        progress: Progress | None = None,
        device: str | None = None,
        precision: str | None = None,
        weights: PathLike | None = None,
        cluster: str | None = None,
    ) -> None:
        """Open the project that holds for `folder`. Use it in a `with` block, or `close` it.

        The store and scenes.toml are looked for from `folder` upward; all other paths are relative to the working
        folder. Nothing is made on disk until photos are added. What is given here overrides scenes.toml.
        """
        check_named(project=folder, store=store, device=device, precision=precision, weights=weights, cluster=cluster)
        self.folder = Path(real_path(os.path.expanduser(folder)))
        self._named_store = store
        self.store_path = find_store(self.folder, store)
        self.progress = progress or Progress()
        # Stand in for the current dataset and the latest run while set, as the shell's `use` sets them.
        self.pinned_dataset: str | None = None
        self.pinned_run: int | None = None
        # By dataset, how its lists stood when `catch_up` last read its sources, and the time.
        self.caught_up: dict[int, tuple[dict[str, int], float]] = {}
        self._device, self._precision, self._weights = device, precision, weights
        self._cluster_address = cluster
        self._opened: Store | None = None
        self._loaded: LRUCache[tuple[int, Runtime], Model] = LRUCache(MODELS_KEPT_LOADED)
        self._loading = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @checked
    def close(self) -> None:
        """Let go of the store. It is opened again if a method needs it."""
        if self._opened is not None:
            self._opened.close()
            self._opened = None

    @property
    def exists(self) -> bool:
        """Whether there is a store yet."""
        return self.store_path.exists()

    @property
    def config(self) -> Config:
        """Read anew each time, so that a shell or dashboard sees edits."""
        return read_config(self.folder)

    @property
    def runtime(self) -> Runtime:
        config = self.config
        return Runtime.of(
            self._device or config.device, self._precision or config.precision, self._weights or config.weights
        )

    @checked
    def model(self, run: RunName | None = None, *, dataset: str | None = None) -> "Model":
        """A run's `Model`, which classifies without the store or its cache, as one from `scenecli.load` does."""
        return self.load_model(self.find_run(run, dataset))

    def version(self) -> int | None:
        """A number that changes whenever any process writes to the store; None while there is no store."""
        return self.open_store().version() if self.exists else None

    def locate_store(self) -> None:
        """Look again, since a new scenes.toml starts a project of its own."""
        self.close()
        self.store_path = find_store(self.folder, self._named_store)
        self._loaded.clear()

    def open_store(self, create: bool = False) -> Store:
        if self._opened is None:
            if not (create or self.exists):
                raise SceneError(f"There is no store at {self.store_path} yet. {lookup.BEGIN}")
            self._opened = Store(Path(real_path(self.store_path)), self._note)
        jobs.end_killed(self._opened)
        return self._opened

    def find_dataset(self, name: str | None) -> Dataset:
        check_named(dataset=name)
        return lookup.find_dataset(self.open_store(), name or self.pinned_dataset)

    def find_run(self, run: RunName | None, dataset: str | None = None) -> Run:
        """The named run, which must be of `dataset` if that is named too; else the default one."""
        store = self.open_store()
        if run is not None:
            named = lookup.find_run(store, run)
            if dataset is not None and self.find_dataset(dataset).id != named.dataset_id:
                raise UsageError(f"Run {named.id} was not trained on {dataset}. Name the run or the dataset, not both.")
            return named
        if found := self.default_run(dataset):
            return found
        if not datasets.list_all(store):
            raise SceneError(f"There is no model yet. {lookup.BEGIN}")
        raise lookup.no_default_run(store, self.find_dataset(dataset))

    def default_run(self, dataset: str | None, suits: Callable[[Run], bool] = lambda run: True) -> Run | None:
        """The pinned run; else the latest that `train` finished on the dataset or, if none is named, that `import`
        brought."""
        check_named(dataset=dataset)
        if not self.exists:
            return None
        store, name = self.open_store(), dataset or self.pinned_dataset
        if dataset is None and self.pinned_run and suits(pinned := lookup.find_run(store, self.pinned_run)):
            return pinned
        dataset_id = lookup.find_dataset(store, name).id if name or datasets.list_all(store) else None
        return next(filter(suits, runs.standing_alone(store, dataset_id, imports=name is None)), None)

    def load_model(self, run: Run) -> "Model":
        key = (run.id, self.runtime)
        with self._loading:
            if key not in self._loaded:
                self._loaded[key] = lookup.model_of(self.open_store(), run, self.runtime)
            return self._loaded[key]

    def check_name(self, name: str | None) -> None:
        if name is not None:
            lookup.check_name(self.open_store() if self.exists else None, name)

    @contextmanager
    def job(self, kind: str, title: str, create: bool = False) -> Iterator[Job]:
        runtime, store = self.runtime, self.open_store(create)
        with self.connect_cluster() as cluster, jobs.running(store, kind, title) as job_id:
            yield Job(store, job_id, runtime, self.progress, cluster)

    @contextmanager
    def job_anywhere(self, kind: str, title: str) -> Iterator[Job]:
        """A job that needs a store only as a cache. With no project, or a read-only one, it uses the user's own. A
        store made in the working folder would become the project of every folder below."""
        if self.exists and not self.open_store().read_only:
            with self.job(kind, title) as job:
                yield job
            return
        with self._own_cache() as store:
            jobs.end_killed(store)
            with self.connect_cluster() as cluster, jobs.running(store, kind, title) as job_id:
                yield Job(store, job_id, self.runtime, self.progress, cluster)

    def connect_cluster(self) -> "AbstractContextManager[Cluster | None]":
        if self._cluster_address is None:
            return nullcontext()
        from scenecli.jobs.cluster import connected

        return connected(self._cluster_address)

    @contextmanager
    def _own_cache(self) -> Iterator[Store]:
        """A user who may not write to their cache folder, as some services may not, gets a temporary one. Each format
        has its own file, since a release that shares the folder could not open a newer one."""
        folder = cache_folder() / "descriptors"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        with (
            nullcontext(str(folder)) if os.access(folder, os.W_OK) else TemporaryDirectory() as place,
            closing(Store(Path(place, f"descriptors-{REVISION}.db"), self._note)) as store,
        ):
            yield store

    def _note(self, text: str) -> None:
        """To the `progress` of the moment, which front ends replace between commands."""
        self.progress.note(text)
