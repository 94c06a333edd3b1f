"""Miniatures of datasets as they are published, which are read right with no flags."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from tests.images.miniatures import EVERY, KINDS, TEST, TRAIN, classes, lines, one_hot, photos, write

DIVIDED, BY_CHANCE = [12, 0, 3], [0, 0, 0, 15]
# Files, classes, and the photos in train, val and test, then any that the source gives no split.
READ = {
    "initials and deep classes": (
        photos("{initial}/{kind}/indoor/{n}.jpg") | photos("b/butte/{id}.jpg", TRAIN[:2]),
        ["beach/indoor", "butte", "city/indoor", "forest/indoor"],
        [0, 0, 0, 17],
    ),
    "lists of paths under initials": (
        photos("all/{initial}/{kind}/{n}.jpg")
        | {"Training_01.txt": lines("/{initial}/{kind}/{n}.jpg", TRAIN), "ClassName.txt": "/b/beach\n/c/city"}
        | {"Testing_01.txt": lines("/{initial}/{kind}/{n}.jpg", TEST)},
        KINDS,
        DIVIDED,
    ),
    "numbers and a categories file": (
        photos("val_256/{id}.jpg")
        | {"val.txt": lines("{id}.jpg {k}"), "categories.txt": lines("/{initial}/{kind} {k}", TEST)},
        KINDS,
        [0, 15, 0],
    ),
    "numbers and a name on each line": (
        photos("images/{id}.jpg") | {"default.txt": lines("{id}.jpg {k}"), "synsets.txt": "\n".join(KINDS)},
        KINDS,
        BY_CHANCE,
    ),
    "a part without labels": (
        photos("seg_train/seg_train/{kind}/{n}.jpg", TRAIN)
        | photos("seg_test/seg_test/{kind}/{n}.jpg", TEST)
        | photos("seg_pred/seg_pred/{id}.jpg"),
        KINDS,
        DIVIDED,
    ),
    "a test folder without classes": (
        photos("train_images/{kind}/{n}.jpg") | photos("test_images/{id}.jpg"),
        KINDS,
        [15, 0, 0],
    ),
    "eval beside test": (
        photos("train/{kind}/{n}.jpg") | photos("eval/{kind}/1.jpg") | photos("test/{kind}/{n}.jpg", TRAIN),
        KINDS,
        [15, 3, 12],
    ),
    "splits inside classes": (
        photos("{kind}/train/{n}.jpg", TRAIN) | photos("{kind}/holdout/{n}.jpg", TEST),
        KINDS,
        DIVIDED,
    ),
    "a test folder beside the classes": (
        photos("{kind}/{n}.jpg", TRAIN) | photos("test/{kind}/{n}.jpg", TEST),
        KINDS,
        [0, 0, 3, 12],
    ),
    "a folder of images in each split": (
        photos("train/images/{kind}/{n}.jpg", TRAIN) | photos("test/images/{kind}/{n}.jpg", TEST),
        KINDS,
        DIVIDED,
    ),
    "dates and numbers inside classes": (
        photos("{kind}/202{odd}/{n}.jpg", TRAIN) | photos("{kind}/trip{k}/{n}.jpg", TEST),
        KINDS,
        BY_CHANCE,
    ),
    "a class called train inside splits": (
        photos("train/{kind}/{n}.jpg")
        | photos("train/train/1.jpg")
        | photos("test/{kind}/1.jpg")
        | photos("test/train/1.jpg"),
        [*KINDS, "train"],
        [16, 0, 4],
    ),
    "splits inside a class called train": (
        photos("{kind}/train/{n}.jpg")
        | photos("train/train/1.jpg")
        | photos("{kind}/test/1.jpg")
        | photos("train/test/1.jpg"),
        [*KINDS, "train"],
        [16, 0, 4],
    ),
    "a numbered wrapper": (photos("2750/{kind}/{kind}_{n}.jpg"), KINDS, BY_CHANCE),
    "numbered class folders": (
        photos("all/00{k}.{kind}/{n}.jpg") | photos("all/001.city/old/1.jpg"),
        classes("00{k}.{kind}"),
        [0, 0, 0, 16],
    ),
    "litter": (
        photos("{kind}/{n}.jpg")
        | photos("#recycle/{kind}/{n}.jpg")
        | photos("a.lrdata/{n}.jpg")
        | photos("My.photoslibrary/resources/{n}.jpg"),
        KINDS,
        BY_CHANCE,
    ),
    "ids beside a sample submission": (
        photos("train/x{id}.jpg")
        | photos("test/y{id}.jpg")
        | {
            "labels.csv": lines("x{id},{kind}", header="id,breed"),
            "sample_submission.csv": lines("y{id},beach", header="id,breed"),
        },
        KINDS,
        BY_CHANCE,
    ),
    "a test list with a dummy label": (
        photos("train/{id}.jpg")
        | photos("test/{id}.jpg")
        | {"train.csv": lines("{id},{kind}", header="id,label"), "test.csv": lines("{id},beach", header="id,label")},
        KINDS,
        [15, 0, 0],
    ),
    "one-hot columns": (
        photos("train/{k}{n}.jpg", TRAIN)
        | photos("valid/{k}{n}.jpg", TEST)
        | {"train/_classes.csv": one_hot(TRAIN), "valid/_classes.csv": one_hot(TEST)},
        KINDS,
        [12, 3, 0],
    ),
    "metadata outranks the folders": (
        photos("train/day{odd}/{id}.jpg")
        | {"train/metadata.jsonl": lines('{{"file_name": "day{odd}/{id}.jpg", "label": "{kind}"}}')},
        KINDS,
        [15, 0, 0],
    ),
    "captions are no labels": (
        photos("{kind}/{id}.jpg")
        | {"metadata.csv": lines("{kind}/{id}.jpg,view {id},{id}.5", header="file_name,text,score")},
        KINDS,
        BY_CHANCE,
    ),
    "a true/false split and noisy labels": (
        photos("train/n0{k}/{id}.JPEG", TRAIN)
        | photos("val/n0{k}/{id}.JPEG", TEST)
        | {
            "noisy.csv": lines("train/n0{k}/{id}.JPEG,n0{k},n0{odd},False", TRAIN, "path,noisy_0,noisy_50,is_valid")
            + "\n"
            + lines("val/n0{k}/{id}.JPEG,n0{k},n0{k},True", TEST)
        },
        classes("n0{k}"),
        [12, 3, 0],
    ),
    "folders for train and a list for val": (
        photos("train/n0{k}/images/n0{k}_{n}.JPEG")
        | photos("val/images/val_{id}.JPEG")
        | photos("test/images/test_{id}.JPEG")
        | {
            f"train/n0{k}/n0{k}_boxes.txt": lines("n0{k}_{n}.JPEG\t{odd}\t0\t6{odd}\t63", EVERY[5 * k : 5 * k + 5])
            for k in range(3)
        }
        | {
            "val/val_annotations.txt": lines("val_{id}.JPEG\tn0{k}\t{odd}\t{n}\t63\t6{odd}"),
            "wnids.txt": "n00\nn01\nn02",
        },
        classes("n0{k}"),
        [15, 15, 0],
    ),
    "lists of stems in another folder": (
        photos("images/{kind}/{id}.jpg")
        | {"meta/train.txt": lines("{kind}/{id}", TRAIN), "meta/test.txt": lines("{kind}/{id}", TEST)}
        | {"meta/classes.txt": "\n".join(KINDS), "meta/train.json": json.dumps({"beach": ["beach/100"]})},
        KINDS,
        DIVIDED,
    ),
    "lists of paths beside a folder of images": (
        photos("Images/{kind}/{n}.jpg")
        | {"TrainImages.txt": lines("{kind}/{n}.jpg", TRAIN), "TestImages.txt": lines("{kind}/{n}.jpg", TEST)},
        KINDS,
        DIVIDED,
    ),
    "tables joined by an id": (
        photos("images/00{k}.{kind}/{kind}_{n}.jpg")
        | {"images.txt": lines("{id} 00{k}.{kind}/{kind}_{n}.jpg"), "image_class_labels.txt": lines("{id} {k}")}
        | {"train_test_split.txt": lines("{id} {odd}"), "classes.txt": lines("{k} 00{k}.{kind}", TEST)},
        classes("00{k}.{kind}"),
        [6, 0, 9],
    ),
    "an export with a server's paths": (
        photos("upload/{id}.jpg")
        | {
            "export.csv": lines(
                "{id},1,{kind},2024-01-{id},/data/upload/3/{id}.jpg,{id}.25",
                header="annotation_id,annotator,choice,created_at,image,lead_time",
            )
        },
        KINDS,
        BY_CHANCE,
    ),
    "a JSON file that repeats the folders": (
        photos("train/{kind}/{id}.jpg")
        | {"train/labels.json": "[" + lines('{{"path": "{kind}/{id}.jpg", "labels": ["{kind}"]}},') + "]"},
        KINDS,
        [15, 0, 0],
    ),
    "a list of a few corrections": (
        photos("{kind}/{id}.jpg") | {"fixes.csv": "path,label\nbeach/100.jpg,city\ncity/105.jpg,beach"},
        KINDS,
        BY_CHANCE,
    ),
    "a list of the test photos only": (
        photos("{kind}/{id}.jpg") | {"test.txt": lines("{kind}/{id}.jpg", TEST)},
        KINDS,
        DIVIDED,
    ),
    "a key to classes beside numbered photos": (
        photos("{kind}/{n}.jpg") | {"classes.txt": lines("{k} {kind}", TEST)},
        KINDS,
        BY_CHANCE,
    ),
    "a log whose epochs fit numbered photos": (
        photos("{kind}/{id}.jpg") | {"training_log.csv": lines("{id},0.{id}1", TRAIN, "epoch,loss")},
        KINDS,
        BY_CHANCE,
    ),
    "notes that name a few photos of a split": (
        photos("train/{kind}/{id}.jpg", TRAIN)
        | photos("test/{kind}/{id}.jpg", TEST)
        | {"train/retake.txt": lines("{id}.jpg", TRAIN[::2]), "train_dark.txt": lines("{id}.jpg", TRAIN[::3])},
        KINDS,
        DIVIDED,
    ),
    "an icon of each class beside the lists of splits": (
        photos("a/{id}.jpg")
        | photos("icons/{k}.png")
        | {"train.csv": lines("a/{id}.jpg,{kind}", TRAIN, "path,label")}
        | {"test.csv": lines("a/{id}.jpg,{kind}", TEST, "path,label")}
        | {"meta.csv": lines("icons/{k}.png,{kind}", TEST, "path,label")},
        KINDS,
        DIVIDED,
    ),
    "subfolders numbered from 0 in named classes": (photos("{kind}/{odd}/{id}.jpg"), KINDS, BY_CHANCE),
    "rows that are assigned to no split": (
        photos("a/{id}.jpg")
        | {"a.csv": lines("UNASSIGNED,a/{id}.jpg,{kind}", TRAIN) + "\n" + lines("TEST,a/{id}.jpg,{kind}", TEST)},
        KINDS,
        [0, 0, 3, 12],
    ),
}


@pytest.mark.parametrize("layout", READ)
def test_read_as_published(scene, layout):
    files, expected, counts = READ[layout]
    write(files)
    added = scene("add", "ds", "--dry-run", "--json").json
    assert (added["classes"], list(added["splits"].values()), added["skipped"]) == (expected, counts, [])
    assert not Path(".scenes").exists()


def test_a_split_that_cannot_be_read_is_named(scene, monkeypatch):
    monkeypatch.setenv("COLUMNS", "5000")
    write(photos("Images/{kind}/{n}.jpg") | {"train_list.mat": "", "test_list.mat": ""})
    assert re.search("train_list.mat, so the split is a random one", scene("add", "ds", "--dry-run").err)


def test_matlab_lists_give_their_split(scene):
    write(photos("Images/n0{k}-{kind}/{kind}_{n}.jpg"))
    for name, among in {"train_list": TRAIN, "test_list": TEST, "file_list": EVERY}.items():
        files = np.array(lines("n0{k}-{kind}/{kind}_{n}.jpg", among).split("\n"), object)[:, None]
        savemat(f"ds/{name}.mat", {"file_list": files, "labels": np.uint8([[k + 1] for k, _, _ in among])})
    savemat("ds/train_data.mat", {"features": np.zeros((12, 4))})
    added = scene("add", "ds", "--dry-run", "--json").json
    assert (added["classes"], added["splits"]) == (classes("n0{k}-{kind}"), {"train": 12, "val": 0, "test": 3})
    assert "train_list.mat" in added["reading"]


@pytest.mark.parametrize(
    "remarks",
    [
        {"ratings.csv": "file,stars\nbeach0.jpg,5\ncity1.jpg,3\nforest2.jpg,4"},
        {"to print.txt": "beach/beach0.jpg for the hall\ncity/city1.jpg for the office"},
    ],
)
def test_remarks_on_a_few_photos_leave_the_folders_in_charge(scene, remarks):
    write(photos("{kind}/{kind}{n}.jpg") | remarks)
    added = scene("add", "ds", "--dry-run", "--json").json
    assert (added["classes"], added["reading"]) == (KINDS, "classes from the folders at level 1")
