import io
import os
import shutil
import tarfile
import zipfile

import pytest

from scenecli.errors import SceneError
from scenecli.sources import archive

CLASSES = {"beach/1.jpg": "one", "park/2.jpg": "two"}


@pytest.fixture
def zipped(tmp_path):
    def make(members, name="photos.zip"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        with zipfile.ZipFile(tmp_path / name, "w") as file:
            for member, content in members.items():
                file.writestr(member, content)
        return tmp_path / name

    return make


def contents(scan):
    return {entry.path: (scan.root / entry.path).read_text() for entry in scan.entries}


@pytest.mark.parametrize("wrapper", ["", "wrapper/", "wrapper\\"])
@pytest.mark.parametrize(
    "members",
    [
        CLASSES,
        {"train/beach/1.jpg": "", "test/beach/2.jpg": ""},
        {"train/beach/1.jpg": "", "train/park/2.jpg": ""},
        {"beach/1.jpg": ""},
        {"img/a/1.jpg": "", "img/b/2.jpg": "", "train.csv": "img/a/1.jpg,x\nimg/b/2.jpg,y\n"},
    ],
)
def test_a_zip_gives_the_same_dataset_as_its_folder(zipped, look, tree, wrapper, members):
    root = tree(*members)
    for name, content in members.items():
        (root / name).write_text(content)
    litter = {"__MACOSX/beach/._1.jpg": "", "readme.txt": "Hello"}
    scan = look(zipped({wrapper + name: content for name, content in members.items()} | litter))
    assert [entry[:5] for entry in scan.entries] == [entry[:5] for entry in look(root).entries]


def test_a_folder_beside_photos_is_no_wrapper(zipped, look):
    members = {"1.jpg": "one", "trips/2024/2.jpg": "two"}
    assert contents(look(zipped(members), labelled=False)) == members


def test_a_zip_is_unpacked_once_and_a_new_one_deletes_nothing(zipped, look):
    first = look(zipped(CLASSES))
    os.utime(first.root / "beach/1.jpg", ns=(1, 1))
    assert look(zipped(CLASSES)).entries[0].mtime_ns == 1

    changed = {"beach/1.jpg": "uno", "park/3.jpg": "three"}
    updated = look(zipped(changed))
    assert (contents(first), contents(updated)) == (CLASSES, changed)
    assert [look(zipped(members)).root for members in (CLASSES, changed)] == [first.root, updated.root]
    assert look(zipped(CLASSES, "other/photos.zip")).root != first.root


def test_nothing_lands_or_is_read_outside(zipped, look, tmp_path, tree):
    link = zipfile.ZipInfo("beach/link.jpg")
    link.external_attr = 0o120777 << 16
    own = tree("own.jpg") / "own.jpg"
    listing = {"train.csv": f"beach/1.jpg,x\npark/2.jpg,y\n{own},y\n"}
    scan = look(zipped(CLASSES | listing | {"../../out.jpg": "", f"{tmp_path}/absolute.jpg": "", link: str(own)}))
    assert contents(scan) == CLASSES
    assert [item.path for item in scan.skipped] == ["../../out.jpg", str(own), "beach/link.jpg"]
    assert sorted(os.listdir(tmp_path)) == ["photos", "photos.zip", "unpacked"]


def test_utf8_names_without_the_flag(zipped, look):
    path = zipped({"cafXX/1.jpg": ""})
    path.write_bytes(path.read_bytes().replace(b"XX", "é".encode()))
    assert look(path).entries[0].label == "café"


@pytest.mark.parametrize(("limit", "value"), [("MAX_UNPACKED_BYTES", 5), ("MAX_MEMBERS", 1)])
def test_limits_are_checked_before_anything_is_written(zipped, look, tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(archive, limit, value)
    with pytest.raises(SceneError, match="over the limit"):
        look(zipped(CLASSES))
    assert not (tmp_path / "unpacked").exists()


def test_a_full_disk_is_named(zipped, look, tmp_path, monkeypatch):
    full = shutil.disk_usage(tmp_path)._replace(free=1)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    with pytest.raises(SceneError, match="Free some space"):
        look(zipped(CLASSES))


def test_a_damaged_update_leaves_the_last_unpacking_whole(zipped, look):
    first = look(zipped(CLASSES))
    path = zipped({"beach/1.jpg": "uno", "park/2.jpg": "whole"})
    for damaged in path.read_bytes().replace(b"whole", b"holed"), path.read_bytes()[:50]:
        path.write_bytes(damaged)
        with pytest.raises(SceneError, match="damaged"):
            look(path)
    assert contents(first) == CLASSES
    assert [item for item in first.root.parent.iterdir() if item.is_dir()] == [first.root]


@pytest.fixture
def tarred(tmp_path):
    def make(members, name="photos.tar.gz"):
        with tarfile.open(tmp_path / name, "w:" + name.rpartition("tar")[2].strip(".")) as file:
            for member, content in members.items():
                info = member if isinstance(member, tarfile.TarInfo) else tarfile.TarInfo(member)
                info.size = len(content)
                file.addfile(info, io.BytesIO(content.encode()))
        return tmp_path / name

    return make


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz"])
def test_a_tar_is_read_like_a_zip(tarred, look, name):
    link = tarfile.TarInfo("all/beach/link.jpg")
    link.type, link.linkname = tarfile.SYMTYPE, "1.jpg"
    scan = look(tarred({f"./all/{path}": text for path, text in CLASSES.items()} | {link: "", "../x.jpg": ""}, name))
    assert contents(scan) == CLASSES
    assert [item.path for item in scan.skipped] == ["../x.jpg", "all/beach/link.jpg"]


def test_a_tar_is_opened_again_only_when_it_changes(tarred, look, monkeypatch):
    path = tarred(CLASSES)
    first = look(path)
    with monkeypatch.context() as patch:
        patch.delattr(tarfile, "open")
        assert look(path).entries == first.entries
    changed = {"beach/1.jpg": "uno", "park/3.jpg": "three"}
    assert (contents(look(tarred(changed))), contents(first)) == (changed, CLASSES)


@pytest.mark.parametrize(("name", "kept"), [("a.tar", 1024), ("a.tar", 514), ("a.tar.gz", -4), ("a.tar.xz", 60)])
def test_a_tar_that_is_cut_short_is_refused(tarred, look, tmp_path, name, kept):
    path = tarred(CLASSES, name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(SceneError, match="damaged"):
        look(path)
    assert not (tmp_path / "unpacked").exists()


@pytest.mark.parametrize(("limit", "value"), [("MAX_UNPACKED_BYTES", 5), ("MAX_MEMBERS", 1)])
def test_a_tar_has_the_limits_of_a_zip(tarred, look, tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(archive, limit, value)
    with pytest.raises(SceneError, match="over the limit"):
        look(tarred(CLASSES))
    assert not (tmp_path / "unpacked").exists()
