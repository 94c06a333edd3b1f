import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from scenecli import SceneError, UsageError
from scenecli.analysis import label_metrics
from tests.tagged_photos import draw, write_list


@pytest.mark.parametrize("seed", range(5))
def test_the_figures_are_scikit_learns_with_tied_scores(seed):
    rng = np.random.default_rng(seed)
    true = rng.random((60, 4)) < [0.1, 0.3, 0.6, 1]
    scores = np.round(true + rng.normal(size=true.shape), seed % 2)
    rows = label_metrics.label_scores("abcd", true, given := scores > 0.5, scores)
    expected = np.transpose(metrics.precision_recall_fscore_support(true, given))
    np.testing.assert_allclose([(row.precision, row.recall, row.f1, row.images) for row in rows], expected)
    assert label_metrics.mean_average_precision(rows) == pytest.approx(metrics.average_precision_score(true, scores))
    assert label_metrics.macro_f1(rows) == pytest.approx(metrics.f1_score(true, given, average="macro"))


def test_evaluate_scores_just_what_classify_answers(project, tagged, scene):
    project.train(tagged, method="tiny")
    scored, rows = scene("evaluate", "--json").json, project.images(split="test")
    answers, classes = project.classify([row.path for row in rows]), scored["classes"]
    true = [[name in row.label for name in classes] for row in rows]
    given = [[name in each.labels for name in classes] for each in answers]
    sure = [[{guess.label: guess.confidence for guess in each.top}[name] for name in classes] for each in answers]
    assert 0 < scored["exact_match"] < 1
    assert scored["exact_match"] == pytest.approx(metrics.accuracy_score(true, given))
    assert scored["macro_f1"] == pytest.approx(metrics.f1_score(true, given, average="macro"))
    assert scored["mean_average_precision"] == pytest.approx(metrics.average_precision_score(true, sure))
    assert "accuracy" not in scored
    assert project.runs()[0].accuracy == scored["exact_match"]
    assert "accuracy is exact match" in " ".join(scene("runs").out.split())


def test_mistakes_name_the_label_at_fault_and_the_evaluation_is_reused(trained, scene):
    (mistake,) = trained.mistakes()
    assert (mistake.true, mistake.predicted, mistake.missed, mistake.extra) == (["blue", "red"], ["red"], ["blue"], [])
    assert [len(trained.mistakes(true=name)) for name in ("Blue", "red")] == [1, 0]
    assert len(trained.predictions(true="red")) == 13
    assert len(trained.show().evaluations) == 1
    (row,) = csv.DictReader(io.StringIO(scene("mistakes", "--csv").out))
    assert (row["true"], row["missed"], row["extra"]) == ("blue;red", "blue", "(none)")
    assert "blue;red  red" in scene("mistakes").out
    assert "no confusion matrix" in scene("view", "confusion", status=2).err


def test_few_photos_unseen_labels_and_relatives_are_owned_up_to(trained, scene):
    rows = [(draw(Path(f"new/{n}.png"), ["red"], 700 + n), ["RED", "dog"][: 1 + n % 2], "test") for n in range(6)]
    source = write_list(Path("new.csv"), [*rows, ("tagged/003.png", ["red"], "test")])
    scored = trained.evaluate(on=source, multi_label=True)
    assert (scored.images, scored.excluded, scored.exact_match) == (6, 1, 0.5)
    assert (scored.unseen_classes, scored.untested_classes) == (["dog"], ["blue", "green"])
    assert (scored.macro_f1, scored.mean_average_precision) == (0.5, 0.75)
    assert scored.mean_average_precision_interval[0] < 0.4
    printed = scene("evaluate", "--on", source, "--multi-label").out
    assert all(words in printed for words in ("50% of 6", "no photos of blue, green", "dog, counted as missed"))


def test_a_source_of_the_other_kind(trained, tagged):
    for number in range(12):
        name = ("blue", "red")[number % 2]
        draw(Path("folders", name, f"{number}.png"), [name], 800 + number)
    assert trained.evaluate(on="folders").exact_match == 1
    assert trained.progress.said("one label each")

    trained.train("folders", method="color")
    with pytest.raises(SceneError, match="should get several or none"):
        trained.evaluate(2, on=tagged)
    with pytest.raises(SceneError, match="cannot be compared"):
        trained.compare([1, 2], on="folders")
    singles = write_list(
        Path("singles.csv"), [("tagged/001.png", ["blue"], "test"), ("tagged/003.png", ["red"], "test")]
    )
    assert trained.evaluate(2, on=singles, multi_label=True).classes == ["blue", "red"]


def test_compare_and_report_pair_the_photos(trained, scene):
    trained.train(method="tiny")
    comparison, scored = trained.compare([1, 2]), [trained.evaluation(run) for run in (1, 2)]
    for place, (run, own) in enumerate(zip(comparison.runs, scored, strict=True)):
        assert (run.accuracy, run.mean_average_precision) == (own.exact_match, own.mean_average_precision)
        assert run.macro_f1 == pytest.approx(own.macro_f1)
        assert [row.f1[place] for row in comparison.per_class] == pytest.approx([row.f1 for row in own.per_class])
    assert comparison.tests[0].difference == pytest.approx(scored[1].exact_match - scored[0].exact_match)
    assert "F1 of label" in scene("compare", 1, 2, "--no-worse-than", 0, status=4).out

    page = Path(trained.report([1, 2], out="report.html").out).read_text(encoding="utf-8")
    assert "Mean average precision" in page
    assert "Confusion" not in page
    assert "[&#34;" not in page


def test_sweeps_and_repeats_say_what_they_measure(trained, scene):
    swept = scene("sweep", "--grid", "method=color,tiny", "--test", "--out", "sweep.svg")
    assert "exact match" in swept.out
    assert {run.classifier for run in trained.runs(expand=True)} == {"logistic"}
    assert trained.leaderboard(trained.runs())[0].method == "color"

    repeat = trained.repeat(folds=3, method="color", name="folds")
    assert len(repeat.predictions) == 113
    assert [each.label for each in repeat.predictions if each.path.endswith("004.png")] == [["blue", "green"]]
    assert repeat.sizes[0].mean_average_precision > 0.95
    assert repeat.sizes[0].mean_class_accuracy is None
    assert "Macro F1" in scene("repeat", "--draws", 2, "--train", "30,60", "--method", "color").out
    assert "Exact match" in Path(trained.report(["folds"], out="report.html").out).read_text(encoding="utf-8")
    with pytest.raises(UsageError, match="Leave out --per-class"):
        trained.repeat(train=5, per_class=True, method="color")


def test_each_figure_says_what_it_measures(scene, tagged):
    names = [line.split("  ")[0] for line in scene("train", tagged, "--method", "tiny").out.splitlines()[:3]]
    assert names == ["Validation mean average precision", "Validation macro F1", "Validation exact match"]
    assert re.search(r"Run 1: mean average precision \d+% on \d+ photos of the test split\.", scene("evaluate").out)
    assert "Confidence in all labels" in scene("mistakes").out
    scene("train", "--method", "color")
    compared = scene("compare", 1, 2, "--no-worse-than", 50).out
    assert "than run 1 by exact match." in compared.splitlines()[0]
    assert "points worse than run 1 by exact match." in compared
    scene("report", 1, 2, "-o", "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "than run 1 by exact match." in page and "by class" not in page
