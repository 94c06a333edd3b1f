"""A refusal names the true cause, and its remedy works."""

import shutil
from pathlib import Path

import pytest

from scenecli.images.sample import write_sample
from tests.commands.test_hints import suggested


@pytest.fixture
def pool():
    """Three photos in no class folder."""
    return write_sample(Path("drawn"), range(40, 43), ["beach"]).joinpath("beach").rename("new pics")


def test_a_moved_folder_is_the_cause_even_beside_a_pool(scene, photos, pool):
    scene("add", pool, "--unlabelled", "--dataset", "p")
    scene("train", photos, "-m", "tiny", "--dataset", "p")
    photos.rename("moved")
    for command in [
        "evaluate",
        "mistakes",
        "train -m tiny",
        "train -m tiny --all",
        "extract -m sift",
        "sweep -m tiny --grid k=1,3",
        "sweep -m tiny --grid k=1,3 --test",
        "repeat -m tiny --folds 2",
        "audit --split test",
    ]:
        refusal = scene(*command.split(), status=1).err.splitlines()[-1]
        assert f"photo of p is at {photos} now" in refusal, command
    (adding,) = suggested(refusal)
    scene(*("moved" if word == "FOLDER" else word for word in adding))
    scene("evaluate")

    place = pool.resolve()
    pool.rename("moved too")
    assert f"No unlabelled photo of p is at {place} now" in scene("label", "--suggest", 2, status=1).err
    scene("evaluate")


@pytest.mark.parametrize("command", ["train", "train --dry-run", "evaluate --on", "mistakes --on"])
def test_photos_without_labels_get_the_whole_add_command(scene, photos, pool, command):
    scene("train", photos, "-m", "tiny")
    (adding,) = suggested(scene(*command.split(), pool, status=1).err)
    assert adding[:3] == ["add", "new pics", "--unlabelled"]
    scene(*adding)
    assert sum(each["unlabelled"] for each in scene("datasets", "--json").json) == 3


def test_an_empty_folder_is_not_offered_as_a_pool(scene):
    Path("empty").mkdir()
    assert "--unlabelled" not in scene("train", "empty", status=1).err


def test_weak_features_lead_to_an_audit_without_the_run(scene, photos):
    for photo in sorted(photos.glob("beach/*"))[::2]:
        photo.rename(photos / "city" / photo.name)
    scene("train", photos, "-m", "tiny")
    assert ["audit", "--method", "clip+dinov2", "--dataset", "photos"] in suggested(scene("audit", "--run", 1).out)


def test_a_dataset_with_a_test_split_is_not_told_to_make_one(scene, photos):
    scene("train", photos, "-m", "tiny")
    _, scoring = suggested(scene("evaluate", "--split", "train", status=1).err)
    assert scene(*scoring, "--json").json["split"] == "test"
    scene("train", "-m", "tiny", "--all")
    assert suggested(scene("evaluate", status=1).err)[1] == ["train", "--dataset", "photos"]


def test_with_only_sweeps_the_latest_is_named(scene, photos):
    scene("add", photos)
    for name, grid in [("first", "k=1,3"), ("it's k", "k=5,7")]:
        scene("sweep", "-m", "tiny", "--grid", grid, "--name", name)
    refusal = scene("show", status=1).err
    assert "No model" not in refusal and suggested(refusal)[0] == ["evaluate", "it's k"]
    scene(*suggested(refusal)[0])


def test_unlabelled_copies_are_not_said_to_have_a_label(scene, photos):
    scene("add", photos)
    scene("add", shutil.copytree(photos / "beach", "copies"), "--unlabelled", "--dataset", "photos")
    assert "or is a copy of one that has" in scene("label", "--suggest", 2).err


def test_the_demo_shows_commands_that_work_where_it_ran(scene):
    printed = scene("demo", "--folder", "de mo", "--method", "tiny").out
    commands = suggested(printed.replace("\n$ ", "\n  "))
    assert {"train", "evaluate", "classify"} <= {words[2] for words in commands}
    for words in commands:
        assert words[:2] == ["--store", str(Path("de mo/.scenes/scenes.db"))]
    scene(*next(words for words in commands if words[2:] == ["evaluate"]))
