import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits

import scenecli
from scenecli import Project, SceneError, UsageError
from scenecli.config.runtime import Runtime
from scenecli.model.model_file import read_model, write_model


@pytest.fixture
def exported(project, sample):
    project.train(sample, method="color")
    project.export(1, "model.scene")
    return Path("model.scene").absolute()


def test_a_model_file_needs_no_store_and_names_no_path(scene, exported, sample, tmp_path_factory, monkeypatch):
    expected = [each | {"run": None} for each in scene("classify", sample, "--json").json]
    assert str(sample.parent).encode() not in exported.read_bytes()
    assert b"beach-0" not in exported.read_bytes()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert scene("classify", sample, "--model", exported, "--json").json == expected
    assert os.listdir() == []


def test_load_takes_paths_bytes_and_images_from_many_threads(exported, sample):
    model, path = scenecli.load(exported), sample / "city" / "city-000.jpg"
    with Image.open(path) as image:
        forms = [path, str(path), path.read_bytes(), image.copy()]
    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        answers = [each for (each,) in pool.map(model.classify, forms * 4)]
        assert all(library in threadpool_info() for library in before)
    assert len({(each.label, each.confidence) for each in answers}) == 1
    assert model.classify(b"not a photo")[0].error


def test_an_imported_model_is_the_default_and_remembers_what_it_saw(exported, sample, tmp_path):
    with Project(store=tmp_path / "other.db") as other:
        assert other.import_(exported, name="shipped").run == 1
        assert other.evaluate(on=sample).excluded == 36
        other.add(sample)
        assert other.evaluate().images == 9
        assert other.show().accuracy is None


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    extra=arrays.arrays(
        st.sampled_from(["f2", "f4", "f8", "u1", "i8", "?"]), arrays.array_shapes(min_dims=0, min_side=0)
    ),
    order=st.sampled_from("CF"),
    classes=st.lists(st.text(), min_size=3, max_size=3, unique=True),
)
def test_any_arrays_and_names_come_back(exported, extra, order, classes):
    content = read_model(exported, Runtime())
    old = content.model.classifier
    classifier = type(old)(replace(old.settings, C=1.0), replace(old.task, classes=classes), Runtime())
    fitted = content.model.fitted | {"extra": np.asarray(extra, order=order)}
    write_model(Path("again"), replace(content, model=replace(content.model, classifier=classifier, fitted=fitted)), {})
    back = read_model("again", Runtime())
    assert (back.model.classes, back.seen, back.run) == (classes, content.seen, content.run)
    np.testing.assert_array_equal(back.model.fitted["extra"], extra, strict=True)


def rewritten(path, change):
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    return safetensors.numpy.save(safetensors.numpy.load_file(path), metadata | change)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda path: path.read_bytes()[:-100], "damaged"),
        (lambda path: path.read_bytes()[:-5] + bytes(255 - byte for byte in path.read_bytes()[-5:]), "checksum"),
        (lambda path: path.read_bytes().replace(b"beach", b"bench"), "checksum"),
        (lambda path: path.read_bytes().replace(b'"header"', b'"heeder"'), "damaged"),
        (lambda path: rewritten(path, {"version": "!"}), "damaged"),
        (lambda path: b"", "damaged"),
        (lambda path: pickle.dumps(Trap()), "damaged"),
        (lambda path: safetensors.numpy.save({"w": np.zeros(3)}), "another program"),
        (lambda path: rewritten(path, {"version": "99"}), "newer release"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(scene, exported, damage, words):
    Path("bad").write_bytes(damage(exported))
    assert words in scene("import", "bad", status=1).err
    assert len(scene("runs", "--json").json) == 1
    assert not Path("ran").exists()


def test_a_bug_while_loading_is_not_blamed_on_the_file(exported, monkeypatch):
    monkeypatch.setattr("scenecli.model.model.Model.restore", lambda *_: {}["typo"])
    with pytest.raises(KeyError, match="typo"):
        scenecli.load(exported)


def test_carried_weights_cannot_land_outside_their_folder(exported, tmp_path):
    write_model(Path("bad"), read_model(exported, Runtime()), {"../../escaped": np.zeros(1, np.uint8)})
    with pytest.raises(SceneError, match="outside"):
        read_model("bad", Runtime(), tmp_path / "home")
    assert not (tmp_path / "escaped").exists()


def test_export_overwrites_nothing_but_an_earlier_export(project, exported, photos):
    project.export(1, exported)
    with pytest.raises(UsageError, match="left alone"):
        project.export(1, (photos / "city" / "city-000.jpg").rename("other.scene"))


def test_carried_weights_work_with_no_hub_and_other_weights_are_refused(project, sample, tmp_path):
    project.train(sample, method="dinov2", per_class=8)
    project.export(1, "whole.scene", with_weights=True)
    photo = sample / "city" / "city-000.jpg"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty"), "SCENE_STORE": "other.db"}
    script = f"import whole.scene\nclassify {photo} --jsonl"
    done = subprocess.run(
        [sys.executable, "-m", "scenecli", "shell"], input=script, env=offline, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["confidence"] == pytest.approx(
        project.classify(photo)[0].confidence
    )

    (tensors,) = tmp_path.glob("other.db.weights/*/*/*/model.safetensors")
    tensors.write_bytes(tensors.read_bytes()[:-4] + b"\0\0\0\0")
    with pytest.raises(SceneError, match="weights here differ"), Project(weights=tensors.parents[2]) as other:
        other.classify(photo)


def test_arrays_are_plain_numpy_files(project, sample):
    project.train(sample, method="spm", settings={"words": 20, "scales": [1], "alpha": 50, "idf": True, "levels": 1})
    project.export(arrays="out")
    written = {path.stem: np.load(path) for path in Path("out").iterdir()}
    assert (written["vocabulary"].shape, written["idf"].shape, written["levels"]) == ((20, 12), (20,), 1)
    assert written["features"].shape == (36, 100)
    assert written["classes"][written["labels"]].tolist() == [image.label for image in project.images(split="train")]


def test_a_network_s_model_holds_no_pixels(project, sample):
    project.train(sample, method="mlp", settings={"epochs": 1})
    assert project.model().decision.familiarity.references.shape == (36, 16 * 16 * 3 // 16)
    assert project.audit().dataset == "sample"


def test_features_of_another_version_are_refused(exported, monkeypatch):
    monkeypatch.setattr("scenecli.features.handmade.color.Color.version", 99)
    with pytest.raises(SceneError, match="another release"):
        scenecli.load(exported)
