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
    adding, _ = suggested(scene(*command.split(), pool, status=1).err)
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


@pytest.mark.parametrize("as_printed", [True, False])
def test_a_moved_pool_stays_a_pool_while_other_photos_are_missing_too(scene, project, photos, as_printed):
    write_sample(Path("inbox"), range(40, 43), ["beach", "city"])
    project.add(photos)
    project.add("inbox", unlabelled=True, dataset=photos.name)
    Path("inbox").rename("moved")
    shutil.rmtree(photos / "forest")
    (adding,) = suggested(scene("label", "--suggest", 2, status=1).err)
    words = ["moved" if word == "FOLDER" else word for word in adding if as_printed or word != "--unlabelled"]
    assert "reconnected" in scene(*words).err
    assert project.datasets()[0].unlabelled == 6


def test_test_photos_that_are_gone_for_good_are_no_dead_end(scene):
    write_sample(Path("p/train"), range(10), ["beach", "city"])
    write_sample(Path("p/test"), range(10, 13), ["beach", "city"])
    scene("train", "p", "-m", "tiny")
    shutil.rmtree("p/test")
    refusal = scene("evaluate", status=1).err
    assert f"is at {Path('p/test').resolve()} now" in refusal
    scene(*suggested(refusal)[-1])
    scene("train", "-m", "tiny")
    scene("evaluate")


def test_split_and_export_own_up_to_missing_photos(scene, project, photos):
    project.add(photos)
    photos.rename("away")
    scene("train", "-m", "tiny", status=1)
    assert "missing from the disk" in scene("split", "--test", 50).err
    assert "is missing from the disk" in scene("label", "--export", "l.csv", status=1).err
    Path("away").rename(photos)
    lost = len(list((photos / "city").iterdir()))
    shutil.rmtree(photos / "city")
    project.add(photos)
    assert f"Left out {lost} missing photos" in " ".join(scene("label", "--export", "l.csv").out.split())
