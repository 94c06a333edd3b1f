import csv
import io
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from scenecli.analysis import label_errors
from scenecli.model import sketch


def names(paths):
    return sorted(Path(path).name for path in paths)


def test_a_clean_dataset_has_no_findings(project, sample):
    project.add(sample)
    audit = project.audit(method="color")
    assert not any([audit.duplicates, audit.near_duplicates, audit.leaks, audit.conflicts, audit.suspect_labels])
    assert (audit.agreement, audit.imbalance.ratio, audit.imbalance.rare) == (1, 1, [])


def test_copies_leaks_and_conflicts(scene, project, sample, unseen):
    shutil.copytree(sample, "photos/train")
    shutil.copytree(unseen, "photos/test")
    shutil.copy(sample / "beach" / "beach-000.jpg", "photos/train/beach/again.jpg")
    shutil.copy(sample / "city" / "city-000.jpg", "photos/test/forest/[red]leak.jpg")
    with Image.open(sample / "forest" / "forest-000.jpg") as image:
        image.reduce(2).save("photos/test/forest/small.png")
    with Image.open(sample / "city" / "city-001.jpg") as image:
        image.save("photos/train/city/rough.jpg", quality=20)
    project.add("photos")

    found = scene("audit", "-m", "color", "--json").json
    leak, resized = ["[red]leak.jpg", "city-000.jpg"], ["forest-000.jpg", "small.png"]
    assert sorted(map(names, found["duplicates"])) == [leak, ["again.jpg", "beach-000.jpg"]]
    assert sorted(map(names, found["near_duplicates"])) == [["city-001.jpg", "rough.jpg"], resized]
    for finding, expected in (("leaks", leak), ("near_leaks", resized), ("conflicts", leak)):
        assert [names(each["paths"]) for each in found[finding]] == [expected]
    assert "[red]leak.jpg" in scene("audit", "-m", "color").out
    rows = list(csv.DictReader(io.StringIO(scene("audit", "-m", "color", "--csv").out)))
    assert names(row["path"] for row in rows if row["finding"] == "near_leak") == resized
    assert project.audit(method="color", split="train").leaks == []


def test_wrong_labels_come_first_with_the_right_one(trained, photos):
    wrong = {"beach/beach-003.jpg": "city", "city/city-004.jpg": "forest", "forest/forest-005.jpg": "beach"}
    for path, label in wrong.items():
        trained.label(photos / path, label)
    audit = trained.audit()
    assert audit.run == 1
    assert {(each.path, each.label, each.suggested) for each in audit.suspect_labels[:3]} == {
        (str(photos / path), label, path.split("/")[0]) for path, label in wrong.items()
    }


def test_a_text_tower_reads_the_class_names_too(project, photos):
    for photo in photos.glob("*/*"):
        if int(photo.stem[-3:]) > 3:
            photo.unlink()
    (photos / "forest" / "forest-000.jpg").rename(photos / "city" / "forest-000.jpg")
    project.add(photos)
    first = project.audit(method="clip").suspect_labels[0]
    assert (Path(first.path).name, first.suggested) == ("forest-000.jpg", "forest")
    assert "Comparing photos with names" in project.progress.stages


def test_only_names_that_fit_the_photos_are_added_to_the_scores():
    rng, labels = np.random.default_rng(0), np.arange(300) % 10
    scores, likeness = (np.eye(10)[labels] + rng.normal(0, 0.5, (2, 300, 10))) * [[[1]], [[0.2]]]
    added = label_errors.with_names(scores, likeness, labels)
    assert len(label_errors.suspects(added, labels)) < 0.5 * len(label_errors.suspects(scores, labels))
    np.testing.assert_array_equal(label_errors.with_names(scores, np.roll(likeness, 1, axis=1), labels), scores)


def test_held_out_scores_equal_a_fit_without_the_photo():
    from sklearn.linear_model import Ridge

    labels = np.repeat([0, 1, 2], [20, 8, 2])
    points = sketch.Sketch()(np.random.default_rng(0).normal(size=(30, 12)) + np.eye(12)[labels])
    weights, literal = 10 / np.bincount(labels)[labels], []
    for rest in ~np.eye(30, dtype=bool):
        ridge = Ridge(label_errors.ridge_for(30), fit_intercept=False)
        literal += [*ridge.fit(points[rest], np.eye(3)[labels[rest]], weights[rest]).predict(points[~rest])]
    np.testing.assert_allclose(label_errors.held_out_scores(points, labels, 3), literal, atol=1e-4)


def test_a_stray_and_a_rare_class(project, photos):
    (photos / "odd").mkdir()
    for name in ("a.png", "copy.png"):
        Image.new("RGB", (120, 90), "magenta").save(photos / "odd" / name)
    project.add(photos)
    audit = project.audit(method="color")
    assert names(each.path for each in audit.outliers[:2]) == ["a.png", "copy.png"]
    assert (audit.imbalance.rare, audit.imbalance.ratio) == (["odd"], 7.5)


def test_one_unlabelled_photo(scene, project, sample):
    Path("pool").mkdir()
    shutil.copy(sample / "beach" / "beach-000.jpg", "pool")
    project.add("pool", unlabelled=True)
    assert "no labels" in scene("audit", "-m", "tiny").out
    assert "Train it" in scene("audit", "-m", "sift", status=2).err


def test_findings_do_not_depend_on_the_size_of_blocks(trained, photos, monkeypatch):
    with Image.open(photos / "beach" / "beach-000.jpg") as image:
        image.reduce(2).save(photos / "forest" / "small.png")
    whole = trained.audit()
    monkeypatch.setattr("scenecli.parallel.BLOCK_VALUES", 200)
    pieces = trained.audit()
    assert pieces.near_duplicates == whole.near_duplicates != []
    for finding in ("suspect_labels", "outliers"):
        assert [each.path for each in getattr(pieces, finding)] == [each.path for each in getattr(whole, finding)]


def test_the_eleven_leaks_of_scene15(project, data):
    project.add(data / "scene15")
    audit = project.audit(method="tiny")
    assert len(audit.leaks) == 11
    assert sum(len(set(each.labels)) > 1 for each in audit.leaks) == 1


def test_identical_files_under_two_labels_get_one_suggestion(project, photos):
    for name in ("city", "forest"):
        Image.new("RGB", (64, 48), (255, 0, 255)).save(photos / name / "disputed.png")
    project.add(photos)
    suspects = [each for each in project.audit(method="color").suspect_labels if each.path.endswith("disputed.png")]
    assert len(suspects) == 1
