import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from scenecli import Project
from scenecli.images.sample import write_sample
from store import chunks, database, upgrade
from store.connection import revision_of
from store.database import REVISION, Store
from store.tables import metadata


def test_the_migrations_make_the_declared_tables(tmp_path):
    store = Store(tmp_path / "new.db")
    assert revision_of(store.path) == REVISION
    with store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def newer(path):
    Store(path).close()
    execute(path, "UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (newer, "newer release"),
        (lambda path: execute(path, "CREATE TABLE notes (text)"), "another program's database"),
        (lambda path: path.write_text("a letter\n" * 200), "not a database"),
    ],
)
def test_what_is_not_our_store_is_refused_untouched(scene, sample, tmp_path, make, words):
    make(path := tmp_path / "other.db")
    before = path.read_bytes()
    assert words in scene("add", sample, "--store", path, status=1).err
    assert path.read_bytes() == before


@pytest.mark.parametrize("fails", [False, True])
def test_a_migration_backs_up_first_and_is_atomic(project, sample, tmp_path, fails):
    project.train(sample, method="tiny")
    project.close()
    later = shutil.copytree(upgrade.MIGRATIONS, tmp_path / "migrations")
    (later / "versions" / "later.py").write_text(
        f"import sqlalchemy as sa\nfrom alembic import op\nrevision, down_revision = 'later', '{REVISION}'\n"
        "def upgrade():\n"
        "    with op.batch_alter_table('runs', recreate='always') as runs:\n"
        "        runs.add_column(sa.Column('note', sa.Text))\n"
        f"    assert not {fails}\n"
    )
    path = project.store_path
    if fails:
        with pytest.raises(AssertionError):
            upgrade.upgrade(path, later)
    else:
        upgrade.upgrade(path, later)
    assert revision_of(path) == (REVISION if fails else "later")
    assert ("note" in [row[1] for row in execute(path, "PRAGMA table_info(runs)")]) != fails
    assert execute(path, "SELECT count(*) FROM run_images") == [(36,)]
    with Project(store=f"{path}.{REVISION}.backup") as backup:
        assert backup.evaluate().images == 9


def test_more_photos_than_variables_and_models_in_many_chunks(project, tmp_path, monkeypatch):
    def strict(path, connect=database.connect):
        connection = connect(path)
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 30)
        return connection

    monkeypatch.setattr(database, "connect", strict)
    monkeypatch.setattr(database, "VARIABLES", 25)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1000)
    photos = write_sample(tmp_path / "many", range(40))
    project.train(photos, method="color")
    assert project.evaluate().images == 40
    assert len(project.classify(photos)) == 200
    assert len(project.thumbnails([image.hash for image in project.images()])) == 200
    project.split({"test": 50})
    project.remove_images([photos])
    project.remove(runs=[1])
    assert project.gc().unused


def test_a_store_keeps_itself_out_of_git(project, sample):
    project.add(sample)
    assert Path(".scenes/.gitignore").read_text() == "*\n"
