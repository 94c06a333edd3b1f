"""How a source is read is settled when it is added, and later changes on disk are read in that way."""

import json
import os
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from scenecli import SceneError, UsageError
from scenecli.images.sample import write_sample

KINDS = ["beach", "city", "forest"]


def labels(project):
    return {Path(image.path).name: image.label for image in project.images()}


def strays(project):
    """The photos whose label is not the kind that was drawn."""
    return {name: label for name, label in labels(project).items() if not name.startswith(str(label))}


def rows(photos, row):
    return [
        row.format(path=path.relative_to(photos), kind=path.parent.name, k=KINDS.index(path.parent.name))
        for path in sorted(photos.glob("*/*.jpg"))
    ]


def write(path, *lines):
    Path(path).write_text("\n".join(lines))
    return path


def stored_reading(project):
    with closing(sqlite3.connect(project.store_path)) as database:
        return database.execute("SELECT reading FROM sources").fetchall()


def forget_readings(project):
    with closing(sqlite3.connect(project.store_path)) as database, database:
        database.execute("UPDATE sources SET reading = NULL")


def test_a_later_list_is_used_only_when_asked_for(project, photos):
    project.add(photos)
    before = stored_reading(project)
    write(photos / "train.csv", "path,label", *rows(photos, "{path},x{kind}"))
    assert (project.add(photos).classes, stored_reading(project)) == (KINDS, before)
    assert project.add(photos, lists="train.csv").classes == [f"x{kind}" for kind in KINDS]
    assert project.add(photos, lists="auto", exclude="*.csv").classes == KINDS


def test_folders_may_come_and_go(project, tmp_path):
    train = write_sample(tmp_path / "d/train", range(5), KINDS)
    project.add("d")
    before = stored_reading(project)
    write_sample(tmp_path / "d/test", range(5, 7), KINDS)
    write_sample(tmp_path / "d/scraps", range(7, 9), KINDS)
    write_sample(train, [0], ["desert"])
    (train / "city").rename(train / "town")
    shutil.rmtree(train / "forest")
    added = project.add("d")
    assert {name: (row["train"], row["test"]) for name, row in added.counts.items()} == {
        "beach": (5, 2),
        "city": (0, 2),
        "desert": (1, 0),
        "forest": (0, 2),
        "town": (5, 0),
    }
    assert stored_reading(project) == before


def test_classes_that_move_into_split_folders_stay_classes(project, photos):
    project.add(photos)
    for kind in KINDS:
        os.renames(photos / kind, photos / "train" / kind)
    assert (project.add(photos).splits["train"], strays(project)) == (45, {})


def test_a_later_test_folder_without_classes_is_no_class(project, photos, tmp_path):
    project.add(photos)
    write_sample(tmp_path, [20], ["beach"]).joinpath("beach").rename(photos / "test")
    assert project.add(photos).classes == KINDS
    assert project.progress.said("in 'test'")


def test_rearranged_folders_stop_the_command_and_lose_nothing(project, photos):
    project.add(photos)
    before = labels(project)
    for kind in KINDS:
        os.renames(photos / kind, photos / "summer" / kind)
    with pytest.raises(SceneError, match=r"rearranged.*--class-depth auto"):
        project.train(method="color")
    assert labels(project) == before
    project.add(photos, class_depth="auto")
    assert labels(project) == before


def test_a_list_that_is_away_is_waited_for_and_a_broken_one_stops_the_command(project, photos, tmp_path):
    project.add(write_sample(tmp_path / "more", range(20, 26), KINDS), dataset="d")
    listing = write(photos / "labels.csv", "path,label", *rows(photos, "{path},{kind}"))
    project.add(photos, dataset="d")
    listing.rename("away.csv")
    project.train(method="color")
    assert project.datasets()[0].missing == 45
    write(listing, "path,remark", *rows(photos, "{path},r{k}"))
    with pytest.raises(SceneError, match="no longer has the column 'label'"):
        project.train(method="color")
    Path("away.csv").replace(listing)
    assert project.add(photos).missing == 0


def test_columns_are_followed_by_their_headers(project, photos):
    listing = write(photos / "a.csv", "file,site,choice", *rows(photos, "{path},s{k},x{kind}"))
    first = project.add(listing, columns={"label": "choice"})
    assert project.progress.said("not used: 'site'")
    assert "labels from column 'choice'" in first.reading
    write(listing, "label,choice,file", *rows(photos, "other{k},x{kind},{path}"))
    assert project.add(listing).counts == first.counts


def test_a_column_put_into_a_list_without_a_header_stops_the_command(project, photos):
    listing = write(photos / "a.csv", *rows(photos, "{path},{kind}"))
    project.add(listing)
    write(listing, *rows(photos, "{path},s{k},{kind}"))
    with pytest.raises(SceneError, match="other columns"):
        project.add(listing)


def test_numbered_classes_keep_their_names(project, photos):
    listing = write(photos / "a.csv", *rows(photos, "{path},{k}"))
    project.add(listing)
    before = stored_reading(project)
    write_sample(photos, range(2), ["desert"])
    new = ["desert/desert-000.jpg,3", "desert/desert-001.jpg,3"]
    write(listing, "beach/beach-000.jpg,2", *listing.read_text().split("\n")[1:], *new)
    project.add(listing)
    assert (strays(project), stored_reading(project)) == ({"beach-000.jpg": "forest"}, before)

    shutil.rmtree(photos / "desert")
    write(listing, *(f"{row[:-1]}{int(row[-1]) + 1}" for row in rows(photos, "{path},{k}")))
    project.add(listing)
    assert strays(project) == {}


@pytest.mark.parametrize("order", [("a.csv", "b.csv"), ("b.csv", "a.csv")])
def test_numbers_are_named_once_for_a_dataset(project, photos, tmp_path, order):
    write("a.csv", *rows(photos, "photos/{path},{k}"))
    Path("flat").mkdir()
    others = [path.rename(f"flat/{path.name}") for path in write_sample(tmp_path / "o", [30, 31], KINDS).glob("*/*")]
    write("b.csv", *(f"{path},{KINDS.index(path.name.split('-')[0])}" for path in others))
    for name in order:
        project.add(name, dataset="d")
    assert (len(labels(project)), strays(project)) == (51, {})


def test_scoring_takes_the_flags(project, photos, tmp_path):
    project.train(write("a.csv", *rows(photos, "photos/{path},{k}")), method="color")
    for number, time in enumerate(["am", "pm"], 20):
        write_sample(tmp_path / "new" / time, [number], KINDS)
    with pytest.raises(SceneError, match="--class-depth 2"):
        project.evaluate(on="new")
    assert project.evaluate(on="new", class_depth=2).images == 6
    assert len(project.predictions(on="new", class_depth=2, exclude="pm")) == 3
    with pytest.raises(UsageError, match="Name the source"):
        project.evaluate(class_depth=2)


def test_a_split_s_folder_is_that_split_unless_it_is_all_there_is_to_train_on(project, tmp_path):
    train = write_sample(tmp_path / "train", range(5), KINDS)
    project.add(train, dataset="d")
    assert project.add(write_sample(tmp_path / "test", [9], KINDS), dataset="d").splits == {
        "train": 15,
        "val": 0,
        "test": 3,
    }
    project.train(train, dataset="alone", method="color")
    assert project.evaluate().images == 3


@pytest.mark.parametrize(
    "command",
    [
        "classify photos --csv",
        "classify photos --jsonl",
        "mistakes --csv",
        "images --csv",
        "label --export",
        "extract -m color --out",
    ],
)
def test_what_scene_wrote_is_used_only_by_name(scene, photos, command):
    write("noise.csv", *(row + str(n % 2) for n, row in enumerate(rows(photos, "photos/{path},x"))))
    scene("train", "noise.csv", "--method", "color")
    saved = photos / ("test.jsonl" if "jsonl" in command else "test.npz" if "--out" in command else "test.csv")
    if command.endswith(("--export", "--out")):
        scene(*command.split(), saved)
    else:
        saved.write_text(scene(*command.split()).out)
    assert scene("add", photos, "--json").json["classes"] == KINDS
    if "jsonl" in command:
        saved = saved.rename(saved.name)
    assert set(scene("add", saved, "--json").json["classes"]) <= {"x0", "x1"}


def test_an_export_is_read_back_whole(project, photos):
    odd = photos / os.fsdecode(b"caf\xe9; \x81=1")
    (photos / "city").rename(odd)
    (photos / "beach").rename(photos / "plage, été")
    for number, name in enumerate([b"\xff.jpg", b'a "b"\r\n.jpg', b" lead.jpg"]):
        (odd / f"city-00{number}.jpg").rename(odd / os.fsdecode(name))
    project.add(photos)
    before = project.images()
    project.export_labels("out.csv")
    assert (project.add("out.csv").skipped, project.images()) == ([], before)


def test_workbooks_and_json_lines(project, photos):
    import openpyxl

    cells = [row.split(",") for row in rows(photos, "{path},{k}")]
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("List")
    for row in [["Survey"], [], ["Photo", "Class"], *([path, float(k)] for path, k in cells)]:
        sheet.append(row)
    book.save(photos / "a.xlsx")
    write(photos / "b.jsonl", *(json.dumps({"file": path, "label": [int(k)]}) for path, k in cells))
    for name in "a.xlsx", "b.jsonl":
        project.add(photos / name)
        assert Counter(labels(project).values()) == dict.fromkeys(KINDS, 15)
        (photos / name).write_bytes((photos / name).read_bytes()[:-30])
        with pytest.raises(SceneError, match=r"not a usable workbook|line 45"):
            project.add(photos / name)


def nest(photos, middle):
    for number, path in enumerate(sorted(photos.glob("*/*.jpg"))):
        os.renames(path, path.parent / middle[number % len(middle)] / path.name)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda photos: nest(photos, ["day", "night"]),
        lambda photos: write(photos / "labels.csv", "path,label", *rows(photos, "{path},x{k}")),
    ],
)
def test_a_source_stored_without_a_reading_keeps_its_labels(project, photos, arrange):
    arrange(photos)
    project.add(photos, class_depth=1)
    before = project.images()
    forget_readings(project)
    project.train(method="color")
    assert project.images() == before
    assert stored_reading(project) != [(None,)]


def test_a_list_stored_without_a_reading_keeps_its_names(project, photos):
    listing = write(photos / "train.csv", *rows(photos, "{path},{k}")[1:])
    project.add(photos)
    forget_readings(project)
    write(listing, "beach/beach-001.jpg,1", *listing.read_text().split("\n")[1:])
    assert (project.add(photos).images, strays(project)) == (44, {"beach-001.jpg": "city"})


@pytest.mark.parametrize(
    "flags",
    [{"class_depth": 0}, {"class_depth": "2-1"}, {"columns": "colour=x"}, {"columns": "label"}, {"exclude": ""}],
)
def test_bad_flags_are_refused_before_anything_is_stored(project, photos, flags):
    with pytest.raises(UsageError):
        project.add(photos, **flags)
    assert not project.exists


def flattened(photos):
    (photos / "img").mkdir()
    for path in list(photos.glob("*/*.jpg")):
        path.rename(photos / "img" / path.name)
    return {f"img/{path.name}": next(filter(path.name.startswith, KINDS)) for path in sorted(photos.glob("img/*"))}


def test_a_file_of_categories_is_read_afresh(project, photos):
    kinds = flattened(photos)
    readings = []
    for names in KINDS, ["alley", *KINDS], KINDS[::-1]:
        write(photos / "categories.txt", *names)
        write(photos / "train.csv", "path,label", *(f"{path},{names.index(kind)}" for path, kind in kinds.items()))
        assert project.add(photos).classes == [name for name in names if name in KINDS]
        assert not strays(project)
        readings.append(stored_reading(project))
    assert readings[0] == readings[1] == readings[2]
    write(photos / "categories.txt", "woods", "city", "beach")
    assert project.add(photos).classes == ["woods", "city", "beach"]
    write(photos / "categories.txt", "city", "city", "beach")
    with pytest.raises(SceneError, match="no longer gives each class a name"):
        project.add(photos)


@pytest.mark.parametrize("flags", [[], ["--list", "train.csv"]])
def test_add_names_a_later_list_and_the_flag_that_takes_it_up(scene, photos, flags, monkeypatch):
    monkeypatch.setenv("COLUMNS", "5000")
    listed = [f"{path},{kind}" for path, kind in flattened(photos).items()]
    write(photos / "train.csv", "path,label", *listed[::2])
    scene("add", photos, *flags)
    write(photos / "test.csv", "path,label", *listed[1::2])
    (offer,) = re.findall("Did not use test.csv.*`(--[^`]+)`", scene("add", photos).err)
    assert scene("add", photos, *offer.split(), "--json").json["splits"]["test"] == len(listed[1::2])
    assert "Did not use" not in scene("add", photos).err


def test_guesses_for_unfamiliar_photos_are_no_labels(project, photos):
    first, second, *others = rows(photos, "{path},{kind},0.9")
    guesses = [f"{first},true,suggested", f"{second},true,", *(f"{row},false,suggested" for row in others)]
    added = project.add(write(photos / "guesses.csv", "path,label,confidence,unfamiliar,label_origin", *guesses))
    assert (added.unlabelled, list(strays(project))) == (1, [Path(first.split(",")[0]).name])
