import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from scenecli.errors import SceneError


def test_a_photo_is_found_in_the_named_dataset_or_else_in_another(project, photos):
    beach, city = (str(photos / name / f"{name}-000.jpg") for name in ("beach", "city"))
    project.add(photos, dataset="all")
    project.add(photos / "beach", dataset="pool", unlabelled=True)
    project.remove_images([city], dataset="all")
    found = project.standings([beach, city, "stranger.jpg"], dataset="pool")
    assert {path: (each.dataset, each.label, each.removed) for path, each in found.items()} == {
        beach: ("pool", None, False),
        city: ("all", "city", True),
    }


def test_a_photo_is_found_through_a_link_and_after_its_picture_was_replaced(project, photos):
    project.add(photos)
    project.label(photos / "beach" / "beach-000.jpg", "dune")
    os.replace(photos / "city" / "city-000.jpg", photos / "beach" / "beach-000.jpg")
    project.add(photos)
    Path("link").symlink_to(photos)
    assert project.standings("link/beach/beach-000.jpg")["link/beach/beach-000.jpg"].label == "beach"


def test_several_labels_are_one_change_and_a_bad_path_changes_nothing(project, photos):
    project.add(photos)
    before = project.images()
    given = {before[0].path: "city", before[-1].path: "Beach"}
    with pytest.raises(SceneError, match="Not among"):
        project.label_each(given | {"stranger.jpg": "city"})
    assert project.images() == before
    done = project.label_each(given)
    assert [change.new for change in done.changes] == ["city", "beach"]
    project.label(before[0].path, "forest")
    undone = project.undo_label(only_of=done.stamp)
    assert [change.path for change in undone.changes] == [before[-1].path]
    assert project.images()[1:] == before[1:]
    assert project.images()[0].label == "forest"
    # Once the later change is undone, the rest of the earlier one can be.
    project.undo_label()
    project.undo_label()
    assert project.images() == before
    with pytest.raises(SceneError, match="already been undone"):
        project.undo_label(only_of=done.stamp)


def test_a_merge_is_undone_only_while_it_is_the_latest_change(project, photos):
    project.add(photos)
    merged = project.merge_classes("beach", "bay")
    project.label(photos / "city" / "city-000.jpg", "bay")
    with pytest.raises(SceneError, match=r"since that merge.*--dataset photos"):
        project.undo_label(only_of=merged.stamp)


def test_a_class_keeps_its_key_while_it_is_away_unless_most_keys_lie_idle(project, photos):
    project.add(photos)
    assert project.class_shortcuts("bcfz") == {"b": "beach", "c": "city", "f": "forest"}
    project.merge_classes("beach", "bay")
    assert project.class_shortcuts("bcfz") == {"z": "bay", "c": "city", "f": "forest"}
    project.undo_label()
    assert project.class_shortcuts("bcfz") == {"b": "beach", "c": "city", "f": "forest"}
    for number, name in enumerate(["alley", "bridge"]):
        project.label(photos / "city" / f"city-00{number}.jpg", name)
    assert project.class_shortcuts("bcfz") == {"b": "beach", "c": "city", "f": "forest"}
    project.merge_classes(["beach", "city", "forest"], "land")
    assert sorted(project.class_shortcuts("bcfz").values()) == ["alley", "bridge"]


def test_the_labelled_copy_is_never_the_spare_one(project, photos):
    Path("a-pool").mkdir()
    shutil.copy(photos / "beach" / "beach-000.jpg", "a-pool")
    project.add(photos)
    project.add("a-pool", dataset=photos.name, unlabelled=True)
    assert [Path(each.photo.path).parent.name for each in project.spare_copies()] == ["a-pool"]


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        ([(0.95, 400), (0.60, 400)], 1),
        ([(0.95, 400), (0.94, 400), (0.50, 400)], 2),
        # A perfect score on a handful of photos does not outweigh a later run that knows more.
        ([(1.0, 6), (0.90, 400)], 2),
        ([(0.95, 400), (None, None)], 1),
        ([(None, None), (None, None)], 2),
        ([(0.0, 9), (0.0, 9)], 2),
    ],
)
def test_the_adviser_is_the_latest_run_that_is_not_clearly_worse(project, photos, figures, expected):
    project.train(photos, method="tiny")
    (real,) = project.runs()
    rows = [
        replace(real, run=number, validation_accuracy=accuracy, validation_images=images)
        for number, (accuracy, images) in enumerate(figures, 1)
    ]
    assert project.adviser([*rows, replace(real, run=9, status="failed")]).run == expected
