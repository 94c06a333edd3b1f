"""Opening the store, and the two kinds of transaction."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import QueuePool

from store.connection import BUSY_SECONDS, FOLDER, connect, revision_of
from store.errors import StoreError

T = TypeVar("T")

# The newest migration. Naming it here keeps Alembic's import out of an ordinary start.
REVISION = "0002"
# Well under the 999 variables that the strictest SQLite builds allow in a statement.
VARIABLES = 500


class Store:
    """One SQLite file, made or upgraded on opening. Safe across threads and processes."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        # Paths inside this folder are stored relative to it.
        self.root = self.path.parent.parent if self.path.parent.name == FOLDER else self.path.parent
        self._root_name, self._prefix = str(self.root), os.path.join(self.root, "")
        self._watcher: sqlite3.Connection | None = None
        # Closing a connection under another thread's query crashes Python.
        self._watching = threading.Lock()
        with self._explained():
            if revision_of(self.path) != REVISION:
                from store.upgrade import upgrade

                upgrade(self.path)
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view, which never waits for a writer."""
        return self._transaction(lambda connection: connection.exec_driver_sql("BEGIN"))

    def write(self) -> AbstractContextManager[Connection]:
        """All or nothing. It shuts out other writers, so nothing is computed inside."""
        return self._transaction(_begin_writing)

    def beside(self, name: str) -> Path:
        return beside(self.path, name)

    def portable(self, path: str) -> str:
        """An absolute path, as it is stored."""
        return "." if path == self._root_name else path.removeprefix(self._prefix)

    def located(self, path: str) -> str:
        """A stored path, as it is on disk."""
        if path == ".":
            return self._root_name
        return path if os.path.isabs(path) else self._prefix + path

    def shrink(self) -> None:
        """Give the pages of deleted rows back to the disk."""
        with self._explained(), closing(self._connect()) as connection:
            connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(PASSIVE)")

    def version(self) -> int:
        """A number that changes with every write, whoever makes it. Asking reads no table."""
        with self._explained(), self._watching:
            # SQLite counts only the writes of other connections, so this one does nothing else.
            self._watcher = self._watcher or connect(self.path)
            return self._watcher.execute("PRAGMA data_version").fetchone()[0]

    def close(self) -> None:
        with self._watching:
            if self._watcher is not None:
                self._watcher.close()
                self._watcher = None
        self._engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self.path)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute(f"PRAGMA journal_size_limit = {64 << 20}")
        # Python handles Ctrl-C only while it runs, so a long statement calls back into it now and then.
        connection.set_progress_handler(lambda: None, 1_000_000)
        return connection

    @contextmanager
    def _transaction(self, begin: Callable[[Connection], object]) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as connection:
            begin(connection)
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if _code(cause) == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            raise StoreError(f"Cannot use the store {self.path}: {cause}.{_remedy(cause)}") from error


def _begin_writing(connection: Connection) -> None:
    """Wait for other writers in short spells, since SQLite's own wait is deaf to Ctrl-C."""
    driver: Any = connection.connection.driver_connection
    deadline = time.monotonic() + BUSY_SECONDS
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
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
    finally:
        driver.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")


def _code(cause: BaseException | None) -> int:
    return getattr(cause, "sqlite_errorcode", 0) & 0xFF


def _remedy(cause: BaseException | None) -> str:
    match _code(cause):
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return " Free some disk space and run the command again; finished work is kept."
        case sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_CORRUPT:
            return " Restore it from a copy, or name another file with --store."
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
            return " It must be a file that you can write to, in a folder that you can write to."
    return ""


def beside(path: Path, name: str) -> Path:
    """A place next to the store for what cannot live in it, such as locks."""
    return path.with_name(f"{path.name}.{name}")


def in_groups(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Slices short enough to bind in one statement."""
    return (values[start : start + VARIABLES] for start in range(0, len(values), VARIABLES))
