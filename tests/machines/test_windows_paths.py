"""Paths as Windows writes them. scripts/released_windows.py made the released store."""

import lzma
import ntpath
import os
import posixpath
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest

from scenecli import paths
from store.connection import address_of
from store.paths import StoredPaths

FORMATS = Path(__file__).parents[1] / "formats"
CORRECTED = {
    "photos/beach/0.jpg": "city",
    "photos/city/1.jpg": "forest",
    "photos/forest/2.jpg": "beach",
    "photos/beach/3.jpg": "forest",
    "photos/beach/6.jpg": "dunes",
}


@pytest.mark.parametrize(
    ("path", "stored"),
    [
        (r"C:\work", "."),
        (r"C:\work\photos\beach\1.jpg", "photos/beach/1.jpg"),
        (r"c:\WORK\photos\beach/1.jpg", "photos/beach/1.jpg"),
        (r"C:\workshop\1.jpg", "C:/workshop/1.jpg"),
        (r"D:\work\1.jpg", "D:/work/1.jpg"),
        (r"\\nas\share\1.jpg", "//nas/share/1.jpg"),
    ],
)
def test_a_path_is_stored_in_one_form_and_comes_back(path, stored):
    windows = StoredPaths(PureWindowsPath(r"C:\work"), ntpath)
    assert windows.portable(path) == stored
    assert ntpath.normcase(windows.located(stored)) == ntpath.normcase(path)
    assert "/" not in windows.located(stored)


def test_elsewhere_backslashes_colons_and_case_are_part_of_the_name():
    linux = StoredPaths(PurePosixPath("/work"), posixpath)
    for path, stored in {r"/work/C:\a\b.jpg": r"C:\a\b.jpg", "/WORK/1.jpg": "/WORK/1.jpg"}.items():
        assert (linux.portable(path), linux.located(stored)) == (stored, path)


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [(r"c:\a.jpg", r"C:\a.jpg"), (r"\\NAS\Share\a.jpg", r"\\nas\share\a.jpg"), (r"z:\a.jpg", r"\\nas\share\a.jpg")],
)
def test_a_drive_has_one_name(monkeypatch, typed, spelled):
    system = SimpleNamespace(**vars(ntpath) | {"realpath": lambda path: path.replace("z:", r"\\NAS\share")})
    system.lexists = lambda path: False
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=system))
    assert paths.Speller()(typed) == spelled


def test_sqlite_is_given_no_host():
    assert address_of(PureWindowsPath(r"\\nas\share\a b.db")) == "file:////nas/share/a%20b.db"
    assert address_of(PureWindowsPath(r"C:\50%?.db")) == "file:///C%3A/50%25%3F.db"


def released(name, *statements):
    shutil.copytree(FORMATS / "labels-0001", ".", dirs_exist_ok=True)
    shutil.copytree(FORMATS / name, ".", dirs_exist_ok=True)
    Path(".scenes").mkdir()
    Path(".scenes/scenes.db").write_bytes(lzma.decompress(Path("scenes.db.xz").read_bytes()))
    query(*statements)


def query(*statements):
    with closing(sqlite3.connect(".scenes/scenes.db")) as connection, connection:
        return [row for statement in statements for row in connection.execute(statement)]


def labels(project):
    rows = project.images()
    found = {Path(os.path.relpath(row.path)).as_posix(): row.label for row in rows}
    assert len(found) == len(rows)
    return found


def test_a_released_store_holds_each_photo_once_under_its_corrected_label(project):
    released("windows-0001")
    assert query("SELECT count(*), count(DISTINCT hash) FROM images") == [(21, 15)]
    splits = set(query("SELECT hash, split FROM images"))
    by_folder = {path.as_posix(): path.parent.name for path in Path("photos").glob("*/*.jpg")}
    del by_folder["photos/city/4.jpg"]
    assert labels(project) == by_folder | CORRECTED
    for source in ("photos", "fixes.csv", "lists/more.csv"):
        again = project.add(source)
        assert (again.dataset, again.added, again.changed) == ("photos", 0, 0)
        assert labels(project) == by_folder | CORRECTED
    assert set(query("SELECT hash, split FROM images")) == splits
    for table in ("sources", "images", "run_images", "predictions"):
        assert not query(f"SELECT path FROM {table} WHERE instr(path, '\\')")
    assert not query("PRAGMA foreign_key_check")


def test_a_released_run_still_classifies_and_reports(project):
    released("windows-0001")
    assert len(project.classify(["photos/beach"])) == 5
    project.report(out="report.html")
    assert "data:image/jpeg" in Path("report.html").read_text("utf-8")


def test_what_was_done_on_windows_can_be_undone(project):
    released("windows-0001")
    project.undo_label()
    project.remove_images(["photos/city/4.jpg"], restore=True)
    assert [labels(project)[path] for path in ("photos/beach/6.jpg", "photos/city/4.jpg")] == ["city", "beach"]


def test_a_label_that_was_set_on_the_folders_row_outranks_the_list(project):
    released(
        "windows-0001",
        "UPDATE images SET label = 'park', label_origin = 'user' WHERE id = 1",
        "INSERT INTO label_edits VALUES (2, 1, 2, 'beach', 'source', 'park', 0)",
    )
    assert labels(project)["photos/beach/0.jpg"] == "park"
    project.undo_label()
    assert labels(project)["photos/beach/0.jpg"] == "city"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_a_backslash_in_a_linux_name_outlasts_the_upgrade(project):
    released("labels-0001", r"UPDATE images SET path = 'photos/beach/a\b.jpg' WHERE path = 'photos/beach/0.jpg'")
    os.rename("photos/beach/0.jpg", r"photos/beach/a\b.jpg")
    assert labels(project)[r"photos/beach/a\b.jpg"] == "city"
    assert project.add("photos").changed == 0
