import numpy as np
import onnxruntime
import pytest

from scenecli.features.engines.graph import Graph
from scenecli.features.engines.int8_graph import Steps, fused_steps, round_weights
from scenecli.features.engines.rotation import rotation
from scenecli.features.engines.transformer import Linear, normalise


@pytest.fixture(params=["standard", "fused"])
def steps(request):
    return Steps(Graph()) if request.param == "standard" else fused_steps()


def run(step, layer, rows):
    graph = step.__self__.graph
    graph.give("result", step(graph.take("rows", np.float32, list(rows.shape)), layer), np.float32, None)
    return onnxruntime.InferenceSession(graph.serialise()).run(None, {"rows": rows})[0]


def random_layer():
    return Linear(np.random.default_rng(0).normal(size=(128, 64)).astype(np.float32), np.ones(64, np.float32))


def test_a_rotation_keeps_lengths_and_commutes_with_normalising():
    turn, rows = rotation(64), np.random.default_rng(0).normal(3, 2, size=(5, 64))
    np.testing.assert_allclose(turn @ turn.T, np.eye(64), atol=1e-5)
    np.testing.assert_allclose(normalise(rows @ turn), normalise(rows) @ turn, atol=1e-5)
    assert np.abs(turn).max() < 0.6


def test_no_product_is_clipped_at_the_largest_activations(steps):
    layer = random_layer()
    rows = 255 * np.random.default_rng(1).integers(2, size=(16, 128)).astype(np.float32)
    rows[0] = 255
    rounded, column_steps = round_weights(layer.weight)
    np.testing.assert_allclose(
        run(steps.int8_linear, layer, rows), rows @ rounded * column_steps + 1, rtol=1e-5, atol=1e-3
    )


def test_a_huge_token_does_not_drown_the_others(steps):
    layer = random_layer()
    rows = np.random.default_rng(1).exponential(size=(16, 128)).astype(np.float32)
    rows[0] *= 1000
    error = run(steps.int8_linear_by_token, layer, rows) - layer(rows)
    assert (np.linalg.norm(error, axis=1) < 0.04 * np.linalg.norm(layer(rows), axis=1)).all()
