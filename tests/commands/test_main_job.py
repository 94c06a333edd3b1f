import io
import shlex
from pathlib import Path

import numpy as np
import pytest

from scenecli import SceneError, UsageError
from scenecli.images.sample import draw_scene, write_sample
from store import evaluations, runs

SMALL_SPM = {"words": 20, "scales": [1, 2], "alpha": 50}


def test_the_commands_print_their_fixed_json(scene, sample):
    added = scene("add", sample, "--json").json
    assert added["classes"] == ["beach", "city", "forest"]
    assert added["splits"] == {"train": 36, "val": 0, "test": 9}
    assert [added[key] for key in ("dataset", "added", "changed", "unchanged", "missing", "skipped")] == [
        "sample",
        45,
        0,
        0,
        0,
        [],
    ]

    extracted = scene("extract", "--method", "color", "--json").json
    assert (extracted["method"], extracted["computed"], extracted["cached"]) == ("color", 45, 0)

    trained = scene("train", "--method", "color", "--json").json
    assert [trained[key] for key in ("run", "method", "classifier", "computed", "cached")] == [1, "color", "svm", 0, 36]
    assert trained["settings"]["bins"] == 4
    assert trained["training_error"] < 0.1 < 0.8 < trained["validation_accuracy"]

    scored = scene("evaluate", "--json").json
    assert (scored["run"], scored["images"], scored["excluded"]) == (1, 9, 0)
    assert np.sum(scored["confusion"], axis=1).tolist() == [3, 3, 3]
    assert scored["accuracy"] == pytest.approx(np.trace(scored["confusion"]) / 9)
    assert list(scored["per_class"][0]) == ["class", "images", "accuracy", "precision", "f1"]

    (labelled,) = scene("classify", sample / "city" / "city-000.jpg", "--top", 2, "--json").json
    assert list(labelled) == [
        "path",
        "run",
        "label",
        "confidence",
        "unfamiliar",
        "top",
        "labels",
        "accepted",
        "score",
        "group",
    ]
    assert labelled["top"][0] == {"label": "city", "confidence": labelled["confidence"], "score": labelled["score"]}
    assert len(labelled["top"]) == 2

    (listed,) = scene("runs", "--json").json
    assert (listed["run"], listed["status"], listed["accuracy"]) == (1, "finished", scored["accuracy"])


def test_the_default_method_pays_only_for_new_photos(project, photos):
    first = project.train(photos)
    assert (first.method, first.computed) == ("clip+dinov2", 2 * 36)
    assert project.evaluate().accuracy == 1

    project.add(
        write_sample(photos.with_name("more"), range(20, 25), ["beach", "city"]), dataset="photos", split="train"
    )
    (photos / "city" / "city-001.jpg").rename(photos / "city" / "renamed.jpg")
    second = project.train()
    assert (second.computed, second.cached) == (2 * 10, 2 * 36)


def test_another_classifier_or_idf_describes_nothing_again(project, sample):
    project.train(sample, method="spm", settings=SMALL_SPM)
    project.progress.stages.clear()
    assert project.train(method="spm", classifier="knn", settings=SMALL_SPM | {"k": 1, "idf": True}).computed == 0
    assert not any(
        stage.startswith(("Sampling", "Extracting features", "Reading")) for stage in project.progress.stages
    )
    assert project.train(method="spm", settings=SMALL_SPM | {"words": 21}).computed == 36
    assert project.train(method="spm", settings=SMALL_SPM, seed=1).computed == 36


def test_extract_learns_the_vocabulary_that_train_wants(project, sample):
    project.add(sample)
    project.extract(method="spm", settings=SMALL_SPM, out="vectors.npz")
    assert project.train(method="spm", settings=SMALL_SPM).computed == 0
    with np.load("vectors.npz") as written:
        assert written["features"].shape == (45, 20 * 21)
        assert written["features"].sum(axis=1) == pytest.approx(1, abs=1e-5)
        assert [Path(path).parent.name for path in written["paths"]] == written["labels"].tolist()


def test_classify_gives_the_labels_that_evaluate_gave(project, sample):
    run = project.train(sample, method="tiny", classifier="logistic").run
    project.evaluate()
    store = project.open_store()
    stored = evaluations.predictions_of(store, evaluations.of_run(store, run)[0].id)
    paths = [each.path for each in stored]
    for labelled in (project.classify(paths), project.model().classify(paths)):
        assert [each.label for each in labelled] == [each.predicted for each in stored]
        assert [each.confidence for each in labelled] == pytest.approx([each.confidence for each in stored], abs=1e-5)


def test_the_test_photos_have_no_say_in_the_model(project, photos):
    first = project.train(photos, method="spm", settings=SMALL_SPM).run
    for number, image in enumerate(project.images(split="test")):
        draw_scene("desert", number).save(image.path)
    second = project.train(method="spm", settings=SMALL_SPM)
    assert second.computed == 0
    assert runs.model(project.open_store(), first) == runs.model(project.open_store(), second.run)


@pytest.fixture
def split_folders(tmp_path):
    def make(**numbers):
        for split, own in numbers.items():
            write_sample(tmp_path / "split" / split, own, ["beach", "city"])
        return tmp_path / "split"

    return make


def test_copies_of_training_photos_are_left_out_of_the_score(project, split_folders):
    project.train(split_folders(train=range(8), val=range(8, 11), test=[0, 8, 20, 21]), method="color")
    honest = project.evaluate()
    assert (honest.images, honest.excluded) == (4, 4)
    published = project.evaluate(keep_duplicates=True)
    assert (published.images, published.excluded) == (8, 0)
    assert project.evaluate(split="train", keep_duplicates=True).images == 16
    assert project.runs()[0].accuracy == honest.accuracy


def test_without_a_test_split_val_is_scored_and_said_to_be_used(project, split_folders):
    trained = project.train(split_folders(train=range(8), val=range(7, 11)), method="color")
    assert trained.details["images"] == {"train": 16, "val": 6}
    assert project.evaluate().split == "val"
    assert project.progress.said("used for tuning")
    assert project.runs()[0].accuracy is None


def test_another_source_joins_by_name_and_is_not_registered(project, sample, tmp_path):
    project.train(sample, method="color")
    other = write_sample(tmp_path / "other", range(30, 33), ["city", "desert"])
    (other / "city").rename(other / "CITY")
    scored = project.evaluate(on=other)
    assert scored.classes == ["beach", "city", "forest", "desert"]
    assert scored.unseen_classes == ["desert"]
    assert [row.accuracy for row in scored.per_class] == [None, 1, None, 0]
    assert [each.dataset for each in project.datasets()] == ["sample"]
    assert project.runs()[0].accuracy is None


def test_a_model_of_every_split_cannot_be_scored_on_its_test_photos(project, sample):
    assert project.train(sample, method="color", all=True).details["images"]["train"] == 45
    with pytest.raises(SceneError, match="saw every one"):
        project.evaluate()


def test_a_reused_vocabulary_counts_its_photos_as_seen(project, sample):
    project.train(sample, method="spm", settings=SMALL_SPM, all=True, name="lender")
    assert project.train(method="spm", settings=SMALL_SPM | {"vocabulary": "lender"}).computed == 0
    with pytest.raises(SceneError, match="saw every one"):
        project.evaluate()
    with pytest.raises(UsageError, match="words=20"):
        project.train(method="spm", settings=SMALL_SPM | {"vocabulary": 1, "words": 30})


def test_the_default_run_belongs_to_the_current_dataset(project, sample, photos):
    project.train(sample, method="tiny", per_class=4)
    project.add(photos)
    with pytest.raises(SceneError, match="No model has been trained on photos"):
        project.evaluate()
    assert project.evaluate(dataset="sample").run == 1


def test_too_few_photos_give_no_confidence(scene, tmp_path):
    few = write_sample(tmp_path / "few", range(1), ["beach", "city"])
    outcome = scene("train", few, "--method", "color", "--json")
    assert outcome.json["validation_accuracy"] is None
    assert "Only one training photo: beach, city" in outcome.err
    assert scene("classify", few / "city", "--json").json[0]["confidence"] is None
    assert "too few photos" in scene("classify", few).err


def test_unreadable_files_are_reported_and_the_rest_classified(scene, photos, monkeypatch):
    scene("train", photos, "--method", "tiny")
    Path("page.jpg").write_text("<html>")
    monkeypatch.setattr("sys.stdin", io.StringIO("page.jpg\r\n\nphotos/city/city-000.jpg\ngone.jpg\n"))
    page, city, gone = scene("classify", "-", "--json", status=3).json
    assert list(page) == ["path", "label", "error"]
    assert (page["label"], gone["label"], city["path"]) == (None, None, "photos/city/city-000.jpg")
    assert len(scene("classify", "photos/beach", "--jsonl").out.splitlines()) == 15


def test_show_prints_a_command_that_trains_the_same_model(scene, project, sample):
    scene(
        "train",
        sample,
        "--method",
        "color+tiny",
        "--set",
        "bins=3",
        "--set",
        "augment=1",
        "--seed",
        4,
        "--per-class",
        9,
    )
    Path("scenes.toml").write_text("[tiny]\nsize = 8\n")
    scene(*shlex.split(scene("show", "--json").json["command"])[1:])
    assert runs.model(project.open_store(), 1) == runs.model(project.open_store(), 2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--method", "smp"], "Did you mean 'spm'"),
        (["--method", "spm", "--set", "word=3"], "Did you mean 'words'"),
        (["--method", "spm", "--set", "words=many"], "words must be a whole number"),
        (["--method", "spm", "--set", "words"], "KEY=VALUE"),
        (["--method", "spm", "--set", "words=3000", "--set", "alpha=2"], "words"),
        (["--method", "spm+sift", "--set", "words=30"], "spm.words or sift.words"),
        (["--method", "tiny", "--set", "k=37"], "k"),
        (["--method", "tiny", "--classifier", "svm-intersection"], "Intersection compares histograms"),
        (["--method", "color", "--set", "blocks_y=130", "--set", "blocks_x=1"], "blocks"),
        (["--method", "color+cnn"], "cannot be joined"),
        (["--method", "tiny", "--name", "12"], "cannot be a name"),
        (["--method", "tiny", "--device", "tpu"], "device"),
        (["--mehtod", "tiny"], "--method"),
    ],
)
def test_a_wrong_argument_gets_one_line_before_any_work(scene, sample, arguments, words):
    outcome = scene("train", sample, *arguments, status=2)
    (said,) = [line for line in outcome.err.splitlines() if not line.startswith("Reading:")]
    assert words in said
    assert scene("runs", "--json").json == []


def test_a_dry_run_stores_nothing(scene, sample):
    plan = scene("train", sample, "--method", "cnn", "--dry-run", "--json").json
    assert plan["layers"][-1]["shape"] == [3]
    assert "Convolutional" in scene("train", "--method", "cnn", "--dry-run").out
    assert scene("train", "--method", "color", "--dry-run", "--json").json["length"] == 1024
    assert not Path(".scenes").exists()


def test_verify_reports_each_check(scene, sample):
    result = scene("verify", sample / "city" / "city-000.jpg", "--method", "color", "--method", "spm", "--json").json
    assert result["passed"]
    assert {check["method"] for check in result["checks"]} == {"color", "spm"}


def test_the_demo_calls_its_sample_a_sample(scene):
    outcome = scene("demo", "--method", "color")
    assert "is a sample of drawn scenes" in outcome.out
    assert "Mean per class" in outcome.out
    assert "scenes.db classify" in outcome.out


def test_mistakes_are_scored_again_after_labels_change(project, sample):
    project.train(sample, method="color")
    right = next(row for row in project.predictions(true="beach", predicted="beach"))
    project.label([right.path], "city")
    assert right.path in [row.path for row in project.mistakes()]
    project.mistakes()
    assert len(project.show().evaluations) == 2


def test_a_model_is_not_scored_on_its_own_guesses(scene, sample):
    scene("train", sample, "--method", "color")
    Path("guesses.csv").write_text(scene("classify", sample, "--csv").out)
    assert "a model's guess" in scene("evaluate", "--on", "guesses.csv", status=1).err
