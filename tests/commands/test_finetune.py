"""train --finetune, on real backbones and tiny photos."""

import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import scenecli
from scenecli import Progress
from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError, UsageError
from scenecli.features.backbones.clip import Clip, ClipSettings
from scenecli.features.backbones.dinov2 import Dinov2, Dinov2Settings
from scenecli.features.unit import unit_rows
from scenecli.jobs.training import finetune
from scenecli.jobs.training.selection import Selection, holdouts
from scenecli.model.extractor import Extractor
from scenecli.model.familiarity import Familiarity, Judges
from scenecli.tui.form import Form
from scenecli.user_cache import TUNED, cache_folder
from store.images import Photo

QUICK = {"size": 28, "blocks": 1, "epochs": 3, "token_share": 1, "learning_rate": 3e-4}


@pytest.fixture(scope="session")
def tinted(tmp_path_factory):
    """Noise in two faint tints, which the frozen backbone tells apart poorly: 90 photos to train on, and 20 to test."""
    folder, rng = tmp_path_factory.mktemp("drawn") / "tinted", np.random.default_rng(0)
    for split, count in (("train", 45), ("test", 10)):
        for name, tint in (("red", (9, 0, 0)), ("blue", (0, 0, 9))):
            (folder / split / name).mkdir(parents=True)
            for number in range(count):
                noise = rng.integers(40, 200, (28, 28, 1)) + rng.integers(0, 20, (28, 28, 3)) + tint
                Image.fromarray(noise.astype(np.uint8)).save(folder / split / name / f"{number}.png")
    return folder


@pytest.fixture
def tune(project, tinted, monkeypatch):
    """Fine-tunes, and keeps the tuned model unless `judged`."""

    def run(judged=False, **settings):
        with monkeypatch.context() as patch:
            if not judged:
                patch.setattr(finetune, "is_better", lambda *figures: True)
            return project.train(tinted, method="dinov2", finetune=True, settings=QUICK | settings)

    return run


class Interrupting(Progress):
    def epoch(self, epoch):
        if epoch.epoch == 2:
            raise KeyboardInterrupt


def tuned_folders():
    return {folder.name for folder in (cache_folder() / TUNED).glob("*")}


def test_a_tuned_model_learns_and_works_like_any_other(project, tune, tinted, tmp_path):
    trained = tune()
    report, shown = trained.details["finetuning"], project.show(trained.run)
    assert [epoch["epoch"] for epoch in shown.epochs] == [1, 2, 3]
    assert shown.epochs[-1]["loss"] < shown.epochs[0]["loss"]
    assert report["photos"] == trained.details["validation_images"] >= 20
    assert trained.details["calibrated"]
    # Each photo is described by the frozen backbone and again by the tuned one.
    assert trained.computed == 2 * 90
    assert "--set finetune=true --set blocks=1 --set epochs=3" in shown.command

    tests = sorted((tinted / "test").glob("*/*.png"))
    own = project.model(trained.run).classify(tests)
    assert np.mean([answer.label == path.parent.name for answer, path in zip(own, tests, strict=True)]) >= 0.8
    project.export(trained.run, tmp_path / "tuned.scene")
    assert [answer.top for answer in scenecli.load("tuned.scene").classify(tests)] == [answer.top for answer in own]
    assert sum(answer.unfamiliar for answer in own) <= 5
    assert project.explain(tests[0], run=trained.run).label == own[0].label

    project.export(trained.run, tmp_path / "tuned.onnx")
    session, classes = onnxruntime.InferenceSession("tuned.onnx"), trained.details["classes"]
    for path, answer in zip(tests, own, strict=True):
        (shares,) = session.run(["probabilities"], {"image": np.asarray(Image.open(path))})
        assert shares[classes.index(answer.label)] == pytest.approx(answer.confidence, abs=0.1)

    code = "import scenecli, sys; scenecli.load('tuned.scene', device='cpu').classify(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, tests[0]], capture_output=True, text=True, check=True)
    assert "torch" not in loaded.stdout.split()

    assert report["weights"] in tuned_folders()
    project.remove(runs=[trained.run])
    assert report["weights"] not in tuned_folders()


def test_an_onnx_file_holds_the_tuned_backbone(project, tune):
    agreement = project.export(tune().run, "tuned.onnx").agreement
    assert agreement.images == 20 and agreement.same_label >= 19 and agreement.probability_gap < 0.03


def test_the_frozen_model_is_kept_when_tuning_does_harm(project, tune, tinted, scene):
    before = tuned_folders()
    trained = tune(judged=True, learning_rate=1, epochs=1)
    report = trained.details["finetuning"]
    assert not report["kept"]
    assert report["tuned"]["loss"] > report["frozen"]["loss"]
    assert project.progress.said("stays frozen")
    assert "frozen model is kept" in scene("show", trained.run).out
    assert tuned_folders() == before
    plain = project.train(method="dinov2", settings={"size": 28})
    assert plain.settings == trained.settings and "finetune=true" not in scene("runs").out
    assert plain.validation_accuracy == trained.validation_accuracy
    # Each photo was also described by the backbone that was then discarded.
    assert trained.computed + trained.cached == 2 * plain.cached
    assert np.array_equal(project.model(plain.run).fitted["weights"], project.model(trained.run).fitted["weights"])


@pytest.mark.parametrize(("accuracy", "loss", "kept"), [(0.89, 0.2, True), (0.85, 0.2, False), (0.95, 0.4, False)])
def test_a_lower_loss_wins_unless_accuracy_clearly_falls(accuracy, loss, kept):
    assert finetune.is_better({"accuracy": accuracy, "loss": loss}, {"accuracy": 0.9, "loss": 0.3}, 100) == kept


def test_the_same_command_goes_on_after_an_interruption_and_ends_alike(project, tune):
    notes, project.progress = project.progress, Interrupting()
    with pytest.raises(KeyboardInterrupt):
        tune()
    assert "fine-tuning checkpoints" in [each.what for each in project.gc(dry_run=True).unused]
    project.progress = notes
    resumed = tune()
    assert [stage for stage in notes.stages if "epoch" in stage] == ["Fine-tuning, epoch 3 of 3"]
    assert not list(project.open_store().beside("finetuning").iterdir())
    unbroken = tune()
    assert resumed.details["finetuning"] == unbroken.details["finetuning"]
    assert project.show(resumed.run).epochs == project.show(unbroken.run).epochs


def test_gc_frees_the_checkpoint_of_an_abandoned_run(project, tune):
    project.progress = Interrupting()
    with pytest.raises(KeyboardInterrupt):
        tune()
    assert "fine-tuning checkpoints" in [each.what for each in project.gc().unused]
    assert not project.open_store().beside("finetuning").exists()


def test_several_labels_are_tuned_with_a_loss_for_each(project, tinted, tmp_path):
    paths = sorted((tinted / "train").glob("*/*.png"))
    rows = [f"{path},{'red;warm' if path.parent.name == 'red' else 'blue'},train" for path in paths]
    (tmp_path / "tags.csv").write_text("\n".join(["path,labels,split", *rows]))
    # A precision that is out of reach withholds every label, and must not count against the tuned backbone.
    trained = project.train(
        "tags.csv", method="dinov2", finetune=True, settings=QUICK, multi_label=True, target_precision=0.99
    )
    first, *_, last = project.show(trained.run).epochs
    assert last["loss"] < first["loss"]
    assert trained.details["finetuning"]["tuned"]["accuracy"] > 0.7
    assert list(trained.details["several_labels"]["labels"]) == ["blue", "red", "warm"]


def test_a_full_disk_is_named_before_any_epoch(project, tune, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(SceneError, match=r"Fine-tuning needs 4\d MB on the disk"):
        tune()


def test_too_few_photos_give_the_frozen_model_and_say_why(scene, sample):
    arguments = shlex.split("--method dinov2 --set size=28 --finetune --json")
    outcome = scene("train", sample, *arguments)
    assert "only 12 can be held out" in outcome.json["details"]["finetuning"]["reason"]
    assert "stays frozen" in outcome.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--finetune --method fisher", "fisher cannot be fine-tuned"),
        ("--finetune --method best", "siglip cannot be fine-tuned"),
        ("--finetune --method dinov2+color", "color cannot be fine-tuned"),
        ("--finetune --classifier knn", "not with knn"),
        ("--finetune --set blocks=13", "at most 12 for dinov2"),
        ("--set blocks=2", "Add --finetune"),
        ("--finetune --set finetune=false", "disagree"),
    ],
)
def test_what_cannot_be_tuned_is_refused_before_any_work(scene, sample, tmp_path, flags, message):
    assert message in scene("train", sample, *flags.split(), status=2).err
    assert not (tmp_path / ".scenes").exists()


def test_the_settings_come_from_scenes_toml_and_the_form(project, tmp_path, sample):
    project.add(sample)
    (tmp_path / "scenes.toml").write_text("[finetune]\nepochs = 7\n")
    assert "epochs" not in project.recipe().settings()

    def answer(form, key, text):
        return form.answered(next(each for each in form.entries() if each.setting.key == key), text)

    form = answer(answer(Form.begin(project).on(project.datasets()[0]), "finetune", "true"), "blocks", "2")
    assert {each.setting.key: each.value for each in form.entries()}["epochs"] == 7
    assert {"--finetune", "blocks=2"} <= set(form.arguments())
    assert answer(form, "finetune", "false").settings == {}


def test_sweeps_and_folds_tune_each_run_on_its_own_photos(project, tinted):
    project.add(tinted)
    settings = QUICK | {"epochs": 1}
    swept = project.sweep({"finetune": [False, True]}, method="dinov2", settings=settings)
    assert {trial.point["finetune"]: len(project.show(trial.run).epochs) for trial in swept.trials} == {
        False: 0,
        True: 1,
    }
    with pytest.raises(UsageError, match="Add --finetune"):
        project.sweep({"blocks": [1, 2]}, method="dinov2")

    before = tuned_folders()
    folds = project.repeat(folds=3, method="dinov2", settings=settings | {"finetune": True})
    details = [project.show(draw.run).details for draw in folds.draws]
    assert [draw.finetuned for draw in folds.draws] == [own["finetuning"]["kept"] for own in details]
    assert all(20 <= own["finetuning"]["photos"] < own["images"]["train"] < 80 for own in details)
    assert tuned_folders() == before


def test_held_out_photos_take_their_relatives_and_are_never_guesses():
    def photo(number, label, unit, guessed=False):
        origin = "suggested" if guessed else "source"
        return Photo(number, f"{number}.png", f"{number:064x}", label=label, label_origin=origin, unit=unit)

    train = [photo(number, "ab"[number // 3 % 2], f"burst {number // 3}", number % 3 == 0) for number in range(150)]
    train += [photo(200 + number, f"lone {number}", f"alone {number}") for number in range(9)]
    selection = Selection(train, [])
    selection = replace(selection, unlearned=finetune.unlearned_units(selection, seed=0))
    (holdout,) = holdouts(selection, 0, None, 0)
    assert [train[row] for row in holdout.held] == selection.held
    assert [train[row] for row in holdout.fit] == selection.learned
    assert len(selection.held) >= 20
    assert not any(each.guessed for each in selection.held)
    assert not {each.unit for each in selection.held} & {each.unit for each in selection.learned}
    assert {each.label for each in selection.learned} == {each.label for each in train}


@pytest.mark.parametrize("outsiders", [0, 100])
def test_the_unknown_threshold_comes_from_photos_that_were_not_learned(outsiders):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(4, 64))

    def photos(count, spread):
        return (centres[np.arange(count) % 4] + spread * rng.normal(size=(count, 64))).astype(np.float32)

    vectors, rows, new = np.concatenate([photos(600, 0.4), photos(100, 0.6)]), np.arange(700), photos(1000, 0.6)
    naive = Familiarity.fit(vectors[:600], rows[:600] % 4, rows[:600], root=False)
    judged = Familiarity.fit(vectors, rows % 4, rows, root=False, judges=Judges(rows[600:], outsiders))
    assert naive.unfamiliar(new).mean() > 0.5
    assert 0.01 < judged.unfamiliar(new).mean() < 0.12
    assert len(judged.references) == 700 - outsiders


@pytest.mark.parametrize(
    ("kind", "settings", "width"), [(Dinov2, Dinov2Settings(size=56), 384), (Clip, ClipSettings(), 768)]
)
def test_every_engine_runs_the_changed_weights(kind, settings, width, sample):
    rng = np.random.default_rng(0)
    shapes = {"blocks.11.attn.qkv.weight": (3 * width, width), "blocks.10.mlp.fc2.weight": (width, 4 * width)}
    changes = {name: rng.normal(0, 0.03, shape).astype(np.float16) for name, shape in shapes.items()}

    def described(codebook, **runtime):
        extractor = Extractor("backbone", kind(settings, Runtime(device="cpu", **runtime)), codebook, None)
        return unit_rows(np.stack(extractor.describe_batch([min(sample.glob("*/*"))])))[0]

    exact = described(changes, precision="float32")
    frozen_gap = 1 - exact @ described({}, precision="float32")
    assert frozen_gap > 0.03
    for own_kernels in (True, False):
        assert 1 - exact @ described(changes, own_kernels=own_kernels) < frozen_gap / 5
