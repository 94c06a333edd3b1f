import csv
import io
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

import scenecli
from scenecli.images.sample import write_sample
from scenecli.model.precision import RISK, fewest_photos, promise

CLASSES = ["beach", "city", "forest"]


def calibrated(random, photos):
    confidence = np.round(1 - random.beta(0.4, 3, photos), 3)
    return confidence, random.random(photos) < confidence


def test_the_threshold_is_the_lowest_whose_exact_bound_reaches_the_target():
    confidence, right = calibrated(np.random.default_rng(0), 400)

    def bound(cut):
        kept = right[confidence >= cut]
        return binomtest(int(kept.sum()), len(kept), alternative="greater").proportion_ci(1 - RISK).low

    found = promise(confidence, right, np.arange(400), 0.92)
    assert found["threshold"] == min(cut for cut in set(confidence) if bound(cut) >= 0.92)
    assert found["kept"] == np.mean(confidence >= found["threshold"]) < 1
    assert found["precision"] == right[confidence >= found["threshold"]].mean()


def test_the_promise_holds_on_new_photos():
    random, reached = np.random.default_rng(1), []
    new_confidence, new_right = calibrated(random, 100_000)
    for _ in range(200):
        threshold = promise(*calibrated(random, 1000), np.arange(1000), 0.95)["threshold"]
        reached.append(new_right[new_confidence >= threshold].mean() >= 0.95)
    assert np.mean(reached) >= 0.97


@pytest.mark.parametrize("target", [0.9, 0.98])
def test_it_takes_the_stated_number_of_unrelated_photos(target):
    def shown(units):
        return promise(np.ones(len(units)), np.ones(len(units), bool), units, target)["threshold"] is not None

    needed = fewest_photos(target)
    assert shown(np.arange(needed)) and not shown(np.arange(needed - 1))
    assert not shown(np.repeat(np.arange(needed - 1), 5))


def test_the_threshold_travels_with_the_model_and_decides_what_is_accepted(scene, tmp_path):
    photos = write_sample(tmp_path / "many", range(50), CLASSES)
    weak = ["--method", "tiny", "--set", "size=4", "--classifier", "logistic"]
    assert "which keeps" in " ".join(scene("train", photos, *weak, "--target-precision", 0.9).out.split())
    shown = scene("show", "--json").json
    threshold = shown["details"]["promise"]["threshold"]
    assert "--target-precision 0.9" in shown["command"]

    rows = scene("classify", photos, "--no-unfamiliar", "--json").json
    assert [row["accepted"] for row in rows] == [row["confidence"] >= threshold for row in rows]
    assert {row["accepted"] for row in rows} == {True, False}
    scene("export", 1, "m.scene")
    rows = scene("classify", photos, "--json").json
    loaded = scenecli.load("m.scene").classify([row["path"] for row in rows])
    assert [each.accepted for each in loaded] == [row["accepted"] for row in rows]

    test = {photo["path"] for photo in scene("images", "--split", "test", "--json").json}
    kept = [row["label"] == Path(row["path"]).parent.name for row in rows if row["accepted"] and row["path"] in test]
    expected = {"target": 0.9, "images": len(kept), "precision": np.mean(kept)}
    assert scene("evaluate", "--json").json["accepted"] == expected
    assert scene("show", "--json").json["own_evaluation"]["accepted"] == expected


def test_a_promise_that_cannot_be_made_accepts_nothing(scene, sample):
    said = " ".join(scene("train", sample, "--method", "tiny", "--target-precision", 0.98).out.split())
    assert "too few photos to promise 98%: it takes 228" in said
    outcome = scene("classify", sample, "--json")
    assert not any(row["accepted"] for row in outcome.json) and "--min-confidence 0" in outcome.err
    assert all(row["accepted"] for row in scene("classify", sample, "--min-confidence", 0, "--json").json)
    assert "unsure" in scene("classify", sample).out


def test_an_unsure_answer_is_no_guess_to_train_on(scene, sample, tmp_path):
    scene("train", sample, "--method", "tiny", "--set", "size=2", "--classifier", "logistic")
    new = write_sample(tmp_path / "new", range(60, 66), CLASSES)
    middle = np.median([row["confidence"] for row in scene("classify", new, "--json").json])
    saved = scene("classify", new, "--min-confidence", middle, "--csv").out
    Path("guesses.csv").write_text(saved)
    scene("add", "guesses.csv", "--dataset", "guessed")
    labelled = {row["path"] for row in scene("images", "--dataset", "guessed", "--json").json if row["label"]}
    accepted = {row["path"] for row in csv.DictReader(io.StringIO(saved)) if row["accepted"].lower() == "true"}
    assert labelled == accepted and 0 < len(accepted) < 18


@pytest.mark.parametrize("target", [0, 1, 98])
def test_a_target_is_a_fraction(scene, sample, target):
    assert "such as 0.98" in scene("train", sample, "--target-precision", target, status=2).err
