"""A small random SigLIP stands in for the 1.5 GB one, which benchmarks/backbones.py checks."""

import numpy as np
import pytest
import torch
from PIL import Image

from scenecli.config.runtime import Runtime
from scenecli.features.backbones import siglip
from scenecli.features.backbones.siglip import Siglip, SiglipSettings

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
    assert all(path == folder / place for place, path in feature.weight_files().items())
    assert len(feature.weight_files()) == 2
