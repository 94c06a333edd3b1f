"""`scene export RUN model.onnx`, and the file as other programs meet it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import tifffile
from PIL import Image

from scenecli import Project
from scenecli.features.engines import graph
from scenecli.images.sample import draw_scene, write_sample
from scenecli.model import onnx_file
from scenecli.results import as_json
from tests.features.narrow_vgg import write_narrow_vgg

ROOT = Path(__file__).parents[2]
QUICK = ["--method", "dinov2", "--set", "size=56"]


@pytest.fixture(scope="module")
def shipped(tmp_path_factory, sample):
    """A folder with the default's model.onnx and model.json, and what `classify` makes of some awkward photos."""
    folder = tmp_path_factory.mktemp("shipped")
    draw_scene("city", 90).convert("L").save(folder / "grey.png")
    draw_scene("forest", 90).resize((2600, 1900)).save(folder / "huge.jpg")
    draw_scene("city", 91).resize((3000, 150)).save(folder / "panorama.jpg")
    draw_scene("desert", 90).save(folder / "stranger.jpg")
    exif = Image.Exif()
    exif[0x0112] = 6
    draw_scene("beach", 90).transpose(Image.Transpose.ROTATE_90).save(folder / "turned.jpg", exif=exif)
    with Project(folder, device="cpu") as project:
        answers = list(project.classify(sorted(folder.glob("*.*g")), run=project.train(sample).run))
        exported = project.export(1, folder / "model.onnx")
    (folder / "model.json").write_text(json.dumps(as_json(exported)))
    return folder, answers, exported


def assert_the_manual_works(language, command, shipped):
    folder, answers, _ = shipped
    code = re.search(f"```{language}\n(.*?)```", (ROOT / "docs/onnx.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    script = folder / f"manual.{'py' if language == 'python' else 'mjs'}"
    script.write_text(code)
    done = subprocess.run([command, script, *(each.path for each in answers)], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    _, labels, confidences, accepted = zip(
        *(line.split("\t") for line in done.stdout.decode().splitlines()), strict=True
    )
    assert [flag.lower() == "true" for flag in accepted] == [each.accepted for each in answers]
    for answer, label, confidence in zip(answers, labels, confidences, strict=True):
        if answer.accepted:
            assert (label, float(confidence)) == (answer.label, pytest.approx(answer.confidence, abs=0.03))
    assert {each.accepted for each in answers} == {True, False}
    return code


def test_the_manuals_python(shipped):
    assert len(assert_the_manual_works("python", sys.executable, shipped).splitlines()) <= 10


@pytest.mark.skipif("SCENE_NODE_MODULES" not in os.environ, reason="SCENE_NODE_MODULES is not set")
def test_the_manuals_javascript(shipped):
    (shipped[0] / "node_modules").symlink_to(os.environ["SCENE_NODE_MODULES"])
    assert_the_manual_works("js", "node", shipped)


def assert_standard_and_anonymous(path):
    content = Path(path).read_bytes()
    onnx.checker.check_model(content, full_check=True)
    model = onnx.load_from_string(content)
    assert {node.domain for node in model.graph.node} | {each.domain for each in model.opset_import} == {""}
    for tensor in model.graph.initializer:
        tensor.ClearField("raw_data")
    assert not re.search(r"\.py|\.jpg|\bsample|/", str(model))
    return model


def test_the_default_file(shipped):
    folder, _, exported = shipped
    model = assert_standard_and_anonymous(folder / "model.onnx")
    assert {each.key: json.loads(each.value) for each in model.metadata_props} == {
        "classes": ["beach", "city", "forest"],
        "calibrated": True,
    }
    agreement = exported.agreement
    assert (agreement.held_out, agreement.images, agreement.same_label) == (True, 9, 9)
    assert agreement.probability_gap < 0.01


def test_no_int8_sum_can_overflow_without_vnni(shipped):
    model = onnx.load(shipped[0] / "model.onnx")
    tensors = {each.name: each for each in model.graph.initializer}
    products = [node for node in model.graph.node if node.op_type == "MatMulInteger"]
    assert len(products) > 100
    for node in products:
        weights = onnx.numpy_helper.to_array(tensors[node.input[1]]).astype(np.int16)
        assert 255 * int(np.abs(weights[::2] + weights[1::2]).max()) < 2**15


def test_an_imported_run_gives_the_same_bytes_and_is_checked_on_drawn_scenes(scene, sample):
    scene("train", sample, *QUICK)
    assert "Of 9 held-out photos" in scene("export", 1, "first.onnx").out
    scene("export", 1, "model.scene")
    scene("import", "model.scene")
    assert "No held-out photos are at hand" in scene("export", 2, "second.ONNX").out
    assert Path("first.onnx").read_bytes() == Path("second.ONNX").read_bytes()
    assert "for other programs" in scene("import", "first.onnx", status=1).err


def test_several_labels(scene, sample):
    rows = [
        f"{photo},{photo.parent.name};{'built' if 'city' in photo.parts else 'wild'}" for photo in sample.glob("*/*")
    ]
    Path("tags.csv").write_text("\n".join(["path,labels", *sorted(rows)]))
    scene("train", "tags.csv", "--multi-label", *QUICK)
    exported = scene("export", 1, "model.onnx", "--json").json
    assert exported["agreement"]["same_label"] == exported["agreement"]["images"]
    labels = onnx_file.OnnxModel(Path("model.onnx").read_bytes())(np.asarray(draw_scene("forest", 90)))["labels"]
    assert np.array(exported["classes"])[labels].tolist() == ["forest", "wild"]


def test_a_released_model_in_float32(scene):
    scene("import", ROOT / "tests/formats/store-0001-model-1-int8/dinov2.scene")
    agreement = scene("export", 1, "model.onnx", "--precision", "float32", "--json").json["agreement"]
    assert agreement["same_label"] == agreement["same_accepted"] == agreement["images"] == 20
    assert agreement["probability_gap"] < 0.001


@pytest.mark.parametrize(
    "flags",
    [
        ["--method", "timm", "--classifier", "svm"],
        ["--method", "vgg16", "--set", "engine=numpy", "--weights", "narrow"],
        pytest.param(["--method", "best"], marks=pytest.mark.skipif("SCENE_SIGLIP" not in os.environ, reason="SigLIP")),
    ],
    ids=lambda flags: flags[1],
)
def test_other_backbones(scene, monkeypatch, flags):
    runtime = ["--precision", "float32"]
    if "narrow" in flags:
        write_narrow_vgg(monkeypatch, Path("narrow"))
        runtime += flags[-2:]
    scene("train", write_sample(Path("few"), range(5), ["beach", "city"]), *flags, *runtime[:2])
    exported = scene("export", 1, "model.onnx", "--json", *runtime)
    assert exported.json["agreement"]["same_label"] == exported.json["agreement"]["images"]
    assert exported.json["agreement"]["probability_gap"] < 0.005
    assert_standard_and_anonymous("model.onnx")


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--method", "color+dinov2", "--set", "dinov2.size=56"], "not color"),
        ([*QUICK, "--classifier", "knn"], "not knn"),
    ],
)
def test_other_methods_are_refused_by_name(scene, sample, flags, named):
    scene("train", sample, *flags)
    assert named in " ".join(scene("export", 1, "model.onnx", status=2).err.split())
    assert not os.path.exists("model.onnx")


@pytest.mark.parametrize("flags", [QUICK, ["--method", "timm", "--per-class", 2]])
def test_a_model_past_the_limit_is_refused(scene, sample, monkeypatch, flags):
    scene("train", sample, *flags)
    monkeypatch.setattr(graph, "MOST_BYTES", 10**6)
    assert "2 GB" in scene("export", 1, "model.onnx", status=1).err
    assert not os.path.exists("model.onnx")


def test_a_file_that_disagrees_does_not_replace_a_good_one(scene, sample, monkeypatch):
    scene("train", sample, *QUICK)
    scene("export", 1, "model.onnx")
    good, framed = Path("model.onnx").read_bytes(), onnx_file.add_framing
    monkeypatch.setattr(onnx_file, "add_framing", lambda graph, *others: graph.add("Abs", framed(graph, *others)))
    assert "was not written" in " ".join(scene("export", 1, "model.onnx", status=1).err.split())
    assert Path("model.onnx").read_bytes() == good


@pytest.mark.parametrize(
    ("deep", "flags", "status", "said"),
    [(45, [], 2, "deep samples"), (45, ["--bands", "3,2,1"], 2, "--bands"), (4, [], 0, "only 8-bit RGB")],
)
def test_deep_photos(scene, photos, deep, flags, status, said):
    for path in sorted(photos.glob("*/*"))[:deep]:
        tifffile.imwrite(path.with_suffix(".tif"), np.asarray(Image.open(path)).astype("u2") * 16, photometric="rgb")
        path.unlink()
    scene("train", photos, *QUICK, *flags)
    assert said in " ".join(scene("export", 1, "model.onnx", status=status).err.split())


def test_photos_that_are_gone_are_not_missed(scene, photos):
    scene("train", photos, *QUICK)
    shutil.rmtree(photos)
    assert not scene("export", 1, "model.onnx", "--json").json["agreement"]["held_out"]
