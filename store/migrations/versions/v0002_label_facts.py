"""Keep what sources say, what people set and what models guess as separate facts."""

import json
import unicodedata
import zlib
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

from store.migrations.windows_paths import mend_windows_paths

revision = "0002"
down_revision = "0001"

NEW_COLUMNS = {
    "datasets": ["merges JSON NOT NULL DEFAULT '{}'", "multi_label BOOLEAN NOT NULL DEFAULT 0"],
    "sources": ["reading JSON"],
    "images": [
        "ctime_ns INTEGER NOT NULL DEFAULT 0",
        "claims TEXT NOT NULL DEFAULT '[]'",
        "own_label TEXT",
        "accepted BOOLEAN NOT NULL DEFAULT 0",
        "guess TEXT",
    ],
    "evaluations": ["reading JSON"],
    "run_images": ["group_name TEXT"],
    "label_edits": ["kind TEXT NOT NULL DEFAULT 'label'", "old_merges JSON"],
    "runs": ["test_images INTEGER", "checksum INTEGER"],
    "vocabularies": ["checksum INTEGER"],
}


def upgrade() -> None:
    for table, columns in NEW_COLUMNS.items():
        for column in columns:
            op.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    # It starts empty: the first command that needs the families finds them, from the thumbnails.
    op.create_table(
        "relatives",
        sa.Column("hash", sa.Text(), sa.ForeignKey("pictures.hash", ondelete="CASCADE"), primary_key=True),
        sa.Column("family", sa.Text(), nullable=False, index=True),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=False),
    )
    # It starts empty too. No file has the change time 0, so each is read again before it is next used.
    op.create_table(
        "encodings",
        sa.Column("hash", sa.Text(), primary_key=True),
        sa.Column("encoding", sa.Text(), nullable=False),
        sa.Column("levels", sa.JSON()),
    )
    op.create_table(
        "shortcuts",
        sa.Column("dataset_id", sa.Integer(), sa.ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("class", sa.Text(), nullable=False),
    )
    connection = op.get_bind()
    _find_merges(connection)
    mend_windows_paths(connection)
    _separate_labels(connection)
    op.execute(
        "UPDATE run_images SET group_name = (SELECT max(group_name) FROM images WHERE hash = run_images.hash) "
        "WHERE hash IN (SELECT hash FROM images WHERE group_name IS NOT NULL)"
    )
    _describe_evaluations(connection)
    _add_checksums(connection)


def _separate_labels(connection: sa.Connection) -> None:
    """The old rows do not say which source spoke, so it is taken to be the last, whose word stood."""
    run = connection.exec_driver_sql
    counts = {row[0]: row[1] for row in run("SELECT dataset_id, count(*) FROM sources GROUP BY 1")}
    said = []
    for row in run("SELECT * FROM images").all():
        guessed = row.label_origin == "suggested" and row.label == row.source_label
        claim = [_text(row.source_label), row.source_split, _text(row.group_name), guessed, 0]
        said.append((json.dumps([*[None] * (counts[row.dataset_id] - 1), claim if any(claim) else None]), row.id))
    if said:
        run("UPDATE images SET claims = ? WHERE id = ?", said)
    run("UPDATE images SET source_label = NULL WHERE label_origin = 'suggested' AND label = source_label")
    run("UPDATE images SET guess = label WHERE label_origin = 'suggested' AND source_label IS NULL")
    run(
        "UPDATE images SET own_label = label, accepted = (label_origin = 'suggested') "
        "WHERE label_origin IN ('user', 'suggested') AND guess IS NULL"
    )


def _find_merges(connection: sa.Connection) -> None:
    """Each photo's edits are walked backwards. One that left it with a merged label was a merge."""
    run = connection.exec_driver_sql
    origins = {row.id: row.label_origin for row in run("SELECT id, label_origin FROM images")}
    merges: dict[int, dict[str, str | None]] = defaultdict(dict)
    for dataset_id, old, new in run("SELECT dataset_id, source_label, label FROM images WHERE label_origin = 'merged'"):
        merges[dataset_id][_class_key(_text(old) or "")] = _text(new)
    for edit in run("SELECT * FROM label_edits ORDER BY batch DESC").all():
        if origins[edit.image_id] == "merged":
            run("UPDATE label_edits SET kind = 'merge' WHERE id = ?", (edit.id,))
        origins[edit.image_id] = edit.old_origin
    for dataset_id, own in merges.items():
        run("UPDATE datasets SET merges = ? WHERE id = ?", (json.dumps(own), dataset_id))


def _describe_evaluations(connection: sa.Connection) -> None:
    connection.exec_driver_sql(
        "UPDATE evaluations SET summary = json_set(summary, "
        "'$.keep_duplicates', json(iif(keep_duplicates, 'true', 'false')), "
        "'$.independent', json_extract(summary, '$.images')) WHERE json_valid(summary)"
    )
    connection.exec_driver_sql(
        "UPDATE runs SET test_images = (SELECT count(*) FROM predictions WHERE evaluation_id = ("
        "SELECT max(id) FROM evaluations WHERE run_id = runs.id AND split = 'test' AND source IS NULL"
        ")) WHERE accuracy IS NOT NULL"
    )


def _add_checksums(connection: sa.Connection) -> None:
    run = connection.exec_driver_sql
    for table, chunks, owners in (
        ("runs", "model_chunks", "SELECT id, CAST(model AS BLOB) FROM runs WHERE model IS NOT NULL"),
        ("vocabularies", "vocabulary_chunks", "SELECT id, x'' FROM vocabularies"),
    ):
        for owner_id, text in run(owners).all():
            checksum = zlib.crc32(text)
            for chunk in run(f"SELECT data FROM {chunks} WHERE owner_id = ? ORDER BY position", (owner_id,)):
                checksum = zlib.crc32(chunk.data, checksum)
            run(f"UPDATE {table} SET checksum = ? WHERE id = ?", (checksum, owner_id))


def _text(value: Any) -> str | None:
    return value.decode("utf-8", "surrogateescape") if isinstance(value, bytes) else value


def _class_key(name: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold()).strip()
