import csv
import io
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scenecli.classifiers.knn import neighbours
from scenecli.cli.experiments import parse_grid
from scenecli.documents.curves import sweep_curve
from scenecli.errors import SceneError, UsageError
from scenecli.model.transform import Transform
from store.errors import StoreError

TEN_C = np.logspace(-5, 4, 10)


@pytest.mark.parametrize(("method", "grid"), [("tiny", {"k": range(1, 11)}), ("color", {"C": TEN_C})])
def test_ten_values_decode_each_training_photo_once_and_no_test_photo(added, decoded, monkeypatch, method, grid):
    fits, fit = [], Transform.fit
    monkeypatch.setattr(Transform, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    sweep = added.sweep(grid, method=method)
    assert decoded == {photo.hash: 1 for photo in added.images(split="train")}
    assert [trial.computed for trial in sweep.trials] == [36] + [0] * 9
    assert len(fits) == 1
    assert all(not added.show(trial.run).evaluations for trial in sweep.trials)


def test_one_search_serves_every_k(added, monkeypatch):
    queries, distances = [], neighbours._distances
    monkeypatch.setattr(neighbours, "_distances", lambda *given: queries.append(len(given[1])) or distances(*given))
    added.sweep({"k": range(1, 11)}, method="tiny")
    # Each photo once held out, and once for the training error.
    assert sum(queries) == 2 * 36


@pytest.mark.parametrize(
    "grid",
    [
        ["k=1,4,auto", "metric=euclidean,cosine", "size=3,2"],
        ["k=2,6", "augment=1,0", "normalize=true,false", "size=3"],
        ["method=color", "classifier=knn,svm", "k=1,7", "root=true,false", "bins=2"],
    ],
)
def test_each_trial_equals_the_run_that_its_command_trains(added, scene, sample, grid):
    method = [] if "method=color" in grid else ["--method", "tiny"]
    trials = scene("sweep", *method, *(f"--grid={axis}" for axis in grid), "--seed", 3, "--json").json["trials"]
    photos = sorted(sample.glob("*/*-00[01].jpg"))
    for trial in trials:
        shown = added.show(trial["run"])
        again = scene(*shlex.split(shown.command)[1:], "--json").json
        assert again["settings"] == shown.settings
        assert (again["validation_accuracy"], again["training_error"]) == (
            shown.validation_accuracy,
            shown.training_error,
        )
        ours, theirs = (added.model(run).classify(photos) for run in (shown.run, again["run"]))
        assert [each.confidence for each in ours] == pytest.approx([each.confidence for each in theirs], abs=1e-4)


def test_its_name_means_the_winner_but_never_the_default_run(added):
    trained = added.train(method="color")
    sweep = added.sweep({"size": [2, 16, 17]}, method="tiny", name="sizes")
    scores = [trial.validation_accuracy for trial in sweep.trials]
    assert scores[0] < scores[1] == scores[2]
    assert added.show("sizes").run == sweep.winner == sweep.trials[1].run
    assert added.show().run == trained.run


def test_runs_tags_and_experiments_share_no_name(two):
    two.tag(2, "prod")
    two.sweep({"k": [1]}, method="tiny", name="ks")
    for taken in ("good", "prod", "12"):
        with pytest.raises(UsageError):
            two.sweep({"k": [3]}, method="tiny", name=taken)
    for claim in (
        lambda: two.train(method="tiny", name="ks"),
        lambda: two.tag(1, "ks"),
        lambda: two.repeat(name="ks", method="tiny"),
    ):
        with pytest.raises(UsageError, match="stands for a sweep"):
            claim()
    two.rename(1, "sweep-1")
    assert two.sweep({"k": [3]}, method="tiny").name == "sweep-2"


def test_the_same_command_resumes(added, interrupt):
    interrupt("Trial 3/4: Fitting")
    with pytest.raises(KeyboardInterrupt):
        added.sweep({"k": [1, 3, 5, 7]}, method="tiny")
    assert [(row.status, row.trials) for row in added.runs()] == [("interrupted", 3)]
    resumed = added.sweep({"k": [1, 3, 5, 7]}, method="tiny")
    assert [trial.run for trial in resumed.trials] == [1, 2, 4, 5]
    assert [(row.status, row.trials) for row in added.runs()] == [("finished", 4)]
    assert added.sweep(name=resumed.name) == resumed


def test_a_running_sweep_cannot_be_started_twice(added, monkeypatch):
    seen = []

    def meddle(name, total=None):
        if name.startswith("Trial 2/2") and not seen:
            seen.append(added.runs()[0].status)
            with pytest.raises(StoreError, match="running now"):
                added.sweep({"k": [1, 3]}, method="tiny")

    monkeypatch.setattr(added.progress, "stage", meddle)
    assert added.sweep({"k": [1, 3]}, method="tiny").status == "finished"
    assert seen == ["running"]


def test_a_new_grid_keeps_the_trials_that_still_belong(added):
    added.sweep({"k": [1, 3]}, method="tiny", name="ks")
    assert [trial.run for trial in added.sweep({"k": [5, 3]}, method="tiny", name="ks").trials] == [3, 2]
    assert [trial.run for trial in added.experiment("ks-earlier-1").trials] == [1]


def test_trials_on_other_photos_are_not_ranked_together(project, photos):
    project.add(photos)
    first = project.sweep({"k": [1, 3]}, method="tiny", name="ks")
    Path(project.images(split="test")[0].path).unlink()
    assert project.sweep(name="ks") == first
    Path(project.images(split="train")[0].path).unlink()
    assert [trial.run for trial in project.sweep(name="ks").trials] == [3, 4]


def test_it_goes_on_past_a_failed_trial(added, scene):
    outcome = scene("sweep", "-m", "tiny", "--grid", "k=1000,1", "--csv")
    rows = list(csv.DictReader(io.StringIO(outcome.out)))
    assert [(row["k"], row["status"]) for row in rows] == [("1000", "failed"), ("1", "finished")]
    assert "Lower k" in rows[0]["error"] and "Trial 1/2 failed" in outcome.err
    assert [(row.run, row.status) for row in added.runs(status="failed")] == [(1, "failed")]
    assert "Every trial" in scene("sweep", "-m", "tiny", "--grid", "k=1000", "--name", "lost", status=1).err
    with pytest.raises(SceneError, match="no winner"):
        added.show("lost")


def test_a_setting_goes_to_the_methods_that_have_it(added):
    sweep = added.sweep({"method": ["tiny", "color"], "k": [1, 3]}, settings={"bins": 2})
    points = [{"method": "tiny", "k": 1}, {"method": "tiny", "k": 3}, {"method": "color"}]
    assert [trial.point for trial in sweep.trials] == points
    assert added.show(sweep.trials[2].run).settings["bins"] == 2


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--grid", "sise=2,3"], "Did you mean 'size'"),
        (["--grid", "k=1,0"], "at least 1"),
        (["--grid", "k=1,,3"], "KEY=A,B,C"),
        (["--grid", "k=1,3", "--set", "k=1"], "also fixed"),
        (["--grid", "k=1,3", "--set", "wrds=1"], "Unknown setting"),
        (["--grid", "classifier=knn,svn"], "Did you mean 'svm'"),
        (["--grid", "k=1,3", "--out", "plot.txt"], "must end in"),
        ([f"--grid={key}={','.join(map(str, range(2, 32)))}" for key in ("k", "size")], "limit is 500"),
        (["nameless"], "Unknown sweep"),
        ([], "needs values"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(added, scene, arguments, said):
    assert said in scene("sweep", "--method", "tiny", *arguments, status=2).err
    assert added.runs() == []


def test_grid_values_may_be_lists_and_words():
    assert parse_grid(["scales=[1,2],[4]", "assign=hard, soft", "C=0.1"]) == {
        "scales": [[1, 2], [4]],
        "assign": ["hard", "soft"],
        "C": [0.1],
    }


def test_a_sweep_named_in_scenes_toml(added, scene):
    config = Path("scenes.toml")
    config.write_text('[sweeps.small]\nmethod = "tiny"\ngrid = { tiny.size = [2, 4] }\nset = { k = 3 }\n')
    assert [trial["point"] for trial in scene("sweep", "small", "--json").json["trials"]] == [
        {"tiny.size": 2},
        {"tiny.size": 4},
    ]
    assert added.show("small").settings["k"] == 3
    assert len(scene("sweep", "small", "--grid", "k=1,3", "--json").json["trials"]) == 4
    config.write_text("[sweeps.small]\ngird = 1\n")
    assert "[sweeps.small]: Unknown key 'gird'. Did you mean 'grid'?" in scene("sweep", "small", status=2).err


def test_it_plots_in_the_terminal_and_to_a_file(added, scene):
    out = scene(
        "sweep", "-m", "tiny", "--grid", "k=1,3,9", "--grid", "size=2,4", "--name", r"$\no$", "--out", "k.png"
    ).out
    assert "Validation accuracy" in out and "size=4" in out and "winner" in out
    assert Image.open("k.png").format == "PNG"


def test_test_photos_are_opened_only_after_every_trial_is_trained(added, decoded):
    sweep = added.sweep({"size": [2, 3, 16]}, method="tiny", name="sizes", test=True)
    stages = added.progress.stages
    assert stages.index("Scoring") > max(place for place, stage in enumerate(stages) if "Fitting" in stage)
    assert [trial.accuracy for trial in sweep.trials] == [added.evaluate(trial.run).accuracy for trial in sweep.trials]
    assert sweep_curve(sweep).series == {
        "test": [(trial.point["size"], trial.accuracy) for trial in sweep.trials],
        "validation": [(trial.point["size"], trial.validation_accuracy) for trial in sweep.trials],
    }
    assert added.sweep(name="sizes", test=True) == sweep and len(added.show(1).evaluations) == 2


def test_test_scores_never_change_the_winner(added, scene):
    """The test photos get the labels that the worst trial gives them."""
    winner = added.sweep({"k": [1, 30], "size": [2, 16]}, method="tiny", name="sizes").winner
    worst = min(added.experiment("sizes").trials, key=lambda trial: trial.validation_accuracy)
    for answer in added.model(worst.run).classify([photo.path for photo in added.images(split="test")]):
        scene("label", answer.path, answer.label)
    assert "Test accuracy" in scene("sweep", "sizes", "--test").out
    sweep = added.experiment("sizes")
    accuracies = {trial.run: trial.accuracy for trial in sweep.trials}
    assert added.show("sizes").run == sweep.winner == winner and accuracies[winner] < max(accuracies.values())


def test_a_sweep_with_no_test_split_refuses_test_before_any_work(added, scene):
    scene("split", "--test", 0)
    assert "has no test photos" in scene("sweep", "--method", "tiny", "--grid", "k=1,3", "--test", status=1).err
    assert added.runs() == []


def test_lambda_is_a_key_like_any_other(added, scene):
    Path("scenes.toml").write_text("[svm]\nlambda = 0.01\n")
    assert scene("train", "--method", "color", "--json").json["settings"]["lambda"] == 0.01
    trials = scene("sweep", "--method", "color", "--grid", "lambda=0.001,0.002", "--test", "--json").json["trials"]
    assert [trial["point"] for trial in trials] == [{"lambda": 0.001}, {"lambda": 0.002}]
    assert "--set lambda=0.002" in added.show(3).command and "lambda_" not in scene("methods", "color").out
    assert "Give one" in scene("train", "--method", "color", "--set", "C=1", status=2).err


def test_settings_at_a_neutral_default_do_not_tell_trials_apart(added):
    """These are the keys by which the first release knew a trial."""
    first = ["blocks_x", "blocks_y", "bins", "gradients", "C", "root", "class_weight", "augment"]
    assert list(added.recipe("color").telling_settings()) == first
    assert added.recipe("color", None, {"normalize": False}).telling_settings()["normalize"] is False


def test_class_name_settings_tell_trials_apart_only_where_names_are_read(project):
    new = {"name_weight", "names", "compactness"}
    assert not new & set(project.recipe("dinov2", "logistic").telling_settings())
    assert "name_weight" in project.recipe("siglip", "logistic").telling_settings()
    assert "names" in project.recipe("siglip", "zero-shot").telling_settings()


def test_a_sweep_keeps_its_method_when_the_default_changes(added, tmp_path):
    (tmp_path / "scenes.toml").write_text('method = "color"')
    first = added.sweep({"C": [1, 10]}, name="costs")
    (tmp_path / "scenes.toml").write_text("")
    assert added.sweep(name="costs").trials == first.trials
