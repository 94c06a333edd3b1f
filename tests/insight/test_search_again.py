"""A repeated search skips work, and still sees every change."""

import os
import shutil

import pytest

from scenecli.jobs import stamps
from scenecli.user_cache import cache_folder


@pytest.fixture(autouse=True)
def settled_at_once(monkeypatch):
    monkeypatch.setattr(stamps, "TICK_NS", 0)


@pytest.fixture(params=["folder", "dataset"])
def find(request, project, photos, unseen):
    """Gives every match of one beach. It has been asked once."""
    if request.param == "dataset":
        project.add(photos)

    def find():
        project.progress.stages.clear()
        among = photos if request.param == "folder" else None
        return project.similar(unseen / "beach/beach-020.jpg", among, top=99, method="color")

    find.first = find()
    return find


def test_nothing_is_read_again_while_nothing_changes(find, project):
    assert find() == find.first
    assert project.progress.stages == []


def test_new_deleted_and_renamed_photos_are_seen(find, photos, unseen):
    (photos / "city/new").mkdir()
    find()
    copy = shutil.copy(unseen / "beach/beach-020.jpg", photos / "city/new")
    assert find()[0].path == copy
    os.rename(copy, renamed := str(photos / "forest/moved.jpg"))
    assert find()[0].path == renamed
    os.remove(renamed)
    assert [each.path for each in find()] == [each.path for each in find.first]


def test_a_photo_overwritten_with_its_size_and_date_kept_is_seen(find, unseen):
    query, last = (unseen / "beach/beach-020.jpg").read_bytes(), find.first[-1].path
    before = os.stat(last)
    assert len(query) < before.st_size
    with open(last, "r+b") as file:
        file.write(query.ljust(before.st_size, b"\0"))
    os.utime(last, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert find()[0].path == last


def test_an_unreadable_file_is_named_each_time_until_it_is_mended(find, project, photos, unseen):
    (broken := photos / "city/broken.jpg").write_text("no photo")
    for _ in range(2):
        project.progress.notes.clear()
        assert len(find()) == 45
        assert project.progress.said("broken.jpg")
    broken.write_bytes((unseen / "beach/beach-020.jpg").read_bytes())
    assert find()[0].path == str(broken)


def test_a_damaged_or_unwritable_cache_costs_only_time(find):
    folder = cache_folder() / "searches"
    for pattern in ("*.vectors", "*"):
        for file in folder.glob(pattern):
            os.truncate(file, 100)
        assert find() == find.first
    shutil.rmtree(folder)
    folder.touch()
    assert find() == find.first


@pytest.mark.parametrize("find", ["dataset"], indirect=True)
def test_changes_in_the_store_are_seen(find, scene):
    scene("label", find.first[0].path, "lagoon")
    assert find()[0].label == "lagoon"
    scene("rm", "image", find.first[0].path, "--yes")
    assert find()[0].path == find.first[1].path


def test_an_edited_list_is_seen(project, photos, unseen):
    first, second, *_ = sorted(photos.glob("beach/*"))
    (listed := photos / "list.csv").write_text(f"path,label\n{first},beach\n")
    project.add(listed)
    assert len(project.similar(unseen / "beach/beach-020.jpg", method="color")) == 1
    listed.write_text(f"path,label\n{first},beach\n{second},beach\n")
    assert len(project.similar(unseen / "beach/beach-020.jpg", method="color")) == 2


def test_two_runs_do_not_share_vectors(project, photos, unseen):
    project.train(photos, method="color")
    project.train(photos, method="color", per_class=2)
    one, two = (project.similar(unseen / "beach/beach-020.jpg", run=run) for run in (1, 2))
    assert one[0].similarity != two[0].similarity


def test_a_file_that_has_only_just_changed_is_not_trusted(find, project, photos, monkeypatch):
    monkeypatch.setattr(stamps, "TICK_NS", 3600 * 10**9)
    os.utime(find.first[0].path)
    find()
    find()
    assert project.progress.stages != []
