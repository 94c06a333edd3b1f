"""What each released format stored must open, list and classify as it did. scripts/released_formats.py made these."""

import json
import lzma
import os
from pathlib import Path

import pytest

import scenecli
from scenecli import Project
from scenecli.model.model_file import VERSION
from scenecli.results import as_json
from store.database import REVISION

FORMATS = Path(__file__).parents[1] / "formats"
RELEASED = pytest.mark.parametrize("released", sorted(FORMATS.glob("store-*")), ids=lambda path: path.name)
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


def assert_same_answers(model, released, expected):
    answers = model.classify(sorted(released.glob("probes/*/*")))
    assert [(each.label, each.unfamiliar) for each in answers] == [
        (each["label"], each["unfamiliar"]) for each in expected
    ]
    assert [each.confidence for each in answers] == pytest.approx([each["confidence"] for each in expected], abs=0.01)


@RELEASED
def test_a_released_store(released, tmp_path):
    answers = json.loads((released / "answers.json").read_text())
    (tmp_path / ".scenes").mkdir()
    (tmp_path / ".scenes" / "scenes.db").write_bytes(lzma.decompress((released / "scenes.db.xz").read_bytes()))
    with Project(tmp_path, precision="float32") as project:
        assert project.status(check=True).problems == []
        listed = as_json(project.runs())
        assert [[run[key] for key in LISTED] for run in listed] == [
            [run[key] for key in LISTED] for run in answers["runs"]
        ]
        assert [[os.path.relpath(each.path), each.label, each.split] for each in project.images()] == answers["images"]
        for run, expected in answers["classify"].items():
            assert project.show(run).evaluations[0].confusion == answers["confusion"][run]
            assert_same_answers(project.model(run), released, expected)


@RELEASED
def test_a_released_model_file(released, project):
    expected = json.loads((released / "answers.json").read_text())["classify"]["2"]
    assert_same_answers(scenecli.load(released / "model.scene"), released, expected)
    assert_same_answers(project.model(project.import_(released / "model.scene").run), released, expected)
