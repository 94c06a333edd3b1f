"""What each released format stored must open, list and classify as it did. scripts/released_formats.py made these."""

import json
import lzma
import os
from pathlib import Path

import pytest

import scenecli
from scenecli import Project
from scenecli.config import methods
from scenecli.images.sample import write_sample
from scenecli.model.model_file import VERSION
from scenecli.results import as_json
from store.database import REVISION

FORMATS = Path(__file__).parents[1] / "formats"
RELEASED = pytest.mark.parametrize("released", sorted(FORMATS.glob("store-*")), ids=lambda path: path.name)
# Disturbing the pixels, so that int8 rounds otherwise, moves these confidences by up to 0.005.
INT8_TOLERANCE = 0.02
LISTED = (
    "run",
    "name",
    "dataset",
    "method",
    "classifier",
    "status",
    "validation_accuracy",
    "accuracy",
    "tags",
    "settings",
)


def test_the_current_formats_have_their_files():
    assert (FORMATS / f"store-{REVISION}-model-{VERSION}").is_dir()


def stored(released):
    # The first fixture names neither its precision nor its model file.
    first = {"precision": "float32", "models": {"model.scene": 2}}
    return first | json.loads((released / "answers.json").read_text())


def usable_runs(answers):
    """By number. SCENE_SIGLIP asks for those that need SigLIP's 1.5 GB of weights."""
    return {run["run"]: run for run in answers["runs"] if run["method"] != "siglip" or "SCENE_SIGLIP" in os.environ}


@pytest.fixture
def opened(released, tmp_path):
    (tmp_path / ".scenes").mkdir()
    (tmp_path / ".scenes" / "scenes.db").write_bytes(lzma.decompress((released / "scenes.db.xz").read_bytes()))
    with Project(tmp_path, device="cpu", precision=stored(released)["precision"]) as project:
        yield project


def assert_same_answers(model, released, run):
    expected = stored(released)["classify"][str(run)]
    answers = model.classify(sorted(released.glob("probes/*/*")))
    assert [(each.label, each.unfamiliar) for each in answers] == [
        (each["label"], each["unfamiliar"]) for each in expected
    ]
    # In int8, another CPU's last bits can tip a rounding, and the layers above then round otherwise too.
    in_int8 = stored(released)["precision"] == "auto" and model.method in ("dinov2", "siglip", "clip+dinov2")
    tolerance = INT8_TOLERANCE if in_int8 else 0.01
    confidences = [each["confidence"] for each in expected]
    assert [each.confidence for each in answers] == pytest.approx(confidences, abs=tolerance)


@RELEASED
def test_a_released_store(released, opened):
    answers = stored(released)
    assert opened.status(check=True).problems == []
    listed = as_json(opened.runs())
    assert [[run[key] for key in LISTED] for run in listed] == [[run[key] for key in LISTED] for run in answers["runs"]]
    assert [[os.path.relpath(each.path), each.label, each.split] for each in opened.images()] == answers["images"]
    for run in usable_runs(answers):
        assert opened.show(run).evaluations[0].confusion == answers["confusion"][str(run)]
        assert_same_answers(opened.model(run), released, run)


@RELEASED
def test_a_released_store_recomputes_nothing(released, opened, monkeypatch):
    def recomputed(feature, *_):
        raise AssertionError(f"{type(feature).__name__} was computed again")

    for method in methods.METHODS:
        monkeypatch.setattr(methods.feature_type(method), "describe", recomputed)
        monkeypatch.setattr(methods.feature_type(method), "learn", recomputed, raising=False)
    write_sample(Path("photos"), range(13), ["beach", "city"])
    answers = stored(released)
    # The caches are ONNX Runtime's. Runs of the first format stay on it by themselves; others need a plain CPU.
    monkeypatch.setattr("scenecli.features.engines.engine.has_vnni", lambda: "0001" in released.name)
    for number in usable_runs(answers):
        assert opened.evaluate(number).confusion == answers["confusion"][str(number)]
    monkeypatch.setattr("scenecli.features.engines.engine.has_vnni", lambda: False)
    for run in usable_runs(answers).values():
        settings = {name: value for name, value in run["settings"].items() if value is not None}
        again = opened.train(method=run["method"], classifier=run["classifier"], settings=settings)
        assert opened.evaluate(again.run).accuracy == run["accuracy"]


@RELEASED
def test_a_released_model_file(released, tmp_path):
    answers = stored(released)
    with Project(tmp_path, device="cpu") as project:
        for name, run in answers["models"].items():
            if run in usable_runs(answers):
                assert_same_answers(scenecli.load(released / name, device="cpu"), released, run)
                assert_same_answers(project.model(project.import_(released / name).run), released, run)
