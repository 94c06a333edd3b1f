"""A step of migration 0002, for the stores that release 0.1 made on Windows.

They mix the two separators. A folder's `photos\\beach/1.jpg` and a list's `photos/beach/1.jpg` were two photos.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

import sqlalchemy as sa

Image = sa.Row[Any]


def mend_windows_paths(connection: sa.Connection) -> None:
    """Give each photo one row, and each path forward slashes. It works on the columns of 0001."""
    run = connection.exec_driver_sql
    if not _made_on_windows(connection):
        return
    sources = [source.path for source in run("SELECT path FROM sources")]
    by_file = defaultdict(list)
    for image in run("SELECT * FROM images").all():
        by_file[image.dataset_id, PureWindowsPath(image.path), image.hash].append(image)
    for rows in by_file.values():
        if len(rows) > 1:
            _join(connection, sorted(rows, key=lambda image: _standing(image, sources), reverse=True))
    for table in ("sources", "images", "run_images", "predictions"):
        run(f"UPDATE {table} SET path = replace(path, '\\', '/')")


def _made_on_windows(connection: sa.Connection) -> bool:
    """Elsewhere a backslash is a letter like any other. A store that was brought from Windows is known by a source on
    a drive or a share, or by the backslash between a source and its photos."""
    run = connection.exec_driver_sql
    if os.name == "nt" or run(r"SELECT 1 FROM sources WHERE path LIKE '_:\%' OR path LIKE '\\%\%'").first():
        return True
    joined = (
        r"SELECT 1 FROM sources JOIN images USING (dataset_id) "
        r"WHERE substr(images.path, 1, length(sources.path) + 1) = sources.path || '\'"
    )
    return run(joined).first() is not None


def _standing(image: Image, sources: Sequence[str]) -> tuple[bool, bool, bool, int]:
    """Whose word stands: a source's over a guess, a list of corrections over the folder, the later over the earlier."""
    guessed = image.label_origin == "suggested" and image.source_label in (None, image.label)
    in_folder = image.path.rpartition("\\")[0] in sources
    return bool(image.source_label) and not guessed, bool(image.label), not in_folder, image.id


def _join(connection: sa.Connection, rows: Sequence[Image]) -> None:
    """The first row stays, and takes from the others what a person did and what it lacks."""
    run = connection.exec_driver_sql
    kept, others = rows[0], rows[1:]
    by_hand = [image for image in rows if image.label_origin == "user"]
    labelled = max(by_hand, key=lambda image: _last_edit(connection, image), default=kept)
    placed = next((image for image in rows if image.source_split), labelled)
    states = {image.state for image in rows}
    run(
        "UPDATE images SET path = :path, label = :label, label_origin = :origin, split = :split, "
        "source_split = :source_split, group_name = :group, state = :state WHERE id = :id",
        {
            "id": kept.id,
            # A list may have it in another case than the disk has.
            "path": rows[-1].path,
            "label": labelled.label,
            "origin": labelled.label_origin,
            "split": placed.split,
            "source_split": placed.source_split,
            "group": next((image.group_name for image in rows if image.group_name), None),
            "state": next(state for state in ("removed", "present", "missing") if state in states),
        },
    )
    for image in others:
        run(
            "UPDATE label_edits SET image_id = :kept WHERE image_id = :other "
            "AND batch NOT IN (SELECT batch FROM label_edits WHERE image_id = :kept)",
            {"kept": kept.id, "other": image.id},
        )
        run("DELETE FROM label_edits WHERE image_id = ?", (image.id,))
        run("DELETE FROM images WHERE id = ?", (image.id,))


def _last_edit(connection: sa.Connection, image: Image) -> int:
    latest = connection.exec_driver_sql("SELECT max(batch) FROM label_edits WHERE image_id = ?", (image.id,))
    return latest.scalar() or 0
