import os
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageEnhance

from scenecli.images.sample import draw_scene, write_sample
from tests.commands.test_histories import frame


def labels(project):
    return {Path(row.path).name: row.label for row in project.images()}


def write_list(name, rows, header="path,label"):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return name


@pytest.fixture
def corrected(project, photos):
    """The path of a beach that was labelled `dune`."""
    project.add(photos)
    project.label(photos / "beach" / "beach-000.jpg", "dune")
    return photos / "beach" / "beach-000.jpg"


def test_a_pool_stays_a_pool_until_it_is_called_labelled(scene, project, photos):
    project.add(photos, unlabelled=True)
    project.label(photos / "beach", "sand")
    project.label(photos / "city", "stone")
    assert project.train(photos, method="tiny").details["classes"] == ["sand", "stone"]
    assert scene("add", photos, "--labelled", "--json").json["classes"] == ["forest", "sand", "stone"]


def turn_by_tag(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    with Image.open(path) as image:
        image.load()
        image.save(path, exif=exif, quality=95)


def brighten(path):
    ImageEnhance.Brightness(Image.open(path).convert("RGB")).enhance(1.05).save(path)


def crop(path):
    image = Image.open(path).convert("RGB")
    image.crop((5, 5, image.width - 8, image.height - 5)).save(path)


@pytest.mark.parametrize("edit", [turn_by_tag, brighten, crop])
def test_a_label_follows_an_edit_and_waits_for_the_original(project, photos, corrected, edit):
    original = corrected.read_bytes()
    edit(corrected)
    assert project.add(photos).changed == 1
    corrected.with_name("original.jpg").write_bytes(original)
    project.add(photos)
    assert [labels(project)[name] for name in ("beach-000.jpg", "original.jpg")] == ["dune", "dune"]


def test_a_label_goes_to_the_picture_that_is_there_now(project, photos, corrected):
    old = corrected.read_bytes()
    draw_scene("desert", 5).save(corrected)
    project.label(corrected, "desert")
    corrected.with_name("back.jpg").write_bytes(old)
    project.add(photos)
    assert [labels(project)[name] for name in ("beach-000.jpg", "back.jpg")] == ["desert", "dune"]


def test_the_next_frame_of_a_burst_does_not_take_a_label(project, photos):
    (path := photos / "beach" / "latest.jpg").write_bytes(frame(0, 0))
    project.add(photos)
    project.label(path, "dune")
    path.write_bytes(frame(0, 2))
    project.add(photos)
    assert labels(project)["latest.jpg"] == "beach"
    assert project.progress.said("your label waits")


def test_a_label_survives_a_move_by_copying_and_deleting(project, photos, corrected):
    shutil.copy(corrected, corrected.with_name("copy.jpg"))
    project.add(photos)
    corrected.unlink()
    project.add(photos)
    assert labels(project)["copy.jpg"] == "dune"
    project.undo_label()
    assert labels(project)["copy.jpg"] == "beach"


def test_a_move_during_a_renaming_is_still_an_act(project, photos, corrected):
    project.label(photos / "beach" / "beach-001.jpg", "dune")
    shutil.move(corrected, photos / "city")
    os.rename(photos / "beach", photos / "shore")
    project.add(photos)
    assert [labels(project)[f"beach-00{n}.jpg"] for n in range(3)] == ["city", "dune", "shore"]


def test_of_an_edited_row_and_a_label_the_later_wins(project, photos):
    rows = [[path, path.parent.name] for path in sorted(photos.glob("*/*"))]
    project.add(write_list("list.csv", rows))
    rows[0][1] = "forest"
    write_list("list.csv", rows)
    project.label(rows[0][0], "dune")
    project.add("list.csv")
    assert labels(project)["beach-000.jpg"] == "dune"
    rows[0][1] = "city"
    project.add(write_list("list.csv", rows))
    assert labels(project)["beach-000.jpg"] == "city"


def test_a_source_that_is_away_changes_no_label_and_no_split(project, photos):
    rows = [[photos / "beach" / f"beach-00{n}.jpg", "dune", "val"] for n in range(3)]
    project.add(photos)
    project.add(write_list("fixes.csv", rows, "path,label,split"), dataset="photos")
    project.split({"test": 50})
    before = project.images()
    for old, new in [("fixes.csv", "away"), ("away", "fixes.csv")]:
        os.rename(old, new)
        project.add(photos)
        assert project.images() == before


def test_a_guess_yields_to_a_source_that_comes_later(project, photos):
    project.add(photos, unlabelled=True)
    project.label(path := photos / "beach" / "beach-000.jpg", "city", suggested=True)
    project.add(write_list("truth.csv", [[path, "beach"]]), dataset="photos")
    assert labels(project)["beach-000.jpg"] == "beach"


def test_identical_files_keep_their_own_records_when_their_folder_moves(project, photos):
    for number in range(50):
        shutil.copy(photos / "beach" / "beach-000.jpg", photos / "beach" / f"copy-{number}.jpg")
    project.add(photos)
    project.remove_images([photos / "beach" / "copy-7.jpg"])
    project.add(photos.rename("elsewhere"))
    assert {f"copy-{number}.jpg" for number in range(50)} - labels(project).keys() == {"copy-7.jpg"}


@pytest.mark.parametrize("command", [["label", "", "city"], ["rm", "image", "", "--yes"]])
def test_an_empty_path_is_not_every_photo(scene, project, photos, command):
    project.add(photos)
    before = project.images()
    scene(*command, status=2)
    assert project.images() == before


def test_a_class_can_be_renamed_one_split_at_a_time(project, tmp_path):
    for split, numbers in (("train", range(6)), ("test", range(6, 9))):
        write_sample(tmp_path / "parts" / split, numbers, ["beach", "city"])
    project.add("parts")
    project.label(["parts/train/beach/beach-000.jpg", "parts/test/beach/beach-006.jpg"], "dune")
    for split in ("test", "train"):
        os.rename(f"parts/{split}/beach", f"parts/{split}/shore")
        project.add("parts")
    assert [labels(project)[f"beach-00{n}.jpg"] for n in (0, 6, 1, 7)] == ["dune", "dune", "shore", "shore"]


def test_a_list_goes_on_labelling_a_renamed_photo_but_not_after_its_row_is_deleted(project, photos):
    rows = [[photos / kind / f"{kind}-00{n}.jpg", f"{kind}{n}"] for kind in ("beach", "city") for n in range(2)]
    project.add(photos)
    project.add(write_list("fixes.csv", rows), dataset="photos")
    os.rename(photos / "beach", photos / "shore")
    write_list("fixes.csv", rows[:3])
    for _ in range(2):
        project.add(photos)
        assert [labels(project)[path.name] for path, _ in rows] == ["beach0", "beach1", "city0", "city"]


def test_moving_a_photo_out_of_a_pool_is_an_act_but_moving_its_folder_is_not(project, photos, tmp_path):
    write_sample(tmp_path / "pool", range(50, 53), ["desert"])
    project.add(photos)
    project.add("pool", dataset="photos", unlabelled=True)
    project.label("pool", "dune")
    shutil.move("pool/desert/desert-050.jpg", photos / "city")
    shutil.move("pool/desert", photos)
    project.add(photos)
    assert [labels(project)[f"desert-05{n}.jpg"] for n in range(2)] == ["city", "dune"]


def test_an_original_that_comes_back_has_the_newest_label(project, photos, corrected):
    original = corrected.read_bytes()
    brighten(corrected)
    project.label(corrected, "shore")
    corrected.write_bytes(original)
    project.add(photos)
    assert labels(project)["beach-000.jpg"] == "shore"


def test_an_edited_photo_is_known_in_a_renamed_folder(project, photos, corrected):
    brighten(corrected)
    os.rename(photos / "beach", photos / "shore")
    assert project.add(photos).missing == 0
    assert labels(project)["beach-000.jpg"] == "dune"


def test_an_export_names_the_pictures_where_they_are_now(project, photos, corrected):
    corrected.rename(corrected.with_name("renamed.jpg"))
    project.export_labels("labels.csv")
    assert "renamed.jpg,dune" in Path("labels.csv").read_text()


def test_undo_takes_back_a_confirmation_and_nothing_else(project, photos, corrected):
    project.label(photos / "city" / "city-000.jpg", "city")
    project.undo_label()
    assert labels(project)["beach-000.jpg"] == "dune"


def test_a_merge_follows_its_photos_when_two_folders_swap_names(project, photos):
    project.add(photos)
    project.merge_classes("beach", "nature")
    for old, new in [("beach", "aside"), ("city", "beach"), ("aside", "city")]:
        os.rename(photos / old, photos / new)
    project.add(photos)
    assert [labels(project)[name] for name in ("beach-000.jpg", "city-000.jpg")] == ["nature", "beach"]
