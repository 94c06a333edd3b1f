"""A small random SigLIP stands in for the 1.5 GB one, which benchmarks/backbones.py checks."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
from PIL import Image

from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError
from scenecli.features.backbones import base as backbone
from scenecli.features.backbones import siglip
from scenecli.features.backbones.siglip import Siglip, SiglipSettings
from scenecli.progress import Progress

WORDS = {"<pad>": 0, "<unk>": 1, "a": 2, "beach": 3, "forest": 4}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    from safetensors.torch import save_file
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import SiglipConfig, SiglipModel

    tower = {"hidden_size": 128, "intermediate_size": 512, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    model = SiglipModel(SiglipConfig(text_config=tower | {"vocab_size": 5}, vision_config=tower))
    for parameter in model.eval().requires_grad_(False).parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    folder = tmp_path_factory.mktemp("weights")
    (folder / Siglip.repository).mkdir(parents=True)
    save_file(model.state_dict(), folder / Siglip.repository / "model.safetensors")
    tokenizer = Tokenizer(models.WordLevel(WORDS, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / Siglip.repository / "tokenizer.json"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(siglip, "WIDTH", 128)
        patch.setattr(siglip, "DEPTH", 2)
        patch.setenv("SCENE_CACHE", str(folder / "cache"))
        yield model, folder


@pytest.mark.parametrize(
    ("precision", "own_kernels", "tolerance"), [("float32", True, 1e-5), ("auto", True, 0.01), ("auto", False, 0.01)]
)
def test_photos_match_transformers(small, precision, own_kernels, tolerance):
    model, folder = small
    levels = np.random.default_rng(0).integers(256, size=(2, 224, 224, 3), dtype=np.uint8)
    theirs = model.vision_model(torch.from_numpy(levels).permute(0, 3, 1, 2) / 127.5 - 1).pooler_output
    feature = Siglip(SiglipSettings(), Runtime("cpu", precision, folder, own_kernels))
    ours = feature.describe(list(map(Image.fromarray, levels)), {})
    np.testing.assert_allclose(ours, torch.nn.functional.normalize(theirs), atol=tolerance)


def test_texts_match_transformers(small):
    model, folder = small
    feature = Siglip(SiglipSettings(), Runtime(weights=folder))
    ids = torch.tensor([[2, 3] + [0] * 62, [4] * 64, [0] * 64, [1] + [0] * 63])
    theirs = torch.nn.functional.normalize(model.text_model(ids).pooler_output)
    np.testing.assert_allclose(feature.embed_text(["A Beach", "forest " * 99, "", "\udcff"]), theirs, atol=1e-5)
    assert feature.embed_text([]).shape == (0, 128)


def test_the_image_tower_alone_stands_for_the_weights(small, tmp_path):
    assert_image_tower_suffices(Siglip(SiglipSettings(), Runtime("cpu", "float32", small[1])), tmp_path)


def assert_image_tower_suffices(whole, folder):
    ((place, content),) = whole.weight_files().items()
    assert len(content) < 0.9 * whole.weights.file(Progress()).stat().st_size
    (folder / place).parent.mkdir(parents=True)
    (folder / place).write_bytes(content)
    cut = type(whole)(whole.settings, replace(whole.runtime, weights=folder))
    assert cut.weights_id(Progress()) == whole.weights_id(Progress())
    photos = [Image.new("RGB", (9, 9), "teal")]
    expected = whole.describe(photos, {})
    with mock.patch.object(backbone, "_loaded", {}):
        np.testing.assert_array_equal(cut.describe(photos, {}), expected)
    np.testing.assert_array_equal(cut.weight_files()[place], content)
    with pytest.raises(SceneError, match=f"{whole.tensors_name} is missing"):
        cut.embed_text(["a beach"])
