import os
from collections import Counter

import pytest

from scenecli.errors import SceneError
from scenecli.sources.labels import class_key, clean_label, natural_order, split_named
from scenecli.sources.walk import find_photos


def found(scan):
    return [entry[:3] for entry in scan.entries]


def test_class_folders_with_deeper_folders(tree, look, tmp_path):
    root = tree("beach/a.JPG", "beach/2020/june/b.jpeg", "forest/c.heic")
    scan = look(root)
    assert found(scan) == [
        ("beach/2020/june/b.jpeg", "beach", None),
        ("beach/a.JPG", "beach", None),
        ("forest/c.heic", "forest", None),
    ]
    status = (root / "forest/c.heic").stat()
    assert scan.entries[2][3:6] == (None, status.st_size, status.st_mtime_ns)
    assert (scan.root, scan.skipped, scan.notes) == (root, [], [])
    assert not (tmp_path / "unpacked").exists()


@pytest.mark.parametrize(
    "folders",
    [
        ("train", "val", "test"),
        ("TRAINING", "Validation", "Testing"),
        ("seg_train/seg_train", "valid", "test_set"),
        ("wrapper/TrainSet", "wrapper/val2017", "wrapper/test set"),
    ],
)
def test_split_folders(tree, look, folders):
    scan = look(tree("annotations/notes.xml", *(f"{folder}/beach/a.jpg" for folder in folders)))
    expected = zip(folders, ("train", "val", "test"), strict=True)
    assert found(scan) == sorted((f"{folder}/beach/a.jpg", "beach", split) for folder, split in expected)


@pytest.mark.parametrize(
    "paths",
    [
        ["train_station/a.jpg", "valley/a.jpg"],
        ["bus/a.jpg", "train/steam/a.jpg"],
        ["test_track/a.jpg", "train_station/a.jpg"],
        ["test_track/2020/a.jpg", "train_station/2020/a.jpg", "valley/2020/a.jpg"],
    ],
)
def test_classes_that_sound_like_splits(tree, look, paths):
    assert found(look(tree(*paths))) == [(path, path.split("/")[0], None) for path in paths]


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["train/a.jpg", "test/b.jpg"], "2 photos outside any class folder"),
        (["seg_train/x/a.jpg", "seg_test/x/b.jpg", "misc/c.jpg"], "beside 'misc'.*--split"),
    ],
)
def test_a_split_is_never_a_class(tree, look, paths, message):
    with pytest.raises(SceneError, match=message):
        look(tree(*paths))


def test_litter_is_passed_over_in_one_line(tree, look, tmp_path):
    litter = [
        ".DS_Store",
        "a/._1.jpg",
        ".git/x/1.jpg",
        "__MACOSX/a/1.jpg",
        "a/Thumbs.db",
        "a/1.XMP",
        "a/2.mov",
        "n.txt",
    ]
    scan = look(tree("a/1.jpg", "b/1.jpg", *litter, root=tmp_path / ".cache/photos"))
    assert [entry.path for entry in scan.entries] == ["a/1.jpg", "b/1.jpg"]
    assert scan.notes == ["Passed over files that are not photos: 5 hidden, 1 .mov, 1 .txt."]


def test_a_file_without_suffix_is_judged_by_content(tree, look):
    root = tree("a/LICENSE")
    (root / "a/download").write_bytes(b"\xff\xd8\xff\xe0")
    os.mkfifo(root / "a/pipe")
    assert found(look(root)) == [("a/download", "a", None)]


def test_links_are_labelled_where_they_sit_and_loops_end(tree, look, tmp_path):
    root = tree("a/1.jpg", "b/")
    elsewhere = tree("2.jpg", root=tmp_path / "elsewhere")
    links = {"b/1.jpg": "../a/1.jpg", "c": elsewhere, "a/loop": "..", "a/above": "../..", "b/gone.jpg": "x", "d": "d"}
    for link, target in links.items():
        (root / link).symlink_to(target)
    scan = look(root)
    assert found(scan) == [("a/1.jpg", "a", None), ("b/1.jpg", "b", None), ("c/2.jpg", "c", None)]
    assert scan.skipped == [("b/gone.jpg", "dangling link"), ("d", "dangling link")]


def test_an_unreadable_folder_is_reported(tree, look, monkeypatch):
    root, scandir = tree("a/1.jpg", "b/1.jpg"), os.scandir

    # Permission bits do not stop the superuser, who often runs the tests.
    def guarded(path):
        if path.endswith("/b"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", guarded)
        scan = look(root)
    assert (len(scan.entries), scan.skipped) == (1, [("b", "folder cannot be read: permission denied")])


def test_spellings_of_a_class_merge(tree, look):
    scan = look(
        tree("train/Beach/1.jpg", "train/Beach/2.jpg", "test/beach /3.jpg", "train/café/1.jpg", "test/cafe\u0301/1.jpg")
    )
    assert Counter(entry.label for entry in scan.entries) == {"Beach": 3, "café": 2}


def test_names_that_are_not_utf8_can_be_opened(tree, look):
    root = tree(os.fsdecode(b"caf\xe9/\xff.jpg"))
    (entry,) = look(root).entries
    assert (os.fsencode(entry.label), (root / entry.path).is_file()) == (b"caf\xe9", True)


def test_notes_on_loose_photos_and_empty_classes(tree, look):
    root = tree("cover.jpg", "all/a/1.jpg", "all/b/1.jpg", "all/empty/")
    assert look(root).notes == [
        "Left out 1 photo outside any class folder.",
        "Class folders with no photos: 'all/empty'.",
    ]


def test_unlabelled_takes_every_photo(tree, look):
    scan = look(tree("1.jpg", "train/a/2.jpg"), labelled=False)
    assert found(scan) == [("1.jpg", None, None), ("train/a/2.jpg", None, None)]


@pytest.mark.parametrize(
    ("source", "message"),
    [("", "--unlabelled"), ("gone", "There is no"), ("1.jpg", "not a source"), ("e", "no photos")],
)
def test_unusable_sources_name_the_remedy(tree, look, source, message):
    with pytest.raises(SceneError, match=message):
        look(tree("1.jpg", "e/") / source)


def test_find_photos_keeps_files_and_walks_folders_lazily_in_natural_order(tree):
    root = tree("10.jpg", "2.jpg", "d10/1.jpg", "d9/1.png", ".hidden.jpg", "notes.txt")
    (root / "lost.jpg").symlink_to("nowhere")
    paths = find_photos(["gone.xyz", str(root)], [])
    assert [next(paths), next(paths)] == ["gone.xyz", f"{root}/2.jpg"]
    tree("d10/2.jpg")
    assert list(paths) == [f"{root}/{name}" for name in ("10.jpg", "lost.jpg", "d9/1.png", "d10/1.jpg", "d10/2.jpg")]


def test_labels():
    assert natural_order(["10", "b", "2", "A", "1", "a10", "a2", "²"]) == ["1", "2", "10", "A", "a2", "a10", "b", "²"]
    assert class_key(" CAFE\u0301 ") == class_key("café") != class_key("cafe")
    assert class_key("living\N{NO-BREAK SPACE}room") == class_key("living  room") != class_key("livingroom")
    assert clean_label(" Cafe\u0301 ") == "Café"
    assert [split_named(name) for name in ("valley", "contest", "trainval", "train_test")] == [None] * 4


@pytest.mark.parametrize(
    ("name", "classes", "splits"),
    [
        ("scene15", 15, {"train": 1500, "test": 2985}),
        ("backgrounds5", 5, {"train": 3500, "val": 750, "test": 750}),
        ("sun8", 8, {"train": 1000, "test": 160}),
    ],
)
def test_real_datasets(data, look, name, classes, splits):
    scan = look(data / name)
    assert Counter(entry.split for entry in scan.entries) == splits
    assert len({entry.label for entry in scan.entries}) == classes
    assert all(entry.label == entry.path.split("/")[-2] for entry in scan.entries)
    assert (scan.skipped, scan.notes) == ([], [])
