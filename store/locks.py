"""Taking turns with other commands, and saying what a wait is for."""

import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from store.connection import BUSY_SECONDS, error_code

# Takes one line for the user.
Notify = Callable[[str], None]
# A shorter wait is not worth a word.
QUIET_SECONDS = 2.0


def unheard(line: str) -> None:
    """The `Notify` of a caller that shows nothing."""


@contextmanager
def locked(path: Path, notify: Notify, activity: str) -> Iterator[None]:
    """Hold a lock file. `activity` is what another holder would be doing, such as "upgrading the store"."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        held = lock.acquire(timeout=QUIET_SECONDS)
    except Timeout:
        notify(_waiting_for(activity))
        held = lock.acquire()
    with held:
        yield


def begin_writing(connection: Connection, notify: Notify) -> None:
    """Wait for other writers in short spells, since SQLite's own wait is deaf to Ctrl-C."""
    driver: Any = connection.connection.driver_connection
    started, told = time.monotonic(), False
    interrupt = sys.exception()
    driver.execute("PRAGMA busy_timeout = 200")
    try:
        while not driver.in_transaction:
            try:
                driver.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if isinstance(interrupt, KeyboardInterrupt):
                    # This write is only tidying up on the way out.
                    raise interrupt from None
                if error_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > started + BUSY_SECONDS:
                    raise
                if not told and (told := time.monotonic() > started + QUIET_SECONDS):
                    notify(_waiting_for("writing to the store"))
    finally:
        driver.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")


def _waiting_for(activity: str) -> str:
    return f"Waiting for another command to finish {activity}."
