import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from scenecli.config.runtime import Runtime
from scenecli.features.backbones import vgg16
from scenecli.features.backbones.vgg16 import Vgg16, Vgg16Settings
from scenecli.features.engines import numpy_layers
from scenecli.features.engines.network import open_tensors
from scenecli.reference.vgg16 import compare_layers
from tests.features.narrow_vgg import write_narrow_vgg

counts = st.integers(1, 5)
sides = st.integers(2, 45)


def as_torch(maps):
    return torch.from_numpy(maps).permute(0, 3, 1, 2)


@given(counts, sides, sides, counts, counts, st.sampled_from([1, 3, 5]))
def test_convolution_equals_torch(photos, height, width, inputs, outputs, side):
    rng = np.random.default_rng(0)
    maps = rng.normal(size=(photos, height, width, inputs))
    weight, bias = rng.normal(size=(outputs, inputs, side, side)), rng.normal(size=outputs)
    theirs = functional.conv2d(as_torch(maps), torch.from_numpy(weight), torch.from_numpy(bias), padding="same")
    ours = numpy_layers.convolve(maps, weight.transpose(2, 3, 1, 0), bias)
    np.testing.assert_allclose(as_torch(ours), theirs, atol=1e-12)


@given(counts, sides, sides, counts)
def test_max_pool_equals_torch(photos, height, width, channels):
    maps = np.random.default_rng(0).normal(size=(photos, height, width, channels))
    assert torch.equal(as_torch(numpy_layers.max_pool(maps)), functional.max_pool2d(as_torch(maps), 2))


@pytest.fixture
def narrow_vgg(monkeypatch, tmp_path):
    write_narrow_vgg(monkeypatch, tmp_path)
    return tmp_path / Vgg16.repository / "model.safetensors"


def test_the_engines_agree_layer_by_layer_and_a_wrong_layer_is_named(narrow_vgg, monkeypatch):
    stored = vgg16.read_parameters(open_tensors(narrow_vgg))
    parameters = {name: values.astype(np.float64) for name, values in stored.items()}
    pixels = np.random.default_rng(0).normal(size=(1, 224, 224, 3))
    differences = compare_layers(pixels, parameters)
    assert len(differences) == 36
    assert all(difference.passed for difference in differences)
    monkeypatch.setattr(numpy_layers, "max_pool", lambda maps: maps[:, ::2, ::2])
    assert next(row.check for row in compare_layers(pixels, parameters) if not row.passed) == "vgg16 pool1"


def test_both_engines_describe_a_photo_alike(narrow_vgg, tmp_path):
    from PIL import Image

    photos = [Image.radial_gradient("L").convert("RGB"), Image.linear_gradient("L").convert("RGB")]
    runtime = Runtime("cpu", "float32", tmp_path)
    ours, theirs = (Vgg16(Vgg16Settings(engine=name), runtime).describe(photos, {}) for name in ("numpy", "torch"))
    assert ours.dtype == np.float32
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)


def test_relu_changes_the_vectors_and_not_the_cached_descriptors():
    after, before = (Vgg16(Vgg16Settings(relu=relu), Runtime()) for relu in (True, False))
    descriptors = np.array([[-3, 4], [3, -4]], np.float32)
    assert after.descriptor_key() == before.descriptor_key()
    assert after.fit(descriptors)["mean"].tolist() == [1.5, 2]
    zero = {"mean": np.zeros(2, np.float32)}
    np.testing.assert_allclose(after.transform(descriptors, zero), [[0, 1], [1, 0]])
    np.testing.assert_allclose(before.transform(descriptors, zero), [[-0.6, 0.8], [0.6, -0.8]])
