import numpy as np
import pytest
from PIL import Image

from scenecli.config.runtime import Runtime
from scenecli.features.handmade.tiny import Tiny, TinySettings


def vector(grey, **settings):
    tiny = Tiny(TinySettings(**settings), Runtime())
    return tiny.transform(tiny.describe([Image.fromarray(np.uint8(grey)).convert("RGB")], {}), {})[0]


def test_worked_example():
    assert vector([[0, 51], [51, 0]], size=2, normalize=False) == pytest.approx([0, 0.2, 0.2, 0])
    assert vector([[0, 51], [51, 0]], size=2).tolist() == [-0.5, 0.5, 0.5, -0.5]


def test_normalising_removes_brightness_and_contrast():
    grey = np.random.default_rng(0).integers(100, size=(16, 16))
    np.testing.assert_allclose(vector(2 * grey + 30), vector(grey), atol=1e-6)


def test_fine_stripes_are_averaged():
    stripes = np.tile([0, 255], (64, 32))
    np.testing.assert_allclose(vector(stripes, normalize=False), 0.5, atol=0.04)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (40, 30)])
def test_a_flat_image_gives_zeros(shape):
    assert vector(np.full(shape, 77), size=15).tolist() == [0] * 225
