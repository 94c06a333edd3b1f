"""Job progress. A job holds a file lock while it lives, which is how others know that it was killed."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import delete, insert, select, update

from store.database import Store
from store.errors import StoreError
from store.tables import jobs, runs

ENDED_JOBS_KEPT = 200


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    title: str
    run_id: int | None
    pid: int
    lock: str
    status: str
    error: str | None
    stage: str
    done: int
    total: int | None
    started: float
    stage_started: float
    updated: float


@contextmanager
def running(store: Store, kind: str, title: str) -> Iterator[int]:
    """The id of a job that lasts as long as the block, and ends as the block does."""
    from filelock import FileLock

    store.check_writable()
    name, now = uuid.uuid4().hex, time.time()
    row = {"kind": kind, "title": title, "pid": os.getpid(), "lock": name, "status": "running", "stage": "Starting"}
    row |= {"done": 0, "started": now, "stage_started": now, "updated": now}
    try:
        # The lock comes before the row, so that a live job is never seen unlocked.
        with FileLock(_lock_path(store, name), thread_local=False):
            with store.write() as connection:
                job_id = connection.execute(insert(jobs).returning(jobs.c.id), row).scalar_one()
                old = jobs.c.id <= job_id - ENDED_JOBS_KEPT
                connection.execute(delete(jobs).where(old, jobs.c.status != "running"))
            try:
                yield job_id
            except BaseException as error:
                failed = isinstance(error, Exception)
                # On a full disk this write fails too, and the freed lock tells the next command instead.
                with suppress(StoreError):
                    _end(store, job_id, "failed" if failed else "interrupted", str(error) or None)
                raise
            _end(store, job_id, "finished")
    finally:
        _remove_lock(store, name)


def report(store: Store, job_id: int, **columns: Any) -> None:
    with store.write() as connection:
        connection.execute(update(jobs).where(jobs.c.id == job_id).values(updated=time.time(), **columns))


def recent(store: Store) -> list[Job]:
    """Newest first."""
    end_killed(store)
    with store.read() as connection:
        return [Job(**row) for row in connection.execute(select(jobs).order_by(jobs.c.id.desc())).mappings()]


def end_killed(store: Store) -> None:
    """Mark as interrupted each job, and its run, whose process is gone."""
    with store.read() as connection:
        live = connection.execute(select(jobs.c.id, jobs.c.lock).where(jobs.c.status == "running")).all()
    if not live or store.read_only:
        return
    from filelock import FileLock, Timeout

    for job_id, name in live:
        with suppress(Timeout):
            with FileLock(_lock_path(store, name), blocking=False):
                _end(store, job_id, "interrupted")
            _remove_lock(store, name)


def _end(store: Store, job_id: int, status: str, error: str | None = None) -> None:
    ending = update(jobs).where(jobs.c.id == job_id, jobs.c.status == "running")
    with store.write() as connection:
        run_id = connection.scalar(
            ending.values(status=status, error=error, updated=time.time()).returning(jobs.c.run_id)
        )
        unfinished = update(runs).where(runs.c.id == run_id, runs.c.status == "running")
        connection.execute(unfinished.values(status=status, error=error))


def _remove_lock(store: Store, name: str) -> None:
    # Windows refuses while another command has it open to try it.
    with suppress(FileNotFoundError, PermissionError):
        _lock_path(store, name).unlink()


def _lock_path(store: Store, name: str) -> Path:
    return store.beside("locks") / name
