import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from scenecli import UsageError, outputs
from scenecli.outputs import output_path, writing_output


@pytest.fixture
def umask():
    before = os.umask(0o027)
    yield
    os.umask(before)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["extract", "-m", "tiny", "--out", "train.npz"], "train.npz"),
        (["view", "confusion", "--out", "real.png"], "real.png"),
        (["sweep", "-m", "tiny", "--grid", "k=1,3", "--out", "plot.svg"], "plot.svg"),
        (["report", 1], "report.html"),
        (["label", "--export", "list.csv"], "list.csv"),
        (["export", 1, "model.scene"], "model.scene"),
        (["export", 1, "--arrays", "."], "labels.npy"),
    ],
)
def test_an_output_replaces_only_itself_unchanged(scene, sample, umask, arguments, name):
    scene("train", sample, "--method", "tiny")
    scene(*arguments)
    assert os.stat(name).st_mode & 0o777 == 0o640
    scene(*arguments)
    Path(name).write_bytes(edited := Path(name).read_bytes() + b"\n")
    assert "left alone" in scene(*arguments, status=2).err
    assert Path(name).read_bytes() == edited


def write(name, content=b"ours"):
    with writing_output(output_path(name, ".csv")) as file:
        file.write(content)


def test_a_copy_a_link_and_a_protected_output_are_the_users():
    write("a.csv")
    shutil.copy("a.csv", "copy.csv")
    os.symlink("a.csv", "link.csv")
    os.symlink("nowhere", "dangling.csv")
    os.chmod("a.csv", 0o444)
    for name in ("a.csv", "copy.csv", "link.csv", "dangling.csv"):
        with pytest.raises(UsageError, match="left alone"):
            output_path(name, ".csv")


def test_a_file_that_appears_during_the_work_is_kept():
    with pytest.raises(UsageError, match="left alone"), writing_output(output_path("a.csv", ".csv")) as file:
        file.write(b"ours")
        Path("a.csv").write_text("theirs")
    assert os.listdir() == ["a.csv"]
    assert Path("a.csv").read_text() == "theirs"


def test_an_empty_private_file_is_filled_and_stays_private():
    Path("a.csv").touch(0o600)
    write("a.csv")
    assert (Path("a.csv").read_bytes(), os.stat("a.csv").st_mode & 0o777) == (b"ours", 0o600)


def test_the_record_is_bounded(monkeypatch, tmp_path):
    monkeypatch.setenv("SCENE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(outputs, "RECEIPTS_KEPT", 3)
    for number in range(6):
        write(f"{number}.csv")
    assert len(os.listdir("cache/written")) == 3


def test_arrays_are_all_checked_before_any_is_written(scene, sample):
    scene("train", sample, "--method", "tiny")
    Path("out").mkdir()
    Path("out/classes.npy").write_text("theirs")
    scene("export", 1, "--arrays", "out", status=2)
    assert os.listdir("out") == ["classes.npy"]


def test_a_model_file_takes_no_other_formats_suffix(scene, sample):
    scene("train", sample, "--method", "tiny")
    for name in ("m.pt", "m.csv", "m.JPG", "m.scene.gz", "m/"):
        scene("export", 1, name, status=2)
    assert os.listdir() == [".scenes"]


def test_odd_names_stay_text_in_a_plot(scene, sample):
    scene("add", sample, "--dataset", "<b>&\x07$\\x$")
    scene("sweep", "-m", "tiny", "--grid", "k=1,3", "--name", "<i>\x1b$\\y$", "--out", "plot.svg")
    assert ElementTree.parse("plot.svg").getroot().tag.endswith("svg")
