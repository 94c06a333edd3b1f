"""Make a new store, or bring an older one up to date. Either happens whole or not at all."""

import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import NullPool, create_engine

from store.connection import APPLICATION_ID, FOLDER, address_of, connect, revision_of
from store.errors import StoreError
from store.locks import Notify, begin_writing, locked, unheard

MIGRATIONS = Path(__file__).with_name("migrations")


def upgrade(path: Path, migrations: Path = MIGRATIONS, notify: Notify = unheard) -> None:
    config = _config(migrations)
    newest = _newest_for(path, config)
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(Path(f"{path}.lock"), notify, "making or upgrading the store"):
        revision = revision_of(path)
        if revision is None:
            _create(path, config)
        elif revision != newest:
            _copy(path, Path(f"{path}.{revision}.backup"))
            _migrate(path, config, notify)


def upgrade_copy(path: Path, copy: Path) -> None:
    """For a store that may only be read."""
    config = _config(MIGRATIONS)
    _newest_for(path, config)
    _copy(path, copy)
    _migrate(copy, config)


def _config(migrations: Path) -> Config:
    config = Config()
    config.set_main_option("script_location", str(migrations).replace("%", "%%"))
    return config


def _newest_for(path: Path, config: Config) -> str:
    """The revision that the store can be brought to."""
    newest, *older = (script.revision for script in ScriptDirectory.from_config(config).walk_revisions())
    if revision_of(path) not in (None, newest, *older):
        raise StoreError(f"{path} was made by a newer release of scene. Upgrade scene to open it.")
    return newest


def _copy(path: Path, copy: Path) -> None:
    copy.unlink(missing_ok=True)
    # On a drive with no inode numbers SQLite takes the two files for one, and would wait for ever for its own lock.
    unlocked = f"{address_of(copy.absolute())}?nolock=1"
    with closing(connect(path)) as source, closing(sqlite3.connect(unlocked, uri=True)) as target:
        source.backup(target)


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


def _migrate(path: Path, config: Config, notify: Notify = unheard) -> None:
    # Foreign keys stay off: a migration that rebuilds a table would otherwise delete the rows that point to it.
    engine = create_engine("sqlite://", creator=lambda: connect(path), poolclass=NullPool)
    with engine.begin() as connection:
        begin_writing(connection, notify)
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
