import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from scenecli.jobs.scoring import sorting
from scenecli.jobs.scoring.sorting import folder_names
from scenecli.sources.sorted_folder import UNKNOWN, UNSURE
from store import images


def contents(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in Path(folder).rglob("*")
        if path.suffix and path.is_file()
    }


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
    assert "empty" in scene("classify", photos, "--into", "", status=2).err
    assert "go with --into" in scene("classify", photos, "--link", status=2).err
    assert "Would copy 45 photos" in scene("classify", photos, "--into", "out", "--dry-run").out
    assert not Path("out").exists()


def places(folder="out"):
    """The folders of each file name."""
    found = {}
    for path in sorted(contents(folder)):
        found.setdefault(path.name, []).append(path.parent.name)
    return found


def labels(project, dataset):
    """Each photo's label and whether it is a guess, by file name."""
    stored = images.find(project.open_store(), project.find_dataset(dataset).id)
    return {Path(photo.path).name: (photo.label, photo.guessed) for photo in stored}


@pytest.mark.parametrize("link", [False, True])
def test_sorting_again_moves_our_copies_and_nothing_of_a_persons(trained, photos, link):
    trained.classify_into(photos, "out", link=link, unfamiliar=False)
    os.rename("out/beach/beach-000.jpg", "out/city/beach-000.jpg")
    os.renames("out/beach/beach-001.jpg", "out/mine/renamed.jpg")
    os.remove("out/beach/beach-002.jpg")
    edited = Path("out/beach/beach-003.jpg")
    data = edited.read_bytes()
    edited.unlink()
    edited.write_bytes(data + b"note")
    retagged = photos / "beach/beach-004.jpg"
    retagged.write_bytes(retagged.read_bytes() + b"keywords")
    trained.merge_classes("beach", "coast")
    trained.train(method="color")

    planned = trained.classify_into(photos, "out", link=link, unfamiliar=False, dry_run=True)
    assert trained.classify_into(photos, "out", link=link, unfamiliar=False) == planned
    assert [each.action for each in planned[:5]] == ["keep", "keep", "skip", "keep", "move"]
    now = places()
    assert (len(now), max(map(len, now.values()))) == (44, 1)
    names = ["beach-000.jpg", "renamed.jpg", "beach-003.jpg", "beach-004.jpg"]
    assert [now[name] for name in names] == [["city"], ["mine"], ["beach"], ["coast"]]

    os.rename("out/coast/beach-004.jpg", "out/beach/beach-004.jpg")
    trained.classify_into("out", "out", link=link, unfamiliar=False)
    assert places() == now | {"beach-004.jpg": ["beach"]}


def test_an_emptied_folder_is_filled_again_and_an_interruption_resumes(trained, photos, monkeypatch):
    trained.classify_into(photos, "out")
    for folder in Path("out").glob("[!.]*"):
        shutil.rmtree(folder)
    trained.classify_into(photos / "city", "out")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(sorting, "_copy", lambda *_: 1 / 0)
        trained.classify_into(photos, "out")
    trained.classify_into(photos, "out")
    assert len(places()) == 45


def test_links_follow_originals_that_moved(trained, photos):
    trained.classify_into(photos, "out", link=True)
    trained.classify_into(photos.rename("elsewhere"), "out", link=True)
    assert len(contents("out")) == len(list(Path("out").glob("*/*"))) == 45


@pytest.mark.parametrize("way", ["itself", "links", "parent", "moved", "zip"])
def test_a_sorted_folder_holds_guesses_but_for_what_a_person_moved(trained, photos, way):
    trained.merge_classes("forest", "wood/land")
    trained.train(method="color")
    trained.classify_into(photos, "up/out", link=way == "links", unfamiliar=False)
    os.rename("up/out/beach/beach-000.jpg", "up/out/wood_land/beach-000.jpg")
    os.renames("up/out/beach/beach-001.jpg", f"up/out/{UNSURE}/beach-001.jpg")
    os.rename("up/out/beach/beach-002.jpg", "up/out/beach/other.jpg")
    os.rename("up/out/city", "up/out/town")
    source = "up" if way == "parent" else "up/out"
    if way == "moved":
        source = shutil.move(source, "elsewhere")
    if way == "zip":
        source = shutil.make_archive("packed", "zip", source)
    trained.add(source, dataset="sorted")
    found = labels(trained, "sorted")
    assert found.pop("beach-000.jpg") == ("wood/land", False)
    assert found.pop("beach-001.jpg")[0] is None
    assert set(found.values()) == {("beach", True), ("town", True), ("wood/land", True)}


def test_a_sorted_folder_takes_no_datasets_place_but_its_own(trained, photos):
    trained.classify_into(photos, "out")
    before = labels(trained, "photos")
    photos.rename("unmounted")
    assert trained.add("out").dataset == "out"
    os.rename("out", "moved")
    assert trained.add("moved").dataset == "out"
    os.rename("unmounted", photos)
    trained.add(photos)
    assert labels(trained, "photos") == before


def test_guesses_join_a_dataset_without_overruling_it_even_while_it_is_away(trained, photos):
    trained.classify_into(photos, "out", unfamiliar=False)
    os.rename("out/city", "out/town")
    before = labels(trained, "photos")
    photos.rename("unmounted")
    trained.add("out", dataset="photos")
    os.rename("unmounted", photos)
    shutil.rmtree("out")
    trained.add(photos)
    assert labels(trained, "photos") == before


def test_a_folder_below_the_sorted_one_still_holds_guesses(trained, photos):
    trained.classify_into(photos, "out", unfamiliar=False)
    for name in ("beach", "city"):
        os.renames(f"out/{name}", f"out/some/{name}")
    trained.add("out/some")
    assert set(labels(trained, "some").values()) == {("beach", True), ("city", True)}
