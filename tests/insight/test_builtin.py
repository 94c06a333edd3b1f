"""The built-in scenes, and their use as rivals, with the real CLIP."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import scenecli
from benchmarks.everyday import RENAMED
from benchmarks.unrelated import unrelated_pictures
from scenecli.model.builtin import entries, scene_groups
from scenecli.sources.labels import class_key


@pytest.fixture(autouse=True)
def own_cache():
    """These tests share the session's cache, so that the names are read once."""


@pytest.fixture
def cat():
    import skimage.data

    Image.fromarray(skimage.data.chelsea()).save("cat.png")
    return "cat.png"


def test_the_names_are_distinct_and_each_scene_has_a_group():
    assert len({class_key(entry.name) for entry in entries()}) == len(entries())
    assert [entry.name for entry in entries()[: len(scene_groups())]] == list(scene_groups())
    assert len(scene_groups()) >= 365
    assert set(RENAMED.values()) <= set(scene_groups())


def test_real_photos_are_named_with_no_project(scene, data):
    for name, group in [("kitchen", "home"), ("lighthouse", "landmark")]:
        answers = scene("classify", data / "places100/train" / name, "--top", 5, "--json").json
        assert sum(name in [guess["label"] for guess in each["top"]] for each in answers) >= 12
        assert sum(each["group"] == group for each in answers) >= 8


def test_with_no_model_classify_names_scenes_and_says_how_to_teach(scene, unseen):
    outcome = scene("classify", unseen, "--no-unfamiliar", "--json")
    assert "scene train" in outcome.err
    assert not Path(".scenes").exists()
    assert len(outcome.json) == 15
    for each in outcome.json:
        assert (each["group"], each["labels"], each["run"]) == (scene_groups()[each["label"]], [each["label"]], None)
        assert 0 < each["confidence"] < 1
        assert 1 > each["score"] == each["top"][0]["score"] > each["top"][1]["score"]
    rows = list(csv.DictReader(io.StringIO(scene("classify", unseen, "--csv").out)))
    assert [row["scene_group"] for row in rows] == [each["group"] for each in outcome.json]
    assert "Group" in scene("classify", unseen, "--no-unfamiliar").out


def test_a_model_takes_over_unless_the_built_in_scenes_are_asked_for(scene, project, photos, unseen):
    photo = next(unseen.glob("*/*"))
    project.add(photos)
    (before,) = project.classify(photo)
    project.train(method="color")
    assert (before.run, project.classify(photo)[0].run) == (None, 1)
    assert project.classify(photo, builtin=True) == [before]
    project.add(unseen)
    assert "No model has been trained on unseen" in scene("classify", photo, status=1).err
    assert "only one of" in scene("classify", photo, "--builtin", "--run", 1, status=2).err


def test_what_is_no_scene_is_unknown(scene, cat):
    pictures = unrelated_pictures()
    for kind, own in pictures.items():
        own[0].save(f"{kind}.png")
    answers = scene("classify", cat, *(f"{kind}.png" for kind in pictures), "--into", "out", "--json").json
    assert [(each["accepted"], each["labels"], each["folder"]) for each in answers] == [(False, [], "_unknown")] * 5
    assert max(each["confidence"] for each in answers) < 0.2


def test_a_single_class_is_told_from_the_rest_and_needs_no_text_tower(scene, project, sample, unseen, cat, monkeypatch):
    shutil.copytree(sample / "city", "mine/7")
    trained = scene("train", "mine")
    assert "Validation none" in " ".join(trained.out.split())
    assert "%" not in trained.out
    evaluated = scene("evaluate")
    assert "accuracy says nothing" in evaluated.err
    assert "Unknown" in evaluated.out and "%" not in evaluated.out
    figures = scene("evaluate", "--json").json
    assert figures["accuracy"] is figures["mean_class_accuracy"] is figures["per_class"][0]["accuracy"] is None
    assert "states no confidence, so" in scene("classify", cat, "--min-confidence", 0.5, status=2).err
    scene("report")
    assert "no other class to choose" in Path("report.html").read_text(encoding="utf-8")
    assert "%" not in scene("view", "confusion").out + scene("show").out
    for flags in ([], ["--no-unfamiliar"]):
        own, stranger = scene("classify", next(unseen.glob("city/*")), cat, "--json", *flags).json
        assert own["score"] > stranger["score"] + 0.1
    assert "%" not in scene("runs").out
    assert "one class" in scene("explain", cat, status=1).err
    project.train(unseen, method="color")
    assert "`scene mistakes 1`" in scene("compare", 2, 1, "--no-worse-than", 50, status=1).err
    shutil.copytree(unseen / "city", "mixed/7")
    shutil.copytree(unseen / "beach", "mixed/beach")
    stray = shutil.copy(cat, "mixed/7")
    wrong = {Path(each["path"]).name for each in scene("mistakes", 1, "--on", "mixed", "--json").json}
    answers = project.classify("mixed", run=1)
    assert wrong == {Path(each.path).name for each in answers if each.accepted != (Path(each.path).parent.name == "7")}
    assert ["7", "unknown", "–", stray] in map(str.split, scene("mistakes", 1, "--on", "mixed").out.splitlines())
    project.export(1, "model.scene")
    monkeypatch.delattr("scenecli.features.backbones.two_towers.TwoTowers.embed_text")
    monkeypatch.setenv("SCENE_CACHE", "empty")
    model = scenecli.load("model.scene")
    assert sum(each.labels == ["7"] for each in model.classify(sorted(unseen.glob("city/*")))) >= 3
    assert not any(each.accepted for each in model.classify([cat, *unseen.glob("beach/*")]))


def test_one_photo_a_class_claims_no_tuning_no_certainty_and_no_stranger(scene, sample, unseen, cat):
    trained = " ".join(scene("train", sample, "--per-class", 1).out.split())
    assert "Confidence assumed" in trained and "(tuned)" not in trained
    outcome = scene("classify", cat, unseen, "--json")
    stranger, *own = outcome.json
    assert stranger["unfamiliar"] and np.mean([each["accepted"] for each in own]) > 0.7
    assert 0.8 < max(each["confidence"] for each in own) <= 0.95
    assert "confidence is assumed" in outcome.err


def test_a_single_class_is_refused_where_it_could_not_be_told_from_the_rest(scene, sample):
    shutil.copytree(sample / "city", "mine/city")
    assert "4 clearly different" in scene("train", "mine", "-m", "clip", "--per-class", 3, status=1).err
    assert "only one class" in scene("train", "mine", "-m", "color", status=1).err
