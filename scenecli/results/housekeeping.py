"""The results of `status`, `rm`, `gc`, `split` and `export`."""

from dataclasses import dataclass

from scenecli.results.datasets import DatasetSummary
from store.health import Space


@dataclass(frozen=True)
class Status:
    store: str
    config: str | None
    format: str
    # Of the store and all that lies beside it.
    bytes: int
    # Of descriptors and vocabularies.
    cache_bytes: int
    datasets: int
    images: int
    runs: int
    evaluations: int
    running_jobs: int
    space: list[Space]
    # None unless the check was asked for.
    problems: list[str] | None


@dataclass(frozen=True)
class Removal:
    """What went or, while `done` is false, what would."""

    runs: list[int]
    sweeps: list[str]
    datasets: list[str]
    images: list[str]
    # The runs of those datasets, which stay and still classify.
    runs_kept: list[int]
    done: bool


@dataclass(frozen=True)
class Collected:
    unused: list[Space]
    bytes: int
    done: bool


@dataclass(frozen=True)
class Resplit(DatasetSummary):
    moved: int


@dataclass(frozen=True)
class Exported:
    run: int
    dataset: str | None
    files: list[str]
    bytes: int
