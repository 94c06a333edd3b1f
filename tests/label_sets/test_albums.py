import os
import shutil
from pathlib import Path

import pytest

from scenecli.errors import SceneError
from tests.label_sets.conftest import TRUTH, labels_in, put_photo

LABELLED = {name: names for name, names in TRUTH.items() if names}


def albums(truth=LABELLED, link=shutil.copy):
    for number, (name, names) in enumerate(truth.items()):
        put_photo(first := Path("albums", names[0], name).absolute(), number)
        for other in names[1:]:
            Path("albums", other).mkdir(exist_ok=True)
            link(first, f"albums/{other}/{name}")


@pytest.mark.parametrize("link", [shutil.copy, os.link, os.symlink])
def test_a_picture_in_several_folders_is_one_photo_with_their_labels(link, project):
    albums(link=link)
    preview, added = project.add("albums", dry_run=True), project.add("albums")
    assert labels_in(project) == LABELLED
    for summary in preview, added:
        assert (summary.images, sum(summary.splits.values()), sum(summary.counts["city"].values())) == (11, 11, 5)
    again = project.add("albums")
    assert (again.added, again.changed, again.unchanged) == (0, 0, 11)


def test_a_stray_copy_stays_single_label(photos, project):
    shutil.copy(photos / "beach/beach-000.jpg", photos / "city")
    assert not project.add(photos).multi_label


def test_a_folder_that_gathers_the_others_photos_is_refused(project):
    albums({name: [names[0], "all"] for name, names in LABELLED.items()})
    with pytest.raises(SceneError, match=r"--multi-label.*--single-label.*--exclude"):
        project.add("albums")
    assert project.add("albums", multi_label=False).images == 22


@pytest.mark.parametrize(("left", "kept"), [("beach", "city"), ("city", "beach")])
def test_leaving_an_album_and_coming_back(left, kept, project):
    albums()
    project.add("albums")
    project.label(f"albums/{left}/103.jpg", "forest")
    splits = {row.hash: row.split for row in project.images()}
    os.rename(f"albums/{left}/103.jpg", "aside.jpg")
    assert project.add("albums").missing == 0
    assert labels_in(project) == LABELLED | {"103.jpg": [kept]}
    project.undo_label()
    assert labels_in(project) == LABELLED | {"103.jpg": ["forest"]}
    os.rename("aside.jpg", f"albums/{left}/103.jpg")
    assert project.add("albums").images == 11
    assert labels_in(project) == LABELLED
    assert {row.hash: row.split for row in project.images()} == splits
    assert not project.progress.said("another photo") and not project.progress.said("missing")


def test_removing_and_restoring_a_picture_by_any_of_its_files(scene, project):
    albums()
    project.add("albums")
    scene("rm", "image", "albums/city/103.jpg", "--yes")
    assert project.add("albums").images == 10
    scene("rm", "image", "albums/beach/103.jpg", "--restore")
    assert len(project.images()) == 11
    assert labels_in(project) == LABELLED


def test_a_picture_in_several_folders_is_scored_once_with_all_its_labels(tagged):
    tagged.train(method="tiny")
    albums()
    scored = tagged.evaluate(on="albums", keep_duplicates=True)
    assert (scored.images, [row.images for row in scored.per_class]) == (11, [6, 5, 5])


def test_renaming_an_album_does_not_reverse_an_undo(project):
    albums()
    project.add("albums")
    shutil.copy("albums/beach/100.jpg", "albums/forest")
    project.add("albums")
    project.undo_label()
    os.rename("albums/forest", "albums/a wood")
    project.add("albums")
    assert labels_in(project)["100.jpg"] == ["beach"]
    assert labels_in(project)["102.jpg"] == ["a wood"]


def test_edits_of_albums_are_counted_by_picture(project):
    albums(LABELLED | {"100.jpg": ["beach", "city", "forest"]})
    project.add("albums")
    os.remove("albums/beach/100.jpg")
    os.remove("albums/city/103.jpg")
    shutil.copy("albums/city/101.jpg", "albums/forest")
    project.add("albums")
    assert project.progress.said("another class: 3 photos")
