import shutil
from pathlib import Path

import pytest
from PIL import Image

from scenecli.images.sample import write_sample
from scenecli.tui.widgets.class_keys import CLASS_KEYS
from store import images


def labels(project):
    return {photo.path: (photo.label, photo.label_origin) for photo in images.find(project.open_store(), 1)}


async def test_label_the_pool_undo_and_train_again(dash, trained):
    write_sample(Path("pool"), [50, 51], ["beach", "desert"])
    async with dash() as user:
        await user.press("6", "A", *"pool", "enter", sees=["pool of 4 unlabelled", "0 of 4 done", "▀", "f forest"])
        first, second, third, fourth = user.app.screen.cases.rows
        # In one burst: none of the letters of the new class may be taken for a key of the screen.
        await user.press("enter", "f", "u", "c", "L", *"dunes", "enter", "b", "u", sees=["3 of 4 done", "✓ dunes"])
        await user.press("t")
        await user.hears(f"{trained.adviser(trained.runs()).method} on photos")
    stored = labels(trained)
    assert stored[first.photo.path] == (first.suggested, "suggested")
    assert [stored[case.photo.path] for case in (second, third)] == [("city", "user"), ("dunes", "user")]
    assert stored[fourth.photo.path][0] is None
    assert "dunes" in trained.show(3).details["classes"]


async def test_keep_or_correct_a_suspect_label(dash, trained):
    trained.remove(runs=[2])
    misfiled = str(Path("photos/test/city/beach-014.jpg").absolute())
    trained.label("photos/train/forest/forest-000.jpg", "woods")
    before = labels(trained)
    async with dash() as user:
        await user.press("6", sees="Press P")
        await user.press("S", sees=["0 of", "▀"])
        cases = user.app.screen.cases
        await user.press(
            *["down"] * [case.photo.path for case in cases.rows].index(misfiled), sees="test: city → beach?"
        )
        await user.press("space", sees="✓ city")
        await user.press("u", sees="0 of")
        for key in ("enter", "b", "D"):
            await user.press(key, sees="beach-014.jpg is a test photo")
            await user.press("n", sees="0 of")
        assert labels(trained) == before
        await user.press("enter", "y", sees="✓ beach")
    # Undoing a label that was only kept must leave the earlier edit alone.
    assert labels(trained) == before | {misfiled: ("beach", "suggested")}


async def test_moving_writes_nothing_and_classes_keep_their_keys(dash, trained):
    write_sample(Path("pool"), [50, 51], ["beach", "desert"])
    trained.add("pool", dataset="photos", unlabelled=True)
    for number, name in enumerate(["harbour", "lake"]):
        trained.label(f"photos/train/forest/forest-00{number}.jpg", name)
    before = labels(trained)
    async with dash() as user:
        await user.press("6", "P", sees=["0 of 4 done", "harbour"])
        review = user.app.screen
        assert not set(CLASS_KEYS) & set(review.active_bindings)
        await user.press("l", "l", "h", "H")
        assert review.cases.cursor == 1
        assert labels(trained) == before
        keys = dict(review.legend.given)
        await user.press("L", *"bay", "down", "enter", sees="✓ bay")
        await user.until(lambda: "bay" in review.legend.given.values())
        assert review.legend.given.items() > keys.items()
        keys = dict(review.legend.given)
    async with dash() as user:
        await user.press("6")
        await user.until(lambda: user.app.screen.legend.given)
        assert user.app.screen.legend.given == keys
    # By name alone, `bay` would have taken it.
    assert keys["b"] == "beach"


async def test_the_run_is_the_sensible_one_is_named_and_can_be_changed(dash, trained):
    weak = trained.train(dataset="photos", method="tiny", per_class=1).run
    usual = trained.adviser(trained.runs())
    assert usual.run != weak
    async with dash() as user:
        await user.press("6", sees=f"run {usual.run}: {usual.method}, validation")
        await user.press("S", sees=f"Suspect labels, by run {usual.run}")
        await user.answer("r", "The run to ask", f"{weak}: tiny")
        await user.sees(f"Suspect labels, by run {weak}", f"r run {weak}: tiny")
        await user.until(lambda: "Looking" not in user.text)


async def test_suspects_are_accepted_in_bulk_but_for_test_photos_and_undone_at_once(dash, trained):
    trained.remove(runs=[2])
    wrong = {"forest/forest-000.jpg": "beach", "beach/beach-001.jpg": "forest", "city/city-012.jpg": "forest"}
    # The last is in train, but its label would also go to the identical photo in test.
    shutil.copy("photos/test/city/city-012.jpg", "photos/train/city")
    trained.label_each({f"photos/train/{name}": label for name, label in wrong.items()})
    before = labels(trained)
    async with dash() as user:
        await user.press("6", "S", sees=["0 of", "train+test"])
        await user.press("*", *"whole", "enter", sees=["Give 2 photos", "beach → forest", "Left out: 3 test photos"])
        await user.press("y", sees="2 of 5 done")
        await user.until(lambda: labels(trained) != before)
        changed = {Path(path).name: label for path, label in labels(trained).items() - before.items()}
        assert changed == {"forest-000.jpg": ("forest", "suggested"), "beach-001.jpg": ("beach", "suggested")}
        await user.press("*")
        await user.hears("Only test photos are left")
        await user.press("u", sees="0 of 5 done")
    assert labels(trained) == before


async def test_copies_and_outliers_are_removed_and_no_file_is_deleted(dash, trained):
    trained.remove(runs=[2])
    shutil.copy("photos/test/city/city-012.jpg", "photos/train/city/leak.jpg")
    shutil.copy("photos/test/city/city-013.jpg", "photos/test/city/twice.jpg")
    shutil.copy("photos/train/city/city-000.jpg", "photos/train/city/twin.jpg")
    shutil.copy("photos/train/city/city-001.jpg", "photos/train/beach/disputed.jpg")
    Image.new("RGB", (64, 48), (255, 0, 255)).save("photos/train/city/stray.png")
    files = set(Path("photos").rglob("*.*"))

    def removed():
        return {Path(photo.path).name for photo in images.find(trained.open_store(), 1, state="removed")}

    async with dash() as user:
        await user.press("6", "C", sees="0 of 3 done")
        await user.press("*", "enter", sees=["Remove 2 photos", "Left out: 1 test photo"])
        await user.press("y", sees="2 of 3 done")
        await user.until(lambda: removed() == {"leak.jpg", "twin.jpg"})
        await user.press("u", "O", sees=["Outliers", "stray.png", "remove?"])
        await user.press("enter", sees="✗ removed")
    assert removed() == {"stray.png"}
    assert set(Path("photos").rglob("*.*")) == files


async def test_near_copies_are_shown_with_the_one_that_stays_and_can_be_left_out_of_a_bulk_removal(dash, trained):
    trained.remove(runs=[2])
    shutil.copy("photos/train/city/city-000.jpg", "photos/train/city/twin.jpg")
    with Image.open("photos/train/forest/forest-003.jpg") as photo:
        photo.resize((photo.width * 3 // 4, photo.height * 3 // 4)).save("photos/train/forest/a small one.jpg")

    def removed():
        return {Path(photo.path).name for photo in images.find(trained.open_store(), 1, state="removed")}

    async with dash() as user:
        await user.press("6", "C", sees=["0 of 2 done", "identical in train: stays", "city-000.jpg"])
        await user.press("down", sees=["near copy in train: stays", "a small one.jpg", "forest-003.jpg"])
        await user.press("*", *"identical", "enter", sees="Remove 1 photo")
        await user.press("y", sees="1 of 2 done")
        await user.until(lambda: removed() == {"twin.jpg"})
        await user.press("*", "enter", "y", sees="2 of 2 done")
    assert removed() == {"twin.jpg", "a small one.jpg"}


async def test_one_picture_under_two_labels_leads_the_suspects_and_one_key_settles_both(dash, trained):
    trained.remove(runs=[2])
    shutil.copy("photos/train/city/city-001.jpg", "photos/train/beach/disputed.jpg")
    async with dash() as user:
        await user.press("6", "S", sees=["0 of", "identical in train: city", "disputed.jpg", "city-001.jpg"])
        await user.press("f", sees=["2 of", "identical in train: forest"])
        await user.press("u", sees="0 of")
    assert {label for path, (label, _) in labels(trained).items() if Path(path).name == "disputed.jpg"} == {"beach"}


async def test_a_label_given_elsewhere_shows_and_enter_does_not_overwrite_it(dash, trained):
    write_sample(Path("pool"), [50], ["beach", "desert"])
    trained.add("pool", dataset="photos", unlabelled=True)
    async with dash() as user:
        await user.press("6", "P", sees="0 of 2 done")
        first, second = (case.photo.path for case in user.app.screen.cases.rows)
        trained.label(first, "dunes")
        await user.sees("1 of 2 done", "✓ dunes")
        await user.press("enter", "f", sees=["2 of 2 done", "✓ forest"])
        await user.until(lambda: labels(trained)[second][0] == "forest")
        trained.label(second, "marsh")
        await user.sees("✓ marsh")
    assert labels(trained)[first] == ("dunes", "user")


async def test_a_bulk_change_and_its_undo_pass_over_photos_that_changed_meanwhile(dash, trained):
    write_sample(Path("pool"), [50], ["beach", "city", "forest"])
    trained.add("pool", dataset="photos", unlabelled=True)
    async with dash() as user:
        await user.press("6", "P", sees="0 of 3 done")
        paths = sorted(case.photo.path for case in user.app.screen.cases.rows)
        await user.press("*", *"whole", "enter", sees="Give 3 photos")
        trained.label(paths[0], "dunes")
        await user.press("y")
        await user.hears("changed elsewhere: beach-050.jpg")
        assert [labels(trained)[path][1] for path in paths] == ["user", "suggested", "suggested"]
        trained.label(paths[1], "marsh")
        await user.press("u", sees=["2 of 3 done", "✓ dunes", "✓ marsh"])
        await user.hears("changed elsewhere: city-050.jpg")
    assert [labels(trained)[path][0] for path in paths] == ["dunes", "marsh", None]


@pytest.mark.parametrize("deleted", [False, True])
async def test_the_last_copy_of_a_picture_is_not_removed_as_a_spare(dash, trained, deleted):
    trained.remove(runs=[2])
    shutil.copy("photos/train/city/city-000.jpg", "photos/train/city/twin.jpg")
    async with dash() as user:
        await user.press("6", "C", sees="identical in train: stays")
        if deleted:
            Path("photos/train/city/city-000.jpg").unlink()
        else:
            trained.remove_images(["photos/train/city/city-000.jpg"])
        await user.press("enter")
        await user.hears("the copy that was to stay has gone: twin.jpg")
        await user.sees("0 of 1 done")
    assert "twin.jpg" in {Path(row.path).name for row in trained.images()}


async def test_a_class_key_that_is_out_of_sight_writes_nothing(dash, trained):
    trained.label_each({row.path: f"a long name for class {place}" for place, row in enumerate(trained.images()[:30])})
    write_sample(Path("pool"), [50], ["beach"])
    trained.add("pool", dataset="photos", unlabelled=True)
    before = labels(trained)
    async with dash() as user:
        await user.press("6", "P", sees=["0 of 1 done", "L the other"])
        legend = user.app.screen.legend
        assert all(f"{key} {name}" in user.text for key, name in legend.shown.items())
        await user.press(*(legend.given.keys() - legend.shown.keys()), "y", "n", sees="0 of 1 done")
    assert labels(trained) == before


async def test_a_class_that_was_merged_away_is_not_suggested_back(dash, trained):
    trained.remove(runs=[2])
    write_sample(Path("pool"), [50, 51], ["beach", "forest"])
    trained.add("pool", dataset="photos", unlabelled=True)
    async with dash() as user:
        await user.press("6", "P", sees="0 of 4 done")
        cases = user.app.screen.cases
        assert {case.suggested for case in cases.rows} == {"beach", "forest"}
        trained.merge_classes(["beach", "city"], "built")
        await user.until(lambda: {case.suggested for case in cases.rows} == {None, "forest"})
    assert {(each.suggested, *each.choices) for each in trained.suggest(4)} == {(None, "forest"), ("forest", "forest")}


async def test_the_list_follows_a_new_split_and_bulk_counts_what_it_leaves_out(dash, trained):
    trained.remove(runs=[2])
    wrong = [f"photos/train/forest/forest-00{number}.jpg" for number in range(2)]
    trained.label(wrong, "city")
    async with dash((160, 45)) as user:
        await user.press("6", "S", sees="0 of 3 done")
        store = trained.open_store()
        with store.write() as connection:
            connection.exec_driver_sql("UPDATE images SET split = 'test' WHERE path LIKE '%forest-000.jpg'")
        await user.until(lambda: any("forest-000.jpg  test" in line for line in user.lines))
        await user.press("*", *"whole", "enter", sees=["Give 1 photo", "Left out: 2 test photos"])
