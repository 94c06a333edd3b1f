"""Make a new store, or bring an older one up to date. Either happens whole or not at all."""

import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import NullPool, create_engine

from store.connection import APPLICATION_ID, FOLDER, connect, revision_of
from store.errors import StoreError

MIGRATIONS = Path(__file__).with_name("migrations")


def upgrade(path: Path, migrations: Path = MIGRATIONS) -> None:
    config = Config()
    config.set_main_option("script_location", str(migrations).replace("%", "%%"))
    newest, *older = (script.revision for script in ScriptDirectory.from_config(config).walk_revisions())
    if revision_of(path) not in (None, newest, *older):
        raise StoreError(f"{path} was made by a newer release of scene. Upgrade scene to open it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        revision = revision_of(path)
        if revision is None:
            _create(path, config)
        elif revision != newest:
            with closing(connect(path)) as source, closing(sqlite3.connect(f"{path}.{revision}.backup")) as backup:
                source.backup(backup)
            _migrate(path, config)


def _create(path: Path, config: Config) -> None:
    """Build it under another name, so that no other process ever meets half a store."""
    draft = path.with_name(f"{path.name}.new")
    # A journal left by a deleted store would be replayed into this one.
    for leftover in (draft, *(Path(f"{name}-{end}") for name in (draft, path) for end in ("journal", "wal", "shm"))):
        leftover.unlink(missing_ok=True)
    with closing(connect(draft)) as connection:
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    _migrate(draft, config)
    with closing(connect(draft)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    if path.parent.name == FOLDER:
        # The store holds thumbnails of the photos, which should not be committed by accident.
        path.with_name(".gitignore").write_text("*\n")
    draft.replace(path)


def _migrate(path: Path, config: Config) -> None:
    # Foreign keys stay off: a migration that rebuilds a table would otherwise delete the rows that point to it.
    engine = create_engine("sqlite://", creator=lambda: connect(path), poolclass=NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
