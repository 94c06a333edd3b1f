"""Opening the file, and telling whose it is."""

import sqlite3
from contextlib import closing
from pathlib import Path

from store.errors import StoreError

APPLICATION_ID = int.from_bytes(b"scen")
FOLDER = ".scenes"
BUSY_SECONDS = 300


def connect(path: Path) -> sqlite3.Connection:
    """A connection that begins no transaction by itself."""
    return sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def revision_of(path: Path) -> str | None:
    """The schema's version, or None if there is no store yet. Another program's database is refused."""
    if not path.exists() or path.stat().st_size == 0:
        return None
    with closing(connect(path)) as connection:
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise StoreError(f"{path} is another program's database. Name a different file with --store.")
        return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]
