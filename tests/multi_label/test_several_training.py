import csv
import io
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import scenecli
from scenecli import SceneError, UsageError
from scenecli.jobs.training.selection import LabelSetSelection, holdouts
from scenecli.label_sets import joined, members
from scenecli.model.decision import SeveralLabels
from store import images, runs
from store.images import Photo
from tests.tagged_photos import SETS, draw, write_list


def new_photos():
    return [str(draw(Path("new", f"{'-'.join(names) or 'grey'}.png"), names, 500 + n)) for n, names in enumerate(SETS)]


def test_photos_get_every_label_that_they_show_also_from_an_exported_model(trained, scene):
    assert trained.show().classifier == "logistic"
    answers = trained.classify(paths := new_photos())
    assert [tuple(sorted(each.labels)) for each in answers] == SETS
    assert all(each.accepted and each.label == each.top[0].label for each in answers)

    trained.export(1, "model.scene")
    assert scenecli.load("model.scene").classify(paths) == [replace(each, run=None) for each in answers]
    assert trained.import_("model.scene").multi_label
    assert trained.evaluate(2, dataset="tagged").per_class == trained.evaluate(1).per_class
    trained.export(1, arrays="arrays")
    assert np.load("arrays/labels.npy").sum(axis=0).tolist() == [36, 36, 36]

    lines = scene("classify", paths[0], paths[-1]).out.splitlines()
    assert lines[1].startswith("(none)")
    assert sorted(lines[2].split()[0].split(";")) == ["green", "red"]


def test_the_csv_of_answers_can_be_added_as_guesses(trained, scene):
    Path("broken.jpg").write_text("no photo")
    printed = scene("classify", "broken.jpg", *new_photos(), "--csv", status=3).out
    cells = [row["labels"] for row in csv.DictReader(io.StringIO(printed))]
    assert cells[:3] == ["", "(none)", "blue"]
    Path("answers.csv").write_text(printed)
    trained.add("answers.csv", dataset="answers")
    rows = trained.images(dataset="answers")
    assert sorted(tuple(row.label) for row in rows) == sorted(SETS)
    assert all(photo.guessed for photo in images.find(trained.open_store(), 2))


@pytest.mark.parametrize("asked", [{"method": "color", "classifier": "svm"}, {"method": "cnn"}])
def test_what_chooses_one_label_is_refused_before_any_work(project, tagged, asked):
    for command in (project.dry_run, project.train):
        with pytest.raises(UsageError, match="several labels each"):
            command(tagged, **asked)
    assert project.runs() == []
    assert project.dry_run(tagged, method="color").classes == 3


def test_per_class_gives_each_label_that_many_and_few_photos_get_an_assumed_confidence(project, tagged):
    details = project.train(tagged, method="color", per_class=2).details
    used = [members(image.label) for image in runs.images_of(project.open_store(), 1)]
    assert len(used) <= 8
    assert min(Counter(name for names in used for name in names or ["none"]).values()) == 2
    assert details["confidence_assumed"]
    assert max(each.confidence for each in project.classify(new_photos())) <= 0.95


def test_a_single_label_can_be_denied_and_photos_that_all_agree_are_refused(project, tagged, scene):
    rows = [(f"tagged/{n:03}.png", {"red"} & set(SETS[n % 7]), "train" if n < 84 else "test") for n in range(112)]
    project.train(write_list(Path("red.csv"), rows), method="color", multi_label=True)
    assert [each.labels for each in project.classify(new_photos())] == [["red"] * ("red" in own) for own in SETS]
    assert project.evaluate().mean_average_precision == 1
    assert "Validation macro F1" in scene("show").out

    same = write_list(Path("same.csv"), [(path, ["blue", "red"], split) for path, _, split in rows])
    with pytest.raises(SceneError, match="same labels on every photo"):
        project.train(same, method="color", multi_label=True)


def test_folds_keep_relatives_together_and_hold_out_no_guess():
    photos = [
        Photo(
            n,
            "",
            f"{n:064}",
            label=joined(SETS[n % 7]),
            unit=str(n // 3),
            label_origin="user" if n % 5 else "suggested",
        )
        for n in range(90)
    ]
    folds = holdouts(LabelSetSelection(photos, []), 0, None, 0)
    assert sorted(np.concatenate([fold.held for fold in folds])) == [n for n in range(90) if n % 5]
    assert all(not set(fold.fit // 3) & set(fold.held // 3) for fold in folds)


def test_a_photo_gets_its_closest_label_only_where_every_photo_had_one_and_it_is_sure_enough():
    scores = np.array([[3.0, 0.1, -3], [-1, -2, -3]])

    def answers(**more):
        verdicts = SeveralLabels(thresholds=[0.5, 0.5, 0.5], **more)(scores, scores, [])
        return verdicts.given.astype(int).tolist(), verdicts.accepted.tolist()

    assert answers() == ([[1, 1, 0], [0, 0, 0]], [True, True])
    assert answers(at_least_one=True) == ([[1, 1, 0], [1, 0, 0]], [True, True])
    assert answers(at_least_one=True, precise_from=[0.9, 0.9, 0.9]) == ([[1, 0, 0], [0, 0, 0]], [True, False])
    assert answers(precise_from=[2, 2, 2], threshold=0) == answers()


def test_a_target_precision_that_photos_cannot_show_gives_no_label(project, tagged, scene):
    project.train(tagged, method="color", target_precision=0.8)
    assert [tuple(sorted(each.labels)) for each in project.classify(new_photos())][1:4] == SETS[1:4]
    assert "80%: reached by every label" in scene("evaluate").out

    assert "cannot be promised" in scene("train", "--method", "color", "--target-precision", 0.99).out
    answers = project.classify(new_photos())
    assert [(each.labels, each.accepted) for each in answers] == [([], True)] + [([], False)] * 6
    assert project.progress.said("never gives blue, green, red")
    assert [tuple(sorted(each.labels)) for each in project.classify(new_photos(), min_confidence=0)] == SETS


def test_explain_finds_the_patch_of_the_label_asked_for(trained, scene):
    path = new_photos()[SETS.index(("blue", "red"))]
    blue, red = (scene("explain", path, "--class", name, "--json").json for name in ("blue", "red"))
    assert blue["labels"] == ["blue", "red"]
    assert blue["region"]["left"] < 0.3 < 0.7 < red["region"]["right"]
    assert all(isinstance(match["label"], list) for match in blue["nearest"])
    assert "blue;red" in scene("explain", path).out


@pytest.mark.parametrize("link", [False, True])
def test_sorting_puts_a_photo_under_each_label_and_respects_what_a_person_removed(trained, link):
    def folders(name):
        return sorted(path.parent.name for path in Path("sorted").glob(f"*/{name}.png"))

    def sort(**more):
        return [(each.folder, each.action) for each in trained.classify_into(paths, "sorted", link=link, **more)]

    paths = new_photos()
    assert sort(dry_run=True) == sort()
    assert [folders(Path(path).stem) for path in paths] == [list(names) or ["_none"] for names in SETS]
    Path("sorted/red/blue-red.png").unlink()
    assert Counter(action for _, action in sort()) == {"keep": 9, "skip": 1}

    # Every answer is now unsure, so one copy of each photo moves and the other goes.
    assert sort(min_confidence=1, dry_run=True) == sort(min_confidence=1)
    assert [folders(Path(path).stem) for path in paths] == [["_none"]] + [["_unsure"]] * 6
    sort()
    assert folders("green-red") == ["green", "red"]
    assert folders("blue-red") == ["blue"]
