import csv
import os
import shutil
from pathlib import Path

import pytest

from scenecli.images.sample import write_sample
from scenecli.tui.screens.dialogs import Choice
from scenecli.tui.screens.editing import ClassPicker
from tests.tagged_photos import write_tagged

MISFILED = "photos/test/city/beach-014.jpg"


def stored(project):
    return {os.path.relpath(row.path).replace(os.sep, "/"): row.label for row in project.images()}


def names(user):
    album = user.app.screen.grid.album
    return [os.path.basename(album.at(place).path) for place in range(album.count)]


@pytest.fixture
def new(sample):
    Path("new").mkdir()
    for name in ("forest", "beach"):
        shutil.copy(sample / name / f"{name}-012.jpg", f"new/{name}.jpg")
    return os.path.abspath("new")


async def test_relabel_remove_and_undo_in_photos_and_the_enlarged_view(dash, trained):
    before, first, second = stored(trained), "photos/train/beach/beach-000.jpg", "photos/train/beach/beach-001.jpg"
    async with dash() as user:
        await user.press("4", "]", "s", sees=["1 of 11", "beach-000.jpg"])
        await user.press("L", *"forrest", sees=["did you mean this?", "a new class"])
        await user.press("enter", sees=["1 of 10", "beach-001.jpg"])
        assert stored(trained) == before | {first: "forest"}
        await user.press("enter", sees=second)
        await user.press("D", sees=["1 of 9", "beach-002.jpg"])
        assert second not in stored(trained) and Path(second).exists()
        await user.press("u", "escape", "u", sees=["3 of 11", "beach-002.jpg"])
        await user.press("u")
        await user.hears("nothing to undo")
    assert stored(trained) == before


async def test_a_mistake_is_corrected_where_it_shows_and_stays_marked(dash, trained):
    trained.remove(runs=[2])
    async with dash() as user:
        await user.press("3", sees="color")
        await user.press("enter", sees="Confusion")
        await user.press("m", sees="city → beach")
        await user.press("L", sees="beach-014.jpg is a test photo")
        await user.press(*"beach", "enter", sees="✓ now beach")
    assert stored(trained)[MISFILED] == "beach"
    async with dash() as user:
        await user.press("4", "m", sees="✓ now beach")
        await user.press("D", sees="is a test photo")
        await user.press("y", sees="✗ removed")
        await user.press("L")
        await user.hears("--restore")
    assert MISFILED not in stored(trained)


async def test_undo_takes_back_its_own_change_from_any_screen_and_none_made_elsewhere(dash, trained):
    first = "photos/test/beach/beach-011.jpg"
    async with dash() as user:
        await user.press("4", sees="1 of 45")
        await user.press("L", *"forest", "enter")
        await user.until(lambda: stored(trained)[first] == "forest")
        trained.label(MISFILED, "beach")
        await user.press("3", "u")
        await user.hears("Undone")
        assert (stored(trained)[first], stored(trained)[MISFILED]) == ("beach", "beach")
        await user.press("4", "L", *"forest", "enter")
        await user.until(lambda: stored(trained)[first] == "forest")
        trained.label(first, "city")
        await user.press("u")
        await user.hears("changed elsewhere: beach-011.jpg")
    assert stored(trained)[first] == "city"


async def test_classify_shows_a_correction_and_asks_before_it_saves_the_model_s_answer(dash, trained):
    async with dash() as user:
        await user.press("5", "f", *"photos/train/city", "enter", sees="11 photos")
        await user.until(lambda: all(launch.status != "running" for launch in user.app.launches))
        await user.press("L", *"dunes", "enter", sees=["✓ dunes", "the model says"])
        await user.press("S", sees="You have labelled 1 photo otherwise")
        await user.press("y", sees="Save the answers as")


async def test_a_class_can_lose_its_last_photo_while_it_is_shown(dash, trained):
    trained.label("photos/train/beach/beach-000.jpg", "bay")
    async with dash() as user:
        await user.press("4", "]", sees=["class: bay", "1 of 1 "])
        await user.press("D", sees=["class: all", "1 of 44"])
        assert not any("Unknown class" in message for message in user.messages)


async def test_explain_and_similar_lead_to_photos_that_take_the_same_keys(dash, trained):
    photo, run = trained.images()[0].path, trained.adviser(trained.runs()).run
    explanation, matches = trained.explain(photo, run=run), trained.similar(photo, run=run, top=60)
    async with dash() as user:
        await user.press("4", sees="1 of 45")
        await user.press("E", sees=[f"Orange speaks for {explanation.label}", "this photo", "Decided by"])
        assert names(user)[1:] == [os.path.basename(match.path) for match in explanation.nearest if match.path != photo]
        await user.press("M", sees=["Like beach-011.jpg", "1 of 44"])
        assert names(user) == [os.path.basename(match.path) for match in matches]
        await user.press("L", *"forest", "enter", sees="✓ now forest")
    assert stored(trained)[os.path.relpath(matches[0].path)] == "forest"


async def test_search_by_text(dash, trained):
    matches = trained.search("-green trees", top=60)
    async with dash() as user:
        await user.press("4", sees="1 of 45")
        await user.answer("/", "Search photos", "-green trees")
        await user.sees("“-green trees” in photos", f"{matches[0].similarity:.2f}")
        assert names(user) == [os.path.basename(match.path) for match in matches]


async def test_labels_are_put_on_and_taken_off_where_a_photo_has_several(dash, project):
    project.add(write_tagged(Path("tagged")))
    project.label(project.images()[0].path, ["blue", "red"])
    async with dash() as user:
        await user.press("4", sees="1 of")
        await user.press("L", *"stripes", "enter", "L", *"blue", sees="takes it off")
        await user.press("enter")
    assert project.images()[0].label == ["red", "stripes"]


async def test_classify_acts_on_a_datasets_photo_and_says_why_it_cannot_on_another(dash, trained, new):
    before = stored(trained)
    async with dash() as user:
        await user.press("5", "L")
        await user.hears("no photo here")
        await user.answer("f", "Type or paste", new)
        await user.sees("2 photos")
        await user.press("D")
        await user.hears("beach.jpg is in no dataset")
        await user.press("M", sees="1 of 1 ")
        assert names(user) == ["forest.jpg"]
        await user.press("escape")
        await user.answer("f", "Type or paste", os.path.abspath(MISFILED))
        await user.sees("1 photo")
        await user.press("L", *"beach", "enter", sees="✓ beach")
    assert stored(trained) == before | {MISFILED: "beach"}


async def test_classify_saves_sorts_and_writes_keywords_after_asking(dash, trained, new):
    Path("mine.csv").write_text("my own")
    async with dash() as user:
        await user.press("5", "S")
        await user.hears("no whole list")
        await user.answer("r", "Type to narrow", "color")
        await user.answer("f", "Type or paste", new)
        await user.until(lambda: all(launch.status == "finished" for launch in user.app.launches))
        await user.answer("S", "Save the answers", "mine.csv")
        await user.hears("left alone")
        await user.press("S", "enter")
        await user.hears("Saved 2 rows")
        await user.press("F", "enter", sees="Put copies of 2 photos into sorted?")
        assert not Path("sorted").exists()
        await user.press("y")
        await user.hears("Sorted 2 photos")
        await user.press("K", sees="Write the keywords of 2 photos")
        await user.press("n", "K", sees="Write the keywords")
        assert not list(Path("new").glob("*.xmp"))
        await user.press("y")
        await user.hears("Wrote the keywords of 2 photos")
    assert Path("mine.csv").read_text() == "my own"
    assert [row["label"] for row in csv.DictReader(Path("answers.csv").read_text().splitlines())] == ["beach", "forest"]
    assert Path("sorted/forest/forest.jpg").read_bytes() == Path("new/forest.jpg").read_bytes()
    assert "forest" in next(Path("new").glob("forest*.xmp")).read_text()


async def test_classify_by_words_needs_no_store(dash, project, new):
    expected = project.classify(new, labels="seaside, woodland")
    async with dash() as user:
        await user.press("5")
        await user.answer("w", "Words to choose", "seaside, woodland")
        await user.answer("f", "Type or paste", new)
        await user.sees("2 photos", "Labels by “seaside, woodland”")
        assert [row.label for row in user.app.screen.results] == [row.label for row in expected]
        await user.press("E", "L")
        await user.hears("Only the answer of a trained run")
        await user.hears("in no dataset")
    assert not project.exists


async def test_a_label_is_not_given_to_a_photo_whose_move_the_store_had_missed(dash, trained):
    moved = "photos/test/city/beach-011.jpg"
    async with dash() as user:
        await user.press("4", sees="1 of 45")
        shutil.move("photos/test/beach/beach-011.jpg", moved)
        await user.press("L", *"forest", "enter")
        await user.hears("changed elsewhere: beach-011.jpg")
    assert stored(trained)[moved] == "city"


async def test_a_label_outlasts_an_earlier_edit_of_its_row(dash, project, photos):
    rows = [f"{path.relative_to(photos.parent)},{path.parent.name}" for path in sorted(photos.glob("*/*.jpg"))]
    listing = photos.parent / "labels.csv"
    listing.write_text("\n".join(["path,label", *rows]))
    project.add(listing)
    async with dash() as user:
        await user.press("4", sees="1 of")
        listing.write_text("\n".join(["path,label", rows[0].replace(",beach", ",city"), *rows[1:]]))
        await user.press("L", *"forest", "enter")
        await user.hears("changed elsewhere")
        await user.sees("city, t")
        await user.press("L", *"forest", "enter", sees="forest, t")
    project.add(listing)
    assert project.images()[0].label == "forest"


async def test_undo_follows_a_photo_that_was_renamed(dash, trained):
    first, renamed = "photos/test/beach/beach-011.jpg", "photos/test/beach/renamed.jpg"
    async with dash() as user:
        await user.press("4", sees="1 of 45")
        await user.press("L", *"forest", "enter")
        await user.until(lambda: stored(trained)[first] == "forest")
        shutil.move(first, renamed)
        trained.add("photos")
        await user.press("u")
        await user.hears("Undone")
        assert not any("Left alone" in message for message in user.messages)
    assert stored(trained)[renamed] == "beach"


async def test_a_photo_can_be_labelled_while_its_drive_is_away(dash, trained):
    shutil.move("photos", "elsewhere")
    async with dash() as user:
        await user.press("4", sees="1 of 45")
        await user.press("L", *"forest", "enter")
        await user.until(lambda: stored(trained)["photos/test/beach/beach-011.jpg"] == "forest")
        await user.sees("1 of 45")


async def test_search_and_similar_show_a_folders_photos_with_no_store(dash, project, new):
    async with dash() as user:
        await user.press("5")
        await user.answer("f", "Type or paste", new)
        await user.sees("2 photos")
        await user.answer("/", "Say what the photo shows", "trees")
        await user.sees("1 of 2", "forest.jpg", "beach.jpg", "▀")
        await user.press("escape", "M", sees=["Like beach.jpg", "forest.jpg", "▀"])
        assert not any("no store" in message for message in user.messages)
    assert not project.exists


async def test_a_run_says_when_its_score_is_of_labels_that_have_changed(dash, trained):
    async with dash() as user:
        await user.press("3", sees="2 runs")
        await user.press("enter", sees="predicted")
        trained.label(MISFILED, "forest", suggested=True)
        assert trained.changed_since_scored(2) == 0
        trained.label(MISFILED, "dunes")
        trained.remove_images(["photos/test/beach/beach-011.jpg"])
        await user.sees("2 test photos came, went or changed")
        write_sample(Path("photos/test"), [70], ["beach"])
        trained.add("photos")
        await user.sees("3 test photos came, went or changed")
        await user.press("e", sees="never saw them: photos of dunes")
        await user.until(lambda: "Out of date" not in user.text)


def test_among_several_typed_labels_the_near_ones_are_offered():
    picker = ClassPicker("", [Choice(name, name) for name in ("desert", "mountains")], None, "")
    assert [each.value for each in picker.matches("desert; Mountain")] == ["desert;mountains", "desert; Mountain"]
    assert [each.about for each in picker.matches("Desert;mountains")] == ["as typed"]


async def test_a_photo_that_was_renamed_is_not_said_to_be_in_no_dataset(dash, trained):
    async with dash((160, 45)) as user:
        await user.press("3", sees="2 runs")
        await user.press("G", "enter", sees="predicted")
        await user.press("m", sees="beach-014.jpg")
        shutil.move(MISFILED, "photos/test/city/renamed.jpg")
        trained.add("photos")
        await user.press("L")
        await user.hears("beach-014.jpg has been moved or renamed")
