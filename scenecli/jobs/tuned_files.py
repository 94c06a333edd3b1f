"""What fine-tuning keeps outside the store: checkpoints beside it, and converted networks in the user's cache."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scenecli.user_cache import TUNED, cache_folder
from store import jobs, runs
from store.database import Store
from store.records import Usage


def checkpoints(store: Store) -> Path:
    return store.beside("finetuning")


def abandoned_checkpoints(store: Store, remove: bool) -> list[Usage]:
    """While a job runs, any of them may be in use."""
    files = list(checkpoints(store).glob("*"))
    if not files or any(job.status == "running" for job in jobs.recent(store)):
        return []
    usage = Usage("fine-tuning checkpoints", len(files), sum(file.stat().st_size for file in files))
    if remove:
        shutil.rmtree(checkpoints(store))
    return [usage]


def forget(tunings: Iterable[str]) -> None:
    """Remove the converted networks of these tuned weights. Whoever still needs one makes it again."""
    # An imported model's record could say anything, so no path is made from it.
    wanted = set(tunings)
    for folder in (cache_folder() / TUNED).glob("*"):
        if folder.name in wanted:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def following_models(store: Store) -> Iterator[None]:
    """Forget the networks of the models that the block removes."""
    before = runs.tunings(store)
    yield
    forget(before - runs.tunings(store))
