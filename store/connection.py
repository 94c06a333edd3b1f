"""Opening the file, and telling whose it is."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath
from urllib.parse import quote

from store.errors import StoreError

APPLICATION_ID = int.from_bytes(b"scen")
FOLDER = ".scenes"
BUSY_SECONDS = 300


def connect(path: Path) -> sqlite3.Connection:
    """A connection that begins no transaction by itself."""
    options = ""
    if is_read_only(path):
        # With no journal, nobody is writing. SQLite would try to make one, which its owner could then not write to.
        options = "?mode=ro" if os.path.exists(f"{path}-wal") else "?immutable=1"
    address = address_of(path.absolute()) + options
    return sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def address_of(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows share goes in the path."""
    return "file://" + quote(os.fsencode(("/" if path.drive.endswith(":") else "") + path.as_posix()))


def is_read_only(path: Path) -> bool:
    """Writing needs the folder too, for the journal and the locks."""
    return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def revision_of(path: Path) -> str | None:
    """The schema's version, or None if there is no store yet. Another program's database is refused."""
    if not path.exists() or path.stat().st_size == 0:
        return None
    with closing(connect(path)) as connection:
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise StoreError(f"{path} is another program's database. Name a different file with --store.")
        return str(connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0])


def error_code(cause: BaseException | None) -> int:
    return getattr(cause, "sqlite_errorcode", 0) & 0xFF
