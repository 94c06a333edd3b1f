"""Datasets that could be read in several ways. Each is refused, with flags that then read it."""

import re
import shlex

import pytest

from tests.images.miniatures import EVERY, KINDS, TEST, TRAIN, classes, lines, photos, write

# Files, the start of the flag that is meant, and its classes.
REFUSED = {
    "repeated subfolders": (
        photos("monday/{kind}/{n}.jpg") | photos("tuesday/{kind}/{n}.jpg"),
        "--class-depth 2",
        KINDS,
    ),
    "repeated subfolders in a split": (
        photos("train/am/{kind}/{n}.jpg") | photos("train/pm/{kind}/{n}.jpg"),
        "--class-depth 2",
        KINDS,
    ),
    "classes in two levels": (
        photos("{kind}/day/{n}.jpg") | photos("{kind}/night/{n}.jpg"),
        "--class-depth 1-2",
        sorted(classes("{kind}/day") + classes("{kind}/night")),
    ),
    "days with different classes": (
        photos("monday/{kind}/{n}.jpg") | photos("tuesday/beach/1.jpg") | photos("friday/city/1.jpg"),
        "--class-depth 2",
        KINDS,
    ),
    "one class in each batch": (photos("batch{k}/{kind}/{n}.jpg"), "--class-depth 2", KINDS),
    "photos without a label beside the classes": (
        photos("{kind}/{n}.jpg") | photos("no_label/{n}.jpg"),
        "--exclude no_label",
        KINDS,
    ),
    "a stray beside the splits": (
        photos("train/{kind}/{n}.jpg") | photos("test/{kind}/{n}.jpg") | photos("misc/{n}.jpg"),
        "--exclude misc",
        KINDS,
    ),
    "a backup among the classes": (
        photos("{kind}/{n}.jpg") | photos("backup/{kind}/{n}.jpg"),
        "--exclude backup",
        KINDS,
    ),
    "albums beside whole years": (
        photos("Takeout/Google Photos/{kind}/{n}.jpg") | photos("Takeout/Google Photos/Photos from 202{odd}/{id}.jpg"),
        "--exclude 'Photos from",
        KINDS,
    ),
    "a split that shares no class": (
        photos("train/{kind}/{n}.jpg") | photos("test/unknown/{n}.jpg"),
        "--exclude test",
        KINDS,
    ),
    "splits as labels": (
        photos("img/{id}.jpg")
        | {"a.csv": lines("img/{id}.jpg,train", TRAIN, "path,label") + "\n" + lines("img/{id}.jpg,test", TEST)},
        "--columns class=label",
        ["test", "train"],
    ),
    "a column that may be the label": (
        photos("{kind}/{id}.jpg") | {"info.csv": lines("{kind}/{id}.jpg,camera {odd}", header="file,device")},
        "--class-depth 1",
        KINDS,
    ),
    "labels in a format that is not read": (
        photos("day{odd}/{id}.jpg")
        | {"annotations.xml": lines('<image name="day{odd}/{id}.jpg"><tag label="{kind}"/></image>')},
        "--class-depth 1",
        ["day0", "day1"],
    ),
    "several folds": (
        photos("images/{kind}/{kind}_{n}.jpg")
        | {
            f"labels/{split}{fold}.txt": lines(
                "{kind}/{kind}_{n}.jpg", [e for e in EVERY if (e[2] == fold) == (split == "test")]
            )
            for split in ("train", "test")
            for fold in (1, 2, 3)
        }
        | {"labels/labels_joint_anno.txt": lines("{kind}/{kind}_{n}.jpg {kind} city")},
        "--list labels/test1.txt --list labels/train1.txt",
        KINDS,
    ),
    "several numbers after each stem": (
        photos("images/{kind}_{n}.jpg")
        | photos("annotations/trimaps/{kind}_{n}.png")
        | {
            "annotations/trainval.txt": lines("{kind}_{n} {k} {odd} {k}", TRAIN),
            "annotations/test.txt": lines("{kind}_{n} {k} {odd} {k}", TEST),
        }
        | {"annotations/list.txt": lines("{kind}_{n} {k} {odd} {k}", header="#Image CLASS-ID SPECIES BREED ID")},
        "--columns label=2",
        ["0", "1", "2"],
    ),
    "several labels in a cell": (
        photos("img/{id}.jpg") | {"train.csv": lines("{id}.jpg,{kind};sky", header="path,labels")},
        "--single-label",
        classes("{kind};sky"),
    ),
    "a table whose ids fit numbered photos": (
        photos("{kind}/{id}.jpg") | {"bills.csv": lines("{id},shop {odd}", TRAIN, "id,category")},
        "--class-depth 1",
        KINDS,
    ),
    "a split's list with a column that is not titled as labels": (
        photos("train/{kind}/{id}.jpg") | {"train.csv": lines("{id}.jpg,lens {odd}", header="file,lens")},
        "--class-depth 1",
        KINDS,
    ),
    "labels for a few photos of a split": (
        photos("train/{kind}/{id}.jpg") | {"train/fixes.csv": lines("{id}.jpg,{kind}", TEST, "file,label")},
        "--class-depth 1",
        KINDS,
    ),
    "annotations that give the folders as places": (
        photos("site{odd}/{id}.jpg")
        | {"all.json": lines('{{"file": "{id}.jpg", "location": "site{odd}", "category_id": {k}}},')},
        "--class-depth 1",
        ["site0", "site1"],
    ),
    "labels by stem in a format that is not read": (
        photos("site{odd}/{id}.jpg") | {"labels.json": lines('"{id}": {k},')},
        "--class-depth 1",
        ["site0", "site1"],
    ),
    "a manifest": (
        photos("site{odd}/{id}.jpg") | {"out.manifest": lines('{{"source": "bucket/{id}.jpg", "job": "{kind}"}}')},
        "--class-depth 1",
        ["site0", "site1"],
    ),
    "labels in an inner object": (
        photos("site{odd}/{id}.jpg") | {"a.jsonl": lines('{{"uri": "{id}.jpg", "answer": {{"name": "{kind}"}}}}')},
        "--list a.jsonl --columns label=answer.name",
        KINDS,
    ),
    "numbered classes under ids": (photos("{id}/0/1.jpg") | photos("{id}/1/1.jpg"), "--class-depth 2", ["0", "1"]),
    "numbered classes under weekdays": (
        photos("monday/1{odd}/{id}.jpg") | photos("friday/1{odd}/{id}.jpg"),
        "--class-depth 2",
        ["10", "11"],
    ),
    "a wrapper beside a few pictures": (
        photos("scenes/{kind}/{n}.jpg") | photos("figures/1.jpg") | photos("samples/1.jpg"),
        "--class-depth 2",
        KINDS,
    ),
    "letters as classes": (photos("A/ann/{n}.jpg") | photos("B/ben/{n}.jpg"), "--class-depth 1", ["A", "B"]),
    "row numbers as the labels of val": (
        photos("train/{kind}/t{id}.jpg")
        | photos("val/v{id}.jpg", TEST)
        | {"sets/train.txt": lines("{kind}/t{id} {id}"), "sets/val.txt": lines("v{id} {id}", TEST)},
        "--exclude sets/val.txt",
        KINDS,
    ),
}


@pytest.mark.parametrize("layout", REFUSED)
def test_refused_with_flags_that_read_it(scene, layout, monkeypatch):
    monkeypatch.setenv("COLUMNS", "5000")
    files, meant, expected = REFUSED[layout]
    write(files)
    message = scene("add", "ds", "--dry-run", status=1).err
    offers = dict(re.findall(r"`(--[^`]+)` gives (\d+) class", message))
    read = {flags: scene("add", "ds", "--dry-run", "--json", *shlex.split(flags)).json["classes"] for flags in offers}
    assert {flags: str(len(found)) for flags, found in read.items()} == offers
    assert next((found for flags, found in read.items() if flags.startswith(meant)), message) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lines("img/{id}.jpg,{kind}") + "|sky", "'forest|sky' looks like several labels"),
        (lines('img/{id}.jpg,"{kind}"')[:-1] + ', city"', "'forest, city' looks like several labels"),
        (lines("img/{id}.jpg,{kind} sky", TRAIN) + "\n" + lines("img/{id}.jpg,{kind}", TEST), "'beach sky' looks like"),
        (lines("img/{id}.jpg,{kind} sun", TRAIN) + "\n" + lines("img/{id}.jpg,{kind} sun sea", TEST), "looks like"),
        (lines("img/{id}.jpg,{odd},1", header="path,beach,sky"), "line 3: this photo has several labels"),
        (lines("img/{id}.jpg,{kind}") + "\n" + lines("img/{id}.jpg,sky", TEST), "gives 3 photos several labels"),
    ],
)
def test_several_labels_a_photo_are_never_read_as_one(scene, monkeypatch, text, cause):
    monkeypatch.setenv("COLUMNS", "5000")
    write(photos("img/{id}.jpg") | {"labels.csv": text})
    for source in "ds", "ds/labels.csv":
        assert cause in scene("add", source, "--dry-run", status=1).err


@pytest.mark.parametrize(
    "names", [["living room", "dining room", "room"], ["tench, Tinca", "crane, bird", "crane, tool"]]
)
def test_names_with_spaces_and_commas_are_single_labels(scene, names):
    write(photos("img/{id}.jpg") | {"labels.csv": "\n".join(f'img/{100 + n}.jpg,"{names[n % 3]}"' for n in range(15))})
    assert scene("add", "ds", "--dry-run", "--json").json["classes"] == sorted(names)


def test_offered_flags_repeat_those_that_were_given(scene, monkeypatch):
    monkeypatch.setenv("COLUMNS", "5000")
    write(photos("img/{id}.jpg") | {"a.csv": lines("img/{id}.jpg,tone {odd},{k},size {n}", header="path,y,split,z")})
    message = scene("add", "ds/a.csv", "--dry-run", "--columns", "label=y", status=1).err
    offers = [shlex.split(flags) for flags in re.findall("`(--[^`]+)`", message)]
    added = [scene("add", "ds/a.csv", "--dry-run", "--json", *flags).json for flags in offers]
    assert [each["classes"] for each in added] == [["tone 0", "tone 1"]] * 2
    assert [each["splits"]["val"] for each in added] == [5, 0]
