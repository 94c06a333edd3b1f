"""Opening the store, and the two kinds of transaction."""

import json
import logging
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool, QueuePool

from store.connection import BUSY_SECONDS, FOLDER, connect, error_code, is_read_only, revision_of
from store.errors import Removed, StoreError
from store.locks import Notify, begin_writing, unheard
from store.paths import StoredPaths

T = TypeVar("T")

# The newest migration. Naming it here keeps Alembic's import out of an ordinary start.
REVISION = "0002"
# Well under the 999 variables that the strictest SQLite builds allow in a statement.
VARIABLES = 500

# The pool logs a traceback for a Ctrl-C that finds it closing a connection, and then raises it anyway.
logging.getLogger("sqlalchemy.pool").addHandler(logging.NullHandler())


class Store:
    """One SQLite file, made or upgraded on opening. Safe across threads and processes."""

    def __init__(self, path: Path, notify: Notify = unheard) -> None:
        self.path = self._file = path.resolve()
        self.notify = notify
        self.read_only = is_read_only(self.path)
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        # Paths inside this folder are stored relative to it.
        self.root = self.path.parent.parent if self.path.parent.name == FOLDER else self.path.parent
        paths = StoredPaths(self.root)
        self.portable, self.located = paths.portable, paths.located
        self._watcher: sqlite3.Connection | None = None
        # Closing a connection under another thread's query crashes Python.
        self._watching = threading.Lock()
        with self._explained():
            if revision_of(self.path) != REVISION:
                self._upgrade()
        # A read-only connection may not see later writes, so none is kept.
        pool = {"poolclass": NullPool} if self.read_only else {"poolclass": QueuePool, "max_overflow": -1}
        self._engine = create_engine("sqlite://", creator=self._connect, json_deserializer=parsed, **pool)

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view, which never waits for a writer."""
        return self._transaction(lambda connection: connection.exec_driver_sql("BEGIN"))

    def write(self) -> AbstractContextManager[Connection]:
        """All or nothing. It shuts out other writers, so nothing is computed inside."""
        self.check_writable()
        return self._transaction(lambda connection: begin_writing(connection, self.notify))

    def check_writable(self) -> None:
        if self.read_only:
            raise StoreError(
                f"The store {self.path} is read-only, and this command needs to write to it. "
                "Make the file and its folder writable, or work on a copy of the project."
            )

    def beside(self, name: str) -> Path:
        return beside(self.path, name)

    def shrink(self) -> None:
        """Give the pages of deleted rows back to the disk."""
        with self._explained(), closing(self._connect()) as connection:
            connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(PASSIVE)")

    def version(self) -> int:
        """A number that changes with every write, whoever makes it. Asking reads no table."""
        with self._explained(), self._watching:
            # SQLite counts only the writes of other connections, so this one does nothing else.
            self._watcher = self._watcher or connect(self._file)
            return self._watcher.execute("PRAGMA data_version").fetchone()[0]

    def close(self) -> None:
        with self._watching:
            if self._watcher is not None:
                self._watcher.close()
                self._watcher = None
        self._engine.dispose()
        if self._scratch is not None:
            self._scratch.cleanup()

    def _upgrade(self) -> None:
        from store.upgrade import upgrade, upgrade_copy

        if not self.read_only:
            upgrade(self.path, notify=self.notify)
            return
        self.notify("The store is read-only and of an older format, so a temporary copy is upgraded and read.")
        self._scratch = tempfile.TemporaryDirectory(prefix="scene-")
        self._file = Path(self._scratch.name, self.path.name)
        upgrade_copy(self.path, self._file)

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self._file)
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
            if error_code(cause) == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            if getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY:
                raise Removed from error
            raise StoreError(f"Cannot use the store {self.path}: {cause}.{_remedy(cause)}") from error
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise StoreError(
                f"The store {self.path} is damaged: a row holds broken JSON. `scene status` says which."
            ) from error


def parsed(text: str | bytes | float) -> Any:
    """The value of a JSON column, which is always an object or an array."""
    value = json.loads(text) if isinstance(text, str | bytes) else text
    if not isinstance(value, dict | list):
        raise json.JSONDecodeError("Expecting an object or an array", str(text), 0)
    return value


def _remedy(cause: BaseException | None) -> str:
    match error_code(cause):
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return " Free some disk space and run the command again; finished work is kept."
        case sqlite3.SQLITE_BUSY:
            return f" Another program has been writing to it for {BUSY_SECONDS // 60} minutes."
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
