"""Disks that ignore case, and drives that have no inode numbers. Both are played by wrapping the system's calls."""

import builtins
import io
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from scenecli import Project
from scenecli.images.sample import draw_scene


@pytest.fixture
def case_blind(photos, tmp_path, monkeypatch):
    listdir = os.listdir

    def on_disk(path):
        if isinstance(path, int) or not (whole := Path(os.path.abspath(os.fsdecode(path)))).is_relative_to(tmp_path):
            return path
        found = tmp_path
        for part in whole.relative_to(tmp_path).parts:
            names = listdir(found) if os.access(f"{found}/.", os.F_OK) else []
            found /= next((name for name in names if name.lower() == part.lower()), part)
        return found

    def blind(call):
        return lambda path, *rest, **options: call(path if "dir_fd" in options else on_disk(path), *rest, **options)

    for module, name in [
        (os, "stat"),
        (os, "lstat"),
        (os, "listdir"),
        (os, "scandir"),
        (io, "open"),
        (builtins, "open"),
    ]:
        monkeypatch.setattr(module, name, blind(getattr(module, name)))


@pytest.fixture
def no_inodes(photos, monkeypatch):
    def without_number(call):
        def status(*arguments, **options):
            kind, ((mode, _, *fields), named) = call(*arguments, **options).__reduce__()
            return kind((mode, 0, *fields), named)

        return status

    for name in ("stat", "lstat", "fstat"):
        monkeypatch.setattr(os, name, without_number(getattr(os, name)))


def labels(project):
    return {Path(row.path).relative_to(project.folder).as_posix(): row.label for row in project.images()}


def test_a_folder_in_another_case_is_the_same_dataset(case_blind, project):
    project.add("photos")
    again = project.add("PHOTOS")
    assert (again.added, again.changed) == (0, 0)
    assert [each.dataset for each in project.datasets()] == ["photos"]


def test_photos_are_found_in_any_case(case_blind, project):
    project.add("Photos")
    first, second, *_ = labels(project)
    project.label(first.upper(), "dunes")
    project.remove_images([second.upper(), "PHOTOS/City"])
    assert labels(project)[first] == "dunes"
    assert second not in labels(project)
    assert len(labels(project)) == 29


@pytest.mark.parametrize("folder", ["", "{}/"], ids=["relative", "absolute"])
def test_a_list_in_another_case_corrects_the_photo_and_adds_none(case_blind, project, tmp_path, folder):
    project.add("photos")
    before = labels(project)
    first = next(iter(before))
    Path("fixes.csv").write_text(f"path,label\n{folder.format(tmp_path)}{first.upper()},city\n")
    project.add("fixes.csv", dataset="photos")
    assert labels(project) == before | {first: "city"}


def test_a_folder_that_is_renamed_to_another_case_keeps_its_dataset(case_blind, project):
    project.add("photos")
    first = next(iter(labels(project))).removeprefix("photos/")
    Path("photos").rename("between").rename("Photos")
    project.label(f"Photos/{first}", "dunes")
    assert project.add("Photos").added == 0
    assert len(project.datasets()) == 1
    assert labels(project)[f"Photos/{first}"] == "dunes"


def test_a_project_opened_in_another_case_can_still_move(case_blind, tmp_path):
    Path("home").mkdir()
    shutil.move("photos", "home")
    with Project("HOME") as project:
        project.add("home/photos")
    os.rename("home", "moved")
    with Project("moved") as project:
        assert all(os.path.exists(row.path) for row in project.images())


def test_where_case_counts_two_folders_stay_two(photos, project):
    if os.path.exists("PHOTOS"):
        pytest.skip("This disk ignores case")
    shutil.copytree(photos, "PHOTOS")
    project.add("photos")
    project.add("PHOTOS")
    assert len(project.datasets()) == 2


def test_no_two_files_pass_for_one_without_inode_numbers(no_inodes, scene):
    assert os.path.samefile("photos/beach", "photos/city")
    os.symlink("..", "photos/beach/loop")
    assert scene("add", "photos", "--json").json["added"] == 45
    scene("train", "--method", "tiny")
    scene("classify", "photos/city", "--into", "sorted")
    assert len(list(Path("sorted").glob("*/*.jpg"))) == 15
    draw_scene("beach", 99).save("one.png")
    for _ in range(2):
        scene("view", "tiny", "one.png", "--out", "view.png")


def test_an_archive_whose_names_would_overwrite_each_other_is_refused(case_blind, scene):
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.write("photos/beach/beach-000.jpg", "beach/a.jpg")
        archive.write("photos/beach/beach-001.jpg", "beach/A.jpg")
    assert "beach/A.jpg in two cases" in scene("add", "all.zip", status=1).err


def test_a_photo_in_another_case_has_the_same_sidecar(case_blind, scene):
    scene("train", "photos", "--method", "tiny")
    for name in ("CITY-001.JPG", "City-001.jpg"):
        scene("classify", f"photos/city/{name}", "--xmp")
    assert [path.name for path in Path("photos/city").glob("*.xmp")] == ["city-001.jpg.xmp"]
