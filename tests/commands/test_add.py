import os
import shutil
from pathlib import Path

import pytest

from scenecli import Project, SceneError
from scenecli.images.sample import draw_scene, write_sample


def splits(project):
    return {image.hash: image.split for image in project.images()}


def changes(added):
    return added.added, added.changed, added.unchanged, added.missing


def test_adding_again_follows_every_kind_of_change(project, photos):
    project.add(photos)
    before = splits(project)
    assert changes(project.add(photos)) == (0, 0, 45, 0)

    draw_scene("desert", 1).save(photos / "beach" / "beach-000.jpg")
    (photos / "beach" / "beach-001.jpg").rename(photos / "city" / "moved.jpg")
    (photos / "beach" / "beach-002.jpg").unlink()
    os.utime(photos / "beach" / "beach-003.jpg", (1, 1))
    write_sample(photos, range(20, 30), ["forest"])
    assert changes(project.add(photos)) == (10, 2, 42, 1)

    after = splits(project)
    assert all(after[content] == before[content] for content in before.keys() & after.keys())
    assert "moved.jpg" in [Path(image.path).name for image in project.images(label="CITY")]
    assert [Path(image.path).name for image in project.images(missing=True)] == ["beach-002.jpg"]


def test_train_sees_an_edited_photo(project, photos):
    project.train(photos, method="color")
    draw_scene("desert", 1).save(project.images(split="train")[0].path)
    assert project.train(method="color").computed == 1


def test_bad_files_are_named_and_skipped(project, photos):
    whole = (photos / "city" / "city-000.jpg").read_bytes()
    (photos / "city" / "half.jpg").write_bytes(whole[: len(whole) // 2])
    (photos / "city" / "empty.jpg").touch()
    trained = project.train(photos, method="color")
    assert {Path(file.path).name for file in trained.skipped} == {"half.jpg", "empty.jpg"}
    assert project.progress.said("half.jpg")
    assert project.datasets()[0].images == 45


def test_a_photo_too_small_for_the_settings_is_skipped(project, photos):
    for number in range(3):
        draw_scene("city", number).resize((2, 2)).save(photos / "city" / f"speck{number}.png")
    project.add(photos, split="train")
    assert len(project.train(method="color").skipped) == 3


def test_an_unmounted_drive_loses_nothing(project, photos):
    project.train(photos, method="color")
    before = splits(project)
    photos.rename("elsewhere")
    with pytest.raises(SceneError, match="nothing is lost"):
        project.train(method="color")
    project.gc()
    Path("elsewhere").rename(photos)
    assert project.train(method="color").computed == 0
    assert splits(project) == before


def test_a_moved_folder_is_reconnected(project, photos):
    project.train(photos, method="color")
    project.split({"test": 40}, seed=3)
    project.train(method="color")
    before = splits(project)
    added = project.add(photos.rename("new place"))
    assert (added.dataset, added.added, added.missing) == ("photos", 0, 0)
    assert splits(project) == before
    assert project.train(method="color").computed == 0


def test_a_project_moves_with_its_photos(sample, tmp_path):
    shutil.copytree(sample, tmp_path / "old" / "photos")
    with Project(tmp_path / "old") as project:
        project.train(tmp_path / "old" / "photos", method="color")
    with Project((tmp_path / "old").rename(tmp_path / "new") / "photos" / "city") as project:
        assert project.evaluate().images == 9
        assert project.train(method="color").computed == 0


def test_two_folders_of_one_name_stay_apart(project, photos, tmp_path):
    project.add(photos)
    shutil.rmtree(photos)
    assert project.add(write_sample(tmp_path / "b" / "photos", range(50, 53))).dataset == "photos-2"


def test_several_lists_make_one_dataset(project, photos):
    def write(name, rows):
        Path(name).write_text("".join(f"photos/{kind}/{kind}-{n:03}.jpg,{label}\n" for kind, n, label in rows))
        return name

    project.add(write("a.csv", [(k, n, k) for k in ("beach", "city") for n in range(6)]), dataset="d", split="train")
    project.add(
        write("b.csv", [(k, n, k.upper()) for k in ("beach", "city") for n in (7, 8)]), dataset="d", split="test"
    )
    added = project.add(write("fix.csv", [("beach", 0, "city"), ("beach", 1, "beach")]), dataset="d")
    assert [name.lower() for name in added.classes] == ["beach", "city"]
    assert list(added.counts.values()) == [{"train": 5, "val": 0, "test": 2}, {"train": 7, "val": 0, "test": 2}]
    assert project.add("a.csv").counts == added.counts


def test_one_photo_under_two_labels_is_left_out_of_training(project, photos):
    shutil.copy(photos / "beach" / "beach-000.jpg", photos / "city" / "copy.jpg")
    project.add(photos, split="train")
    assert project.train(method="color").details["images"]["train"] == 44
    assert project.progress.said("copy.jpg")


def test_one_class_is_refused_before_any_extraction(project, tmp_path):
    with pytest.raises(SceneError, match="only one class, beach"):
        project.train(write_sample(tmp_path / "one", range(6), ["beach"]), method="color")
    assert not any(stage.startswith("Extracting features") for stage in project.progress.stages)


def test_a_zip_trains_like_its_folder(project, sample):
    from_zip = project.train(shutil.make_archive("photos", "zip", sample.parent, sample.name), method="color")
    from_folder = project.train(sample, method="color")
    assert (from_folder.computed, from_folder.validation_accuracy) == (0, from_zip.validation_accuracy)


def test_queries_make_no_store_and_init_makes_one(scene):
    assert scene("datasets", "--json").json == scene("runs", "--json").json == []
    assert "scene train" in scene("evaluate", status=1).err
    assert "no folder or file" in scene("train", "nowhere", status=1).err
    assert os.listdir() == []
    scene("init")
    assert sorted(os.listdir()) == [".scenes", "scenes.toml"]


def test_labels_follow_their_photos_when_files_are_renumbered(project, tmp_path):
    (pool := tmp_path / "pool").mkdir()
    kinds = ["beach", "city", "desert", "forest"]
    for number, kind in enumerate(kinds):
        draw_scene(kind, 0).save(pool / f"{number}.jpg")
    project.add(pool, unlabelled=True)
    for number, kind in enumerate(kinds):
        project.label([pool / f"{number}.jpg"], kind)
    for number in (1, 2, 3):
        (pool / f"{number}.jpg").replace(pool / f"{number - 1}.jpg")
    for _ in range(2):
        assert project.add(pool, unlabelled=True).missing == 1
        assert [image.label for image in project.images()] == kinds[1:]


def test_without_a_test_split_later_photos_go_to_train(project, sample, tmp_path):
    project.add(sample, dataset="d", split="train")
    assert project.add(write_sample(tmp_path / "more", range(50, 56)), dataset="d").splits["test"] == 0


def test_a_project_that_is_its_own_source_can_move(photos):
    with Project(photos) as project:
        project.train(photos, method="color")
    with Project(photos.rename("moved")) as project:
        assert project.evaluate().images == 9


def test_a_few_copies_do_not_take_an_absent_drive_s_place(project, photos, tmp_path):
    project.add(photos)
    photos.rename("unmounted")
    assert project.add(write_sample(tmp_path / "few", range(2), ["beach", "city"])).dataset == "few"


def test_a_photo_damaged_unnoticed_does_not_block_a_vocabulary(project, photos):
    project.add(photos)
    damaged = Path(project.images(split="train")[0].path)
    stat = damaged.stat()
    damaged.write_bytes(bytes(stat.st_size))
    os.utime(damaged, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    trained = project.train(method="sift", settings={"words": 10})
    assert [file.path for file in trained.skipped] == [str(damaged)]


def test_groups_that_come_too_late_to_shape_the_split_still_guard_the_score(project, photos):
    rows = [f"{path},{path.parent.name}" for path in sorted(photos.glob("*/*.jpg"))]
    Path("list.csv").write_text("\n".join(["path,label", *rows]))
    project.add("list.csv")
    Path("list.csv").write_text("\n".join(["path,label,group", *(f"{row},trip" for row in rows)]))
    project.train(method="tiny")
    with pytest.raises(SceneError, match="or a relative"):
        project.evaluate()


def test_a_forced_split_can_be_taken_back(project, sample):
    project.add(sample, split="test")
    with pytest.raises(SceneError, match="scene split"):
        project.train(sample, method="tiny")
    project.add(sample, split="auto")
    assert project.split(reset=True).splits == {"train": 36, "val": 0, "test": 9}


def test_a_dataset_named_in_another_case_is_no_new_one(scene, photos):
    scene("add", photos, "--dataset", "Trip")
    assert "called Trip" in scene("add", photos, "--dataset", "trip", status=2).err
