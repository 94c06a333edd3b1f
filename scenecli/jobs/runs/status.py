"""What the store holds, and what takes its space."""

from pathlib import Path

from scenecli.jobs.workspace import Workspace
from scenecli.results.runs import Status
from store import health, jobs
from store.database import REVISION
from store.records import Usage

BESIDE_THE_STORE = {
    "unpacked": "photos unpacked from zips",
    "weights": "imported weights",
    "keywords": "keywords read from photos",
}


def status(workspace: Workspace, check: bool) -> Status:
    store, config = workspace.open_store(), workspace.config.path
    space = health.space(store)
    cached = sum(each.bytes for each in space if each.what.endswith(("descriptors", "vocabularies")))
    beside = [_folder_space(what, store.beside(name)) for name, what in BESIDE_THE_STORE.items()]
    own = sum(file.stat().st_size for file in (store.path, Path(f"{store.path}-wal")) if file.exists())
    return Status(
        store=str(store.path),
        config=None if config is None else str(config),
        format=REVISION,
        bytes=own + sum(each.bytes for each in beside),
        cache_bytes=cached,
        **health.holdings(store),
        running_jobs=sum(job.status == "running" for job in jobs.recent(store)),
        space=space + [each for each in beside if each.items],
        problems=health.problems(store) if check else None,
    )


def _folder_space(what: str, folder: Path) -> Usage:
    sizes = [file.stat().st_size for file in folder.rglob("*") if file.is_file()]
    return Usage(what, len(sizes), sum(sizes))
