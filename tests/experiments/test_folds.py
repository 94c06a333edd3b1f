from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from store import runs


@pytest.fixture
def trips(project, photos):
    """The sample in five groups, each with three photos of every class."""
    rows = [f"{path},{path.parent.name},trip {n % 5}" for n, path in enumerate(sorted(photos.glob("*/*")))]
    Path("list.csv").write_text("\n".join(["path,label,group", *rows]))
    project.add("list.csv")
    return project


def test_each_photo_is_scored_once_by_a_model_that_never_saw_it(added, decoded):
    found = added.repeat(folds=3, method="tiny", settings={"size": 3})
    assert [each.path for each in found.predictions] == [each.path for each in added.images()]
    assert set(Counter((each.fold, each.label) for each in found.predictions).values()) == {5}
    assert set(decoded.values()) == {1}
    for draw in found.draws:
        own = [each for each in found.predictions if each.fold == draw.fold]
        used = runs.images_of(added.open_store(), draw.run)
        assert {image.path for image in used if image.role != "test"}.isdisjoint(each.path for each in own)
        assert draw.accuracy == pytest.approx(np.mean([each.label == each.predicted for each in own]))
    assert found.sizes[0].deviation == pytest.approx(np.std([draw.accuracy for draw in found.draws], ddof=1))
    beaches = [each.predicted == "beach" for each in found.predictions if each.label == "beach"]
    assert (found.classes[0].images, found.classes[0].accuracy) == (15, pytest.approx(np.mean(beaches)))


def test_as_many_folds_as_groups_leave_one_group_out(scene, trips):
    groups = {row.path: row.group for row in trips.images()}
    found = scene("repeat", "--folds", 5, "--method", "tiny", "--json").json
    assert len({(each["fold"], groups[each["path"]]) for each in found["predictions"]}) == 5
    assert "at most 5 folds" in scene("repeat", "--folds", 6, "--method", "tiny", status=2).err


def test_extracted_vectors_carry_their_groups(trips):
    trips.extract(method="tiny", out="vectors.npz")
    assert np.load("vectors.npz")["groups"].tolist() == [row.group for row in trips.images()]


def test_mistakes_lists_those_of_every_fold(scene, added):
    printed = scene("repeat", "--folds", 3, "--method", "tiny", "--set", "size=2", "--name", "my folds").out
    assert printed.endswith("scene mistakes 'my folds'\n")
    wrong = [each for each in added.experiment("my folds").predictions if each.label != each.predicted]
    assert len({each.fold for each in wrong}) > 1
    listed = scene("mistakes", "my folds", "--json").json
    assert sorted(each["path"] for each in listed) == [each.path for each in wrong]
    confidences = [each["confidence"] or 0 for each in listed]
    assert confidences == sorted(confidences, reverse=True)
    of_class = added.mistakes("my folds", true=wrong[0].label)
    assert len(of_class) == sum(each.label == wrong[0].label for each in wrong)
    assert "`scene mistakes 'my folds'`" in scene("mistakes", "my folds", "--split", "val", status=2).err


def test_the_command_that_show_gives_repeats_the_folds(scene, added):
    first = added.repeat(folds=3, method="tiny", seed=4)
    again = scene(*added.show(first.draws[1].run).command.split()[1:], "--json").json
    assert [each["fold"] for each in again["predictions"]] == [each.fold for each in first.predictions]
    assert "Out of fold" in scene("show", first.name).out


@pytest.mark.parametrize("flags", [["--folds", 1], ["--folds", 3, "--draws", 2], ["--folds", 3, "--train", 9]])
def test_folds_go_with_no_sizes(scene, added, flags):
    assert "--folds" in scene("repeat", "--method", "tiny", *flags, status=2).err


def test_draws_that_did_not_differ_show_no_deviation(scene, added):
    shown = scene("repeat", "--draws", 2, "--method", "tiny", "--set", "k=1").out + scene("runs").out
    assert "each time" in shown
    assert "0.0" not in "".join(line.partition("±")[2] for line in shown.splitlines() if "SD" not in line)


def test_each_fold_names_the_groups_that_it_held_out(scene, trips):
    groups = {row.path: row.group for row in trips.images()}
    found = scene("repeat", "--folds", 5, "--method", "tiny", "--name", "five", "--json").json
    held = {draw["fold"]: draw["groups"] for draw in found["draws"]}
    assert all([each["group"]] == held[each["fold"]] == [groups[each["path"]]] for each in found["predictions"])
    assert "trip 3" in scene("show", "five").out and "trip 3" in scene("images").out


def test_another_grouping_of_the_same_photos_changes_no_score(trips, photos):
    rows = [f"{path},{path.parent.name},trip {n % 4}" for n, path in enumerate(sorted(photos.glob("*/*")))]
    Path("other.csv").write_text("\n".join(["path,label,group", *rows]))
    trips.add("other.csv", dataset="other")
    assert len(trips.repeat(folds=4, method="tiny", dataset="other").predictions) == 45


def test_a_failed_fold_fails_the_command(scene, photos):
    paths = sorted(photos.glob("*/*"))
    rows = [f"{path},{path.parent.name},{n if n < 2 else 'rest'}" for n, path in enumerate(paths)]
    Path("list.csv").write_text("\n".join(["path,label,group", *rows]))
    scene("add", "list.csv")
    outcome = scene("repeat", "--folds", 3, "--method", "tiny", "--name", "uneven", "--csv", status=1)
    assert not outcome.out and "of uneven failed" in outcome.err
    assert "only 2 folds" in scene("show", "uneven").out


def test_groups_that_share_a_photo_are_named(scene, trips, photos):
    first = min(photos.glob("*/*"))
    Path("copy.png").write_bytes(first.read_bytes())
    Path("list.csv").write_text(Path("list.csv").read_text() + f"\ncopy.png,{first.parent.name},trip 4")
    assert "trip 0, trip 4 share a photo" in scene("repeat", "--folds", 5, "--method", "tiny", status=2).err
