import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import scenecli
from scenecli.analysis.comparison import difference_interval, holm, mcnemar, paired_tests
from scenecli.documents.comparison import verdict
from scenecli.images.sample import write_sample


@given(st.integers(0, 3000), st.integers(1, 3000))
def test_mcnemar_is_the_exact_binomial_test(gained, lost):
    assert mcnemar(gained, lost) == pytest.approx(binomtest(gained, gained + lost).pvalue, rel=1e-8, abs=1e-200)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_interval_covers_the_true_difference():
    splits = np.random.default_rng(0).multinomial(200, [0.10, 0.05, 0.85], 4000)
    covered = [low <= 0.05 <= high for low, high in (difference_interval(g, lost, 200) for g, lost, _ in splits)]
    assert 0.935 < np.mean(covered) < 0.965


def test_the_verdict_is_plain():
    baseline = [False] * 20 + [True] * 80
    right = {1: baseline, 2: [True] * 100, 3: [False] * 22 + [True] * 78, 4: baseline}
    assert list(map(verdict, paired_tests(right))) == [
        "Run 2 is 20.0 points better than run 1. That is unlikely to be chance.",
        "Run 3 is 2.0 points worse than run 1. That could be chance.",
        "Run 4 and run 1 are equally accurate on these photos.",
    ]


def test_compare_evaluates_once_and_pairs_the_photos(two, scene):
    first, second = scene("compare", "good", 2, "--json"), scene("compare", "good", 2)
    assert first.err.count("evaluated now") == 2 and "evaluated" not in second.err
    right = [{each.hash for each in two.predictions(run) if each.true == each.predicted} for run in (1, 2)]
    (test,) = first.json["tests"]
    assert (test["gained"], test["lost"]) == (len(right[1] - right[0]), len(right[0] - right[1])) != (0, 0)
    assert set(first.json["settings"]) == {"size", "k"} and first.json["settings"]["size"] == [16, 2]
    by_class = [[row.accuracy for row in two.evaluation(run).per_class] for run in (1, 2)]
    assert [row["accuracies"] for row in first.json["per_class"]] == [
        list(pair) for pair in zip(*by_class, strict=True)
    ]
    assert "could be chance" in second.out


def test_runs_with_no_photos_in_common(two, scene, tmp_path):
    classes = ["beach", "city", "forest"]
    two.train(write_sample(tmp_path / "other", range(20, 25), classes), method="tiny")
    assert "no test photos in common" in scene("compare", 1, 3, status=1).err
    assert two.compare([1, 3], on=write_sample(tmp_path / "new", range(30, 32), classes)).images == 6


def test_photos_that_a_run_has_seen_are_never_compared(two, scene):
    two.train(method="tiny", all=True)
    two.evaluate(3, keep_duplicates=True)
    assert "saw every one" in scene("compare", 1, 3, status=1).err


@pytest.mark.parametrize(
    ("runs", "said"),
    [([1, 9], "no run 9"), ([1, "god"], "Did you mean 'good'"), ([1], "from 2"), ([1, "good"], "twice")],
)
def test_a_bad_comparison(two, scene, runs, said):
    assert said in scene("compare", *runs, status=2).err


def test_mistakes_are_the_matrix_off_its_diagonal(two, scene):
    outcome = scene("mistakes", "--json")
    scored, confidences = two.evaluation(), [row["confidence"] for row in outcome.json]
    assert "Run 2: tiny with knn on sample" in outcome.err and "evaluated now" in outcome.err
    assert len(confidences) > 1 and confidences == sorted(confidences, reverse=True)
    assert len(confidences) == sum(count for *_, count in scored.confused_pairs())
    for true, row in zip(scored.classes, scored.confusion, strict=True):
        for predicted, count in zip(scored.classes, row, strict=True):
            assert len(two.predictions(true=true.upper(), predicted=predicted)) == count
            assert len(two.mistakes(true=true, predicted=predicted)) == count * (true != predicted)
    assert scene("mistakes", "--limit", 1, "--json").json == outcome.json[:1]
    assert "Did you mean 'beach'" in scene("mistakes", "--true", "bech", status=2).err


def test_mistakes_are_of_the_test_split_whatever_was_scored_since(two):
    two.evaluate(split="train", keep_duplicates=True)
    assert len(two.predictions()) == 9 and len(two.predictions(split="train", keep_duplicates=True)) == 36


def test_with_no_test_split_val_is_scored_once(project, sample, tmp_path):
    for photo in sample.glob("*/*.jpg"):
        folder = tmp_path / "parts" / ("val" if photo.stem.endswith("0") else "train") / photo.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder)
    project.train(tmp_path / "parts", method="tiny")
    assert len(project.predictions()) == len(project.predictions()) == 6
    assert [each.split for each in project.show().evaluations] == ["val"]


def test_no_worse_than_goes_by_the_low_end_of_the_interval(two, scene):
    worst = -100 * scene("compare", 1, 2, "--json").json["tests"][0]["difference_interval"][0]
    assert "Passed" in scene("compare", 1, 2, "--no-worse-than", worst + 0.01).out
    assert "Failed" in scene("compare", 1, 2, "--no-worse-than", worst - 0.01, status=4).out
    (gate,) = scene("compare", 1, 2, "--no-worse-than", 0, "--json", status=4).json["gates"]
    assert (gate["run"], gate["passed"]) == (2, False)
    assert "percentage points" in scene("compare", 1, 2, "--no-worse-than", -1, status=2).err


def test_a_lost_class_is_named_and_fails_the_gate(scene, photos):
    scene("train", photos, "--method", "tiny")
    scene("train", photos, "--method", "tiny", "--dataset", "fewer", "--exclude", "city")
    outcome = scene("compare", 1, 2, "--no-worse-than", 99, status=4)
    assert "Run 2 does not know city." in outcome.out and "does on city" in outcome.out
    gained = scene("compare", 2, 1, "--no-worse-than", 99, "--json").json
    assert [run["missing_classes"] for run in gained["runs"]] == [["city"], []]


def test_a_class_whose_photos_a_run_has_seen_fails_the_gate(scene, photos, tmp_path):
    new = write_sample(tmp_path / "new", range(30, 34), ["beach", "city", "forest"])
    scene("train", photos, "--method", "tiny")
    shutil.copytree(new / "city", photos / "city", dirs_exist_ok=True)
    scene("train", photos, "--method", "tiny", "--all")
    found = scene("compare", 1, 2, "--on", new, "--no-worse-than", 99, "--json", status=4).json
    assert found["uncompared_classes"] == found["gates"][0]["unmeasured_classes"] == ["city"]


def test_a_model_that_accepts_nothing_fails_the_gate_and_is_exported_with_a_warning(scene, photos):
    scene("train", photos, "--method", "tiny")
    scene("train", "--method", "tiny", "--target-precision", 0.999)
    assert "accepts no answer" in scene("compare", 1, 2, "--no-worse-than", 99, status=4).out
    assert "accepts no answer" in scene("export", 2, "m.scene").err
    photo, model = min(photos.glob("*/*")), scenecli.load("m.scene")
    assert [model.classify(photo, min_confidence=least)[0].accepted for least in (None, 0)] == [False, True]
