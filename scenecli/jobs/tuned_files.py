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


def forget(tunings: Iterable[str]) -> None:
    """Remove the converted networks of these tuned weights. Whoever still needs one makes it again."""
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


def unused(store: Store, remove: bool) -> list[Usage]:
    """The checkpoints, and the networks that no model here has. While a job runs, any of them may be in use."""
    if any(job.status == "running" for job in jobs.recent(store)):
        return []
    used = runs.tunings(store)
    tunings = {folder.name for folder in (cache_folder() / TUNED).glob("*")} - used
    networks = [file for tuning in tunings for file in (cache_folder() / TUNED / tuning).glob("*/*")]
    files = {"fine-tuning checkpoints": list(checkpoints(store).glob("*")), "fine-tuned networks": networks}
    found = [Usage(what, len(own), sum(file.stat().st_size for file in own)) for what, own in files.items() if own]
    if remove:
        shutil.rmtree(checkpoints(store), ignore_errors=True)
        forget(tunings)
    return found
