"""What every group of `Project` methods shares: the store, the settings, the current run, and loaded models."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Self

from scenecli.config.runtime import Runtime
from scenecli.config.scenes_toml import Config, find_store, read_config
from scenecli.errors import SceneError
from scenecli.jobs import lookup
from scenecli.jobs.job import Job
from scenecli.progress import Progress
from store import jobs
from store.database import Store
from store.datasets import Dataset
from store.runs import Run

if TYPE_CHECKING:
    from scenecli.jobs.cluster import Cluster
    from scenecli.model.model import Model

PathLike = str | os.PathLike[str]
# An id, a name or a tag.
RunName = int | str
MODELS_KEPT_LOADED = 3


class Workspace:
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
        """Nothing is made on disk until photos are added. What is given here overrides scenes.toml."""
        self.folder = Path(folder).expanduser().resolve()
        self._named_store = store
        self.store_path = find_store(self.folder, store)
        self.progress = progress or Progress()
        # Stand in for the current dataset and the latest run while set, as the shell's `use` sets them.
        self.pinned_dataset: str | None = None
        self.pinned_run: int | None = None
        self._device, self._precision, self._weights = device, precision, weights
        self._cluster_address = cluster
        self._opened: Store | None = None
        self._loaded: dict[tuple[int, Runtime], Model] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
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

    def model(self, run: RunName | None = None, *, dataset: str | None = None) -> "Model":
        """A run's model, which classifies paths, bytes and Pillow images without the store."""
        return self._model(self._run(run, dataset))

    def version(self) -> int | None:
        """A number that changes whenever any process writes to the store; None while there is no store."""
        return self._store().version() if self.exists else None

    def _locate_store(self) -> None:
        """Look again, since a new scenes.toml starts a project of its own."""
        self.close()
        self.store_path, self._loaded = find_store(self.folder, self._named_store), {}

    def _store(self, create: bool = False) -> Store:
        if self._opened is None:
            if not (create or self.exists):
                raise SceneError(f"There is no store at {self.store_path} yet. {lookup.BEGIN}")
            self._opened = Store(self.store_path)
        jobs.end_killed(self._opened)
        return self._opened

    def _dataset(self, name: str | None) -> Dataset:
        return lookup.find_dataset(self._store(), name or self.pinned_dataset)

    def _run(self, run: RunName | None, dataset: str | None = None) -> Run:
        if run is None and dataset is None:
            run = self.pinned_run
        if run is None:
            return lookup.latest_run(self._store(), dataset or self.pinned_dataset)
        return lookup.find_run(self._store(), run)

    def _model(self, run: Run) -> "Model":
        key = (run.id, self.runtime)
        model = self._loaded.pop(key, None) or lookup.model_of(self._store(), run, key[1])
        self._loaded = dict([*self._loaded.items(), (key, model)][-MODELS_KEPT_LOADED:])
        return model

    @contextmanager
    def _job(self, kind: str, title: str, create: bool = False) -> Iterator[Job]:
        runtime, store = self.runtime, self._store(create)
        with self._cluster() as cluster, jobs.running(store, kind, title) as job_id:
            yield Job(store, job_id, runtime, self.progress, cluster)

    def _cluster(self) -> "AbstractContextManager[Cluster | None]":
        if self._cluster_address is None:
            return nullcontext()
        from scenecli.jobs.cluster import connected

        return connected(self._cluster_address)


def absolute(path: PathLike) -> str:
    """The path that a source or photo is known by. If it is itself a link, it keeps the link's name."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    return os.path.join(os.path.realpath(folder), name)


def existing_source(source: PathLike) -> str:
    if not os.fspath(source) or not os.path.exists(path := absolute(source)):
        raise SceneError(f"There is no folder or file at '{os.fspath(source)}'.")
    return path
