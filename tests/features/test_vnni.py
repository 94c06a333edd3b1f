"""Each kernel against NumPy, at sizes that end in the middle of a tile."""

import numpy as np
import pytest

from scenecli.config.hardware import has_vnni
from scenecli.features.engines.transformer import (
    Block,
    Linear,
    VisionTransformer,
    attend,
    normalise,
)
from scenecli.features.engines.vnni.layout import ALIGNMENT, QUERIES_AT_ONCE, Layer, Packed
from scenecli.features.engines.vnni.library import kernel
from scenecli.features.engines.vnni.runner import VnniRunner

pytestmark = pytest.mark.skipif(not has_vnni(), reason="needs AVX-512 VNNI")


@pytest.fixture
def normal():
    rng = np.random.default_rng(0)
    return lambda *shape: rng.standard_normal(shape, np.float32)


def call(name, *arguments):
    kernel(name, len(arguments))(*(each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments))


def rounded(rows, name="round_rows"):
    levels, scales = np.empty(rows.shape, np.uint8), np.empty((len(rows), 2), np.float32)
    call(name, rows, np.array([1e-6], np.float32), levels, scales, *rows.shape)
    return levels, scales


@pytest.mark.parametrize(("name", "meaning"), [("round_rows", lambda rows: rows), ("round_normal_rows", normalise)])
def test_each_row_is_rounded_to_half_of_its_own_step(normal, name, meaning):
    rows = (normal(4, 192) + 2) * np.array([[1000], [1], [0.01], [0]], np.float32)
    levels, scales = rounded(rows, name)
    errors = np.abs(levels * scales[:, :1] + scales[:, 1:] - meaning(rows)).max(axis=1)
    assert (errors <= 0.51 * np.ptp(meaning(rows), axis=1) / 255 + 1e-20).all()


@pytest.mark.parametrize("count", [1, 6, 13])
@pytest.mark.parametrize(("kind", "tolerance"), [("int8", 0.5), ("float32", 1e-4)])
def test_a_product_adds_to_each_row_once_and_to_no_other(normal, count, kind, tolerance):
    rows, linear, before = normal(count, 128), Linear(normal(128, 192), normal(192)), normal(count + 6, 192)
    layer, out = Layer.of(linear, exact=kind == "float32"), before.copy()
    levels, scales = rounded(rows)
    source = levels.view(np.float32) if kind == "int8" else rows
    call(f"{kind}_product_add", source, scales, layer.panels, layer.columns, out, count, source.shape[1], 192)
    np.testing.assert_allclose(out[:count], before[:count] + linear(rows), atol=tolerance)
    np.testing.assert_array_equal(out[count:], before[count:])


@pytest.mark.parametrize(("tokens", "asking"), [(1, 1), (5, 5), (37, 37), (64, 64), (50, 1)])
@pytest.mark.parametrize("loudness", [1, 10])
def test_attention(normal, tokens, asking, loudness):
    joined, out = loudness * normal(2, tokens, 3 * 128), np.zeros((3, asking, 128), np.float32)
    call("attend", joined, np.empty((65 + tokens, QUERIES_AT_ONCE), np.float32), out, 2, tokens, asking, 128)
    np.testing.assert_allclose(out[:2], attend(*np.split(joined, 3, axis=2))[:, :asking], atol=1e-3 * loudness)
    assert not out[2].any()


@pytest.mark.parametrize("activation", ["gelu", "quick_gelu"])
def test_a_stored_network_in_float32_computes_what_the_plain_one_does(normal, activation):
    def linear(inputs, outputs, gain=1):
        return Linear(gain * normal(inputs, outputs) / inputs**0.5, normal(outputs))

    block = Block(*(linear(64, 64) for _ in range(4)), linear(64, 256, gain=30), linear(256, 64), activation)
    shares = np.array([[1, 0], [0.5, 0.5]], np.float32)
    plain = VisionTransformer(linear(12, 64), normal(1, 64), normal(2, 64), [block], linear(64, 64), shares, 1)
    packed = Packed.from_bytes(Packed.of(plain).to_bytes())
    assert packed.blocks[0].down.panels.ctypes.data % ALIGNMENT == 0
    photo = normal(1, 2, 2, 3)
    tokens = block(np.concatenate([plain.prefix, plain.embed(photo.reshape(1, 12))]) + plain.positions)
    expected = shares @ plain.last_norm(normalise(tokens))
    np.testing.assert_allclose(VnniRunner(packed)(photo)[0], expected.ravel(), atol=5e-4)
