"""CLIP with its real weights, against open_clip."""

import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import numpy as np
import open_clip
import pytest
import torch

import scenecli
from scenecli.config.hardware import has_vnni
from scenecli.errors import UsageError
from scenecli.features.backbones import base as backbone
from scenecli.features.backbones.clip import MODELS, Architecture, Clip, ClipSettings
from scenecli.progress import Progress
from tests.features.test_backbones import CPU, FLOAT32, ONNX, assert_independent, cosines, images  # noqa: F401

TEXTS = [
    "a photo of a beach.",
    "a photo of a beach",
    "a photo of a beach. at night",
    "a photo of a beach.",
    "  A Children's   ROOM,\n1,024 m²",
    "une cuisine équipée 🏔 山",
    "",
    "forest " * 99,
]


@pytest.fixture(scope="module")
def stock():
    weights = Clip(ClipSettings(), CPU).weights.file(Progress())
    model, _, transform = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", pretrained=str(weights))
    return model.eval().requires_grad_(False), transform


@pytest.mark.parametrize(
    ("runtime", "least"),
    # Without VNNI, the CPU's engine is ONNX Runtime.
    [(FLOAT32, 0.999999), (CPU, 0.998 if has_vnni() else 0.99), (ONNX, 0.99)],
    ids=["float32", "int8", "onnx"],
)
def test_photos_match_open_clip(stock, images, runtime, least):  # noqa: F811
    model, transform = stock
    # open_clip crops a photo to a square, where we squash it.
    squares = [image.resize((160, 160)) for image in images]
    theirs = model.encode_image(torch.stack([transform(square) for square in squares])).numpy()
    assert cosines(Clip(ClipSettings(), runtime).describe(squares, {}), theirs).min() > least


def test_tokens_match_open_clip():
    # The process shares one tokenizer, which must not be left padding.
    tokenizer = deepcopy(Clip(ClipSettings(), CPU).tokenizer(Progress()))
    tokenizer.enable_truncation(77)
    tokenizer.enable_padding(length=77)
    assert [tokenizer.encode(text).ids for text in TEXTS] == open_clip.tokenize(TEXTS).tolist()


def test_texts_match_open_clip(stock, monkeypatch):
    monkeypatch.setattr("scenecli.features.engines.causal_text._TEXTS_PER_BATCH", 5)
    feature = Clip(ClipSettings(), CPU)
    theirs = stock[0].encode_text(open_clip.tokenize([*TEXTS, "?"]), normalize=True)
    np.testing.assert_allclose(feature.embed_text([*TEXTS, "\udcff"]), theirs, atol=1e-5)
    assert feature.embed_text([]).shape == (0, 512)


def test_a_descriptor_depends_on_neither_batch_nor_order_nor_thread(images):  # noqa: F811
    assert_independent(Clip(ClipSettings(), CPU), images)


def test_the_table_of_models_agrees_with_open_clips():
    listed = {}
    for name, tag in open_clip.list_pretrained():
        source, shape = open_clip.get_pretrained_cfg(name, tag), open_clip.get_model_config(name)
        # open_clip fetches this one from LAION's own repository.
        mirror = "timm/vit_base_patch32_clip_256.datacompxl" if name == "ViT-B-32-256" else None
        if (repository := mirror or source.get("hf_hub", "").rstrip("/")) in MODELS:
            listed[repository] = Architecture(
                activation="quick_gelu" if source.get("quick_gelu") else "gelu",
                side=shape["vision_cfg"]["image_size"],
                depth=shape["vision_cfg"]["layers"],
                text_depth=shape["text_cfg"]["layers"],
                length=shape["embed_dim"],
            )
    assert listed == MODELS


@pytest.mark.parametrize("name", ["ViT-B-32", "../weights", ""])
def test_another_model_is_refused(name):
    with pytest.raises(UsageError, match="Unknown CLIP model"):
        Clip(ClipSettings(name), CPU)


def test_photos_and_texts_need_no_torch():
    script = """
import sys
from PIL import Image
from scenecli.features.backbones.clip import Clip, ClipSettings, Runtime
clip = Clip(ClipSettings(), Runtime("cpu"))
clip.describe([Image.new("RGB", (9, 9))], {}), clip.embed_text(["a beach"])
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "timm", "open_clip", "numba"} & set(loaded)


def test_verify_checks_both_towers(scene, sample):
    result = scene("verify", sample / "city" / "city-000.jpg", "--method", "clip", "--json").json
    assert [check["passed"] for check in result["checks"]] == [True, True]


def test_an_export_carries_only_the_image_tower_and_needs_no_other_weights(project, sample, tmp_path, monkeypatch):
    photos = sorted(sample.glob("*/*-000.jpg"))
    run = project.train(sample, method="clip", per_class=4).run
    project.export(run, "model.scene", with_weights=True)
    assert 350e6 < (tmp_path / "model.scene").stat().st_size < 360e6
    expected = project.model(run).classify(photos)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(backbone, "_loaded", {})
    assert [replace(each, run=run) for each in scenecli.load("model.scene").classify(photos)] == expected
