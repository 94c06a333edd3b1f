import sqlite3
from collections import Counter

import pytest

from scenecli import SceneError, UsageError


def test_rm_says_what_will_go_and_asks_first(scene, sample, monkeypatch):
    scene("train", sample, "--method", "tiny")
    assert "To remove: 1 run (1)" in scene("rm", 1, status=2).err
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stdin.readline", lambda: "n\n")
    scene("rm", 1, status=1)
    assert len(scene("runs", "--json").json) == 1
    assert scene("rm", "run", 1, "--yes", "--json").json["runs"] == [1]
    assert scene("train", "--method", "tiny", "--json").json["run"] == 2


def test_a_tag_names_a_run_and_guards_it(project, sample):
    project.train(sample, method="tiny", name="first")
    project.train(method="color")
    project.tag("first", "prod")
    assert project.evaluate("prod").run == 1
    with pytest.raises(SceneError, match="tagged"):
        project.remove(runs=[2, 1])
    for taken in ("prod", "first"):
        with pytest.raises(UsageError, match="already"):
            project.rename(2, taken)
    project.tag(2, "prod")
    project.remove(runs=["first"])
    assert [(run.run, run.tags) for run in project.runs()] == [(2, ["prod"])]


def test_a_model_outlives_its_dataset_its_lender_and_the_cache(project, photos):
    small = {"words": 20, "scales": [1], "alpha": 50}
    project.train(photos, method="spm", settings=small)
    project.train(method="spm", settings=small | {"vocabulary": 1})
    before = project.classify(photos)
    assert project.remove(runs=[1], datasets=["photos"]).runs_kept == [2]
    project.gc()
    project._loaded.clear()
    assert project.classify(photos, run=2) == before
    assert len(list(photos.glob("*/*.jpg"))) == 45
    assert project.status(check=True).problems == []


def test_gc_frees_only_what_nothing_uses(project, photos):
    project.train(photos, method="tiny")
    project.evaluate()
    project.extract(method="color")
    project.close()
    size = project.store_path.stat().st_size
    assert [(each.what, each.items) for each in project.gc(dry_run=True).unused] == [("color descriptors", 45)]
    freed = project.gc().bytes
    assert project.gc().unused == []
    project.close()
    assert project.store_path.stat().st_size <= size - freed
    assert project.extract(method="tiny").computed == 0


def test_gc_spares_what_a_live_job_has_touched(project, photos):
    project.add(photos)
    with project.job("train", "elsewhere"):
        project.extract(method="color")
        assert project.gc().unused == []
    assert project.gc().unused


def test_a_removed_photo_stays_out_until_it_is_restored(scene, photos):
    scene("add", photos)
    assert len(scene("rm", "image", "photos/forest", "photos/city/city-000.jpg", "-y", "--json").json["images"]) == 16
    added = scene("add", photos, "--json").json
    assert (added["images"], added["classes"]) == (29, ["beach", "city"])
    assert "No such photo" in scene("rm", "image", "photos/fore", "-y", status=2).err
    scene("rm", "image", "photos", "--restore")
    assert scene("datasets", "--json").json[0]["splits"] == {"train": 36, "val": 0, "test": 9}


def test_split_deals_renames_and_resets(project, sample):
    original = project.add(sample, split="train").splits
    assert project.split({"val": 20, "test": 0.2 * 100}, seed=1).splits == {"train": 27, "val": 9, "test": 9}
    first = project.images()
    assert project.add(sample).changed == 0
    assert project.split({"val": 0.2, "test": 0.2}, seed=2).moved > 0
    project.split({"train": 60, "val": 20, "test": 20}, seed=1)
    assert project.images() == first
    assert set(Counter((image.label, image.split) for image in first).values()) == {9, 3}
    assert project.split(rename=("valid", "test")).splits == {"train": 27, "val": 0, "test": 18}
    assert project.split(reset=True).splits == original
    for shares in ({"test": 100}, {"train": 50, "test": 20}, {"test": -5}, {"test": float("nan")}):
        with pytest.raises(UsageError, match="add up"):
            project.split(shares)


def test_status_finds_damage(scene, sample):
    scene("train", sample, "--method", "tiny")
    status = scene("status", "--json").json
    assert (status["images"], status["runs"], status["problems"]) == (45, 1, [])
    assert {"what": "tiny descriptors", "items": 36, "bytes": status["cache_bytes"]} in status["space"]
    with sqlite3.connect(status["store"]) as connection:
        connection.execute("DELETE FROM model_chunks")
    assert "Run 1 has lost the arrays" in scene("status", status=1).out


def test_a_repeat_leaves_the_store_whole_and_earlier_descriptors_alone(scene, project, sample):
    sift = ["--method", "sift", "--set", "words=10"]
    scene("add", sample)
    scene("extract", *sift)
    scene("repeat", *sift, "--draws", 2)
    assert scene("status", "--json").json["problems"] == []
    assert scene("extract", *sift, "--json").json["computed"] == 0
    assert "no model to tag" in scene("tag", 1, "prod", status=1).err
