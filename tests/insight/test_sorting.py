import os
import shutil
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from scenecli.jobs.scoring.sorting import UNKNOWN, UNSURE, folder_names


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).rglob("*") if path.is_file()}


def test_photos_go_by_label_and_the_doubtful_apart(scene, trained, photos):
    Image.new("RGB", (120, 90), "magenta").save(photos / "stranger.png")
    before = contents(photos)
    confidences = sorted(each.confidence for each in trained.classify(photos))
    least = confidences[len(confidences) // 2]
    rows = scene("classify", photos, "--into", "out", "--min-confidence", least, "--json").json
    for row in rows:
        folder = UNKNOWN if row["unfamiliar"] else UNSURE if row["confidence"] < least else row["label"]
        copy = Path("out", folder, Path(row["path"]).name)
        assert copy.read_bytes() == Path(row["path"]).read_bytes()
        assert not copy.is_symlink()
    assert {UNKNOWN, UNSURE} < {row["folder"] for row in rows}
    assert len(contents("out")) == len(before)
    assert contents(photos) == before


def test_nothing_is_overwritten_and_a_dry_run_tells_the_truth(trained, photos):
    first, second, third = [row.path for row in trained.images(label="beach", split="train")[:3]]
    for folder, photo in (("in/a", first), ("in/b", second), ("in/c", first), ("out/beach", third)):
        os.makedirs(folder)
        shutil.copy(photo, f"{folder}/1.jpg")
    before = contents("out")
    planned = trained.classify_into("in", "out", dry_run=True)
    assert contents("out") == before
    assert trained.classify_into("in", "out") == planned
    assert [each.action for each in planned] == ["copy", "copy", "keep"]
    after = contents("out")
    assert len(after) == 3
    assert before.items() <= after.items()
    assert {each.action for each in trained.classify_into("in", "out")} == {"keep"}
    assert contents("out") == after


def test_links_and_a_target_inside_the_source(scene, trained, photos):
    (photos / "beach" / "broken.jpg").write_text("<html>")
    for said in ("Linked 15 photos", "Already there: 15"):
        out = scene("classify", "photos/beach", "--into", "photos/beach/sorted", "--link", status=3).out
        assert said in out
        assert "broken.jpg" in out
    links = list(contents("photos/beach/sorted"))
    assert len(links) == 15
    assert all(link.readlink() == photos / "beach" / link.name for link in links)


def test_a_label_stays_inside_the_target(project, photos):
    project.add(photos)
    project.merge_classes("beach", "../x")
    project.train(method="color")
    project.classify_into(photos / "beach", "deep/out")
    assert os.listdir("deep") == ["out"]
    assert "_._x" in os.listdir("deep/out")


@given(
    st.lists(st.text(min_size=1, max_size=300) | st.sampled_from(["..", ".", "a/b", "a_b", "_Unknown"]), unique=True)
)
def test_every_class_gets_one_plain_folder_of_its_own(classes):
    names = list(folder_names(classes).values())
    assert len({name.casefold() for name in [*names, UNKNOWN, UNSURE]}) == len(classes) + 2
    for name in names:
        assert Path(name).parts == (name,)
        assert not name.startswith(".")
        assert len(os.fsencode(name)) <= 255


def test_mistakes_are_refused_before_any_work(scene, trained, photos):
    Path("file").touch()
    assert "is a file" in scene("classify", photos, "--into", "file/out", status=2).err
    assert "from 0 to 1" in scene("classify", photos, "--into", "out", "--min-confidence", 80, status=2).err
    assert "needs the name" in scene("classify", photos, "--into", "", status=2).err
    assert "go with --into" in scene("classify", photos, "--link", status=2).err
    assert "Would copy 45 photos" in scene("classify", photos, "--into", "out", "--dry-run").out
    assert not Path("out").exists()
