"""The pieces that an exported graph is made of, each against the code that it stands for."""

import numpy as np
import onnxruntime
import pytest
from PIL import Image

from scenecli.config.runtime import Runtime
from scenecli.features.backbones.clip import Clip, ClipSettings
from scenecli.features.backbones.siglip import Siglip, SiglipSettings
from scenecli.features.backbones.timm_model import TimmModel, TimmSettings
from scenecli.features.engines.graph import Graph
from scenecli.features.engines.portable import add_framing
from scenecli.features.engines.tracing import Traced

SIZES = [(1, 1), (3, 2), (224, 224), (224, 301), (375, 500), (501, 375), (40, 900), (3000, 100), (2400, 1800)]


def timm(name):
    return TimmModel(TimmSettings(name), Runtime())


@pytest.mark.parametrize(
    ("backbone", "fit"),
    [
        (Clip(ClipSettings(), Runtime()), "squash"),
        (Siglip(SiglipSettings(), Runtime()), "squash"),
        (timm("resnet18.a1_in1k"), "center"),
        (timm("convnext_tiny.in12k_ft_in1k_384"), "squash"),
        (timm("deepseek_vit_412m.deepseek_v4_1_flash"), "border"),
    ],
)
def test_a_photo_of_any_shape_is_framed_as_scene_frames_it(backbone, fit):
    assert backbone.framing.fit == fit
    graph = Graph()
    pixels = add_framing(graph, graph.take("image", np.uint8, ["height", "width", 3]), backbone.framing)
    graph.give("pixels", pixels, np.float32, None)
    session = onnxruntime.InferenceSession(graph.serialise())
    for size in SIZES:
        # In noise, a shift by one pixel shows.
        levels = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
        difference = session.run(None, {"image": levels})[0][0] - backbone.pixels(Image.fromarray(levels))
        # Pillow may resize the height first, and then rounds and clips otherwise between the two passes.
        assert 255 * np.abs(difference * backbone.framing.std).mean() < 0.5, size


@pytest.mark.parametrize("look", [bool, np.asarray, np.sin, np.median, lambda rows: np.arange(3)[rows]])
def test_what_cannot_be_traced_fails(look):
    graph = Graph()
    with pytest.raises(TypeError):
        look(Traced(graph, graph.take("rows", np.int64, [1]), np.ones(1, np.int64)))
