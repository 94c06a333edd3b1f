import shutil
from pathlib import Path

import numpy as np
import pytest

from scenecli import Project
from scenecli.analysis.worth_labelling import candidates, spread_out


def state(project):
    return {Path(row.path).name: (row.label, row.split) for row in project.images()}


@pytest.fixture
def added(project, photos):
    project.add(photos)
    return project


def test_a_label_survives_add_keeps_its_split_and_is_undone_in_order(scene, added, photos):
    before = state(added)
    split = before["beach-000.jpg"][1]
    scene("label", "photos/beach/beach-000.jpg", "CITY")
    assert "new class" in scene("label", "photos/beach/beach-000.jpg", "dune").err
    added.add(photos)
    assert state(added) == before | {"beach-000.jpg": ("dune", split)}
    scene("label", "--undo")
    assert state(added) == before | {"beach-000.jpg": ("city", split)}
    scene("label", "--undo")
    assert state(added) == before
    assert "nothing to undo" in scene("label", "--undo", status=1).err


def test_moving_the_file_overrules_a_label_and_is_undone_like_one(added, photos):
    added.label(photos / "beach" / "beach-000.jpg", "city")
    shutil.move(photos / "beach" / "beach-000.jpg", photos / "forest")
    added.add(photos)
    for label in ("forest", "city"):
        assert state(added)["beach-000.jpg"][0] == label
        added.undo_label()
    added.add(photos)
    assert state(added)["beach-000.jpg"][0] == "beach"


def test_a_merge_takes_in_later_photos_and_lets_them_go(scene, added, photos, unseen):
    before = state(added)
    scene("label", "--merge", "beach", "forest", "nature")
    scene("label", "--merge", "nature", "outdoors")
    shutil.copy(unseen / "beach" / "beach-020.jpg", photos / "beach")
    assert added.add(photos).classes == ["city", "outdoors"]
    assert added.add(photos).changed == 0
    added.undo_label()
    added.undo_label()
    shutil.copy(unseen / "beach" / "beach-021.jpg", photos / "beach")
    added.add(photos)
    after = state(added)
    assert [after.pop(f"beach-02{n}.jpg")[0] for n in (0, 1)] == ["beach", "beach"]
    assert after == before


def test_correcting_a_whole_folder_is_no_merge(added, photos, unseen):
    assert len(added.label(photos / "beach", "city").changes) == 15
    shutil.copy(unseen / "beach" / "beach-020.jpg", photos / "beach")
    assert added.add(photos).counts["beach"]["train"] == 1


def test_exported_labels_make_the_same_dataset(scene, added, photos, tmp_path):
    added.merge_classes("beach", "=1+1")
    scene("label", "--export", "labels.csv")
    assert ",=1+1" not in Path("labels.csv").read_text()
    with Project(tmp_path, store="other.db") as other:
        other.add("labels.csv")
        assert state(other) == state(added)
    assert "is a source" in scene("label", "--export", "labels.csv", "--store", "other.db", status=2).err


def test_mistakes_change_nothing(scene, added, unseen):
    before = state(added)
    assert "Not among" in scene("label", "photos/beach", unseen, "city", status=1).err
    assert "Did you mean 'beach'" in scene("label", "--merge", "beech", "city", status=2).err
    for arguments in ([], ["city"], ["photos/beach", " "], ["--undo", "--suggest", 3], ["--suggest", 0]):
        scene("label", *arguments, status=2)
    assert state(added) == before


def test_from_no_labels_to_a_model(scene, project, photos):
    project.add(photos, unlabelled=True)
    first = project.suggest(9, method="color")
    assert {each.suggested for each in first} == {None}
    assert {Path(each.path).parent.name for each in first} == {"beach", "city", "forest"}
    for each in first:
        assert project.label(each.path, Path(each.path).parent.name).changes[0].split
    assert project.train(method="color").computed == 0

    rest = scene("label", "--suggest", 100, "--json").json
    assert len({each["path"] for each in rest} - {each.path for each in first}) == len(rest) == 36
    for each in rest:
        project.label(each["path"], each["suggested"], suggested=True)
    assert project.images(split="test") == []
    assert project.train(method="color").details["validation_images"] == 9
    assert project.suggest(5) == []
    assert project.undo_label().changes[0].split is None


def test_guesses_from_classify_are_marked_and_yield_to_people(scene, trained, photos, unseen):
    trained.add(unseen, dataset="photos", unlabelled=True)
    trained.label(unseen / "beach" / "beach-020.jpg", "dune")
    shutil.move(photos / "city" / "city-000.jpg", photos / "forest")
    Path("guesses.csv").write_text(scene("classify", unseen, photos, "--csv").out)
    assert trained.add("guesses.csv", dataset="photos").unlabelled == 0
    labels = state(trained)
    assert [labels[name][0] for name in ("beach-020.jpg", "city-000.jpg", "city-021.jpg")] == ["dune", "forest", "city"]
    assert {row.split for row in trained.images() if row.path.startswith(str(unseen)) and row.label != "dune"} == {
        "train"
    }
    before = trained.evaluate().confusion
    trained.label(trained.images(split="test", label="beach")[0].path, "city", suggested=True)
    assert trained.evaluate().confusion == before


def test_picks_are_doubtful_and_unlike_each_other():
    margins = np.arange(100.0)[::-1]
    assert set(candidates(margins, 100, 2)) == set(range(80, 100))
    clusters = np.repeat([0, 1, 2], [50, 5, 5])
    points = np.eye(3)[clusters] + np.random.default_rng(0).normal(0, 0.01, (60, 3))
    assert sorted(clusters[spread_out(points, 3)]) == [0, 1, 2]
    assert len(set(spread_out(np.ones((9, 3)), 4))) == 4
