import dataclasses

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch import nn

from scenecli.classifiers.base import Task
from scenecli.classifiers.networks.cnn import Cnn
from scenecli.classifiers.networks.mlp import Mlp
from scenecli.classifiers.networks.training import jitter, weighted_loss
from scenecli.errors import SceneError
from scenecli.features.handmade.pixels import Pixels, PixelsSettings
from scenecli.model.calibration import confidences
from scenecli.progress import Progress
from tests.classifiers.problems import CPU, fitted, make, sample, training_of

sides, classes, widths = st.integers(8, 37), st.integers(2, 9), st.integers(1, 9)


def network(classifier, side, classes, **settings):
    return make(classifier, Task(list(map(str, range(classes))), "pixels", (side, side, 3), 10), **settings)


def listed(network):
    layers = [layer for layer in network.layers() if layer.kind in ("convolution", "max-pool", "fully connected")]
    return [(layer.shape, layer.parameters) for layer in layers]


def measured(network):
    """The shapes that torch produces, channels last, and the parameters that it counts."""
    values, layers = torch.zeros(1, 3, *network.task.shape[:2]), []
    for module in network.build().eval():
        values = module(values)
        parameters = sum(parameter.numel() for parameter in module.parameters())
        if parameters or isinstance(module, nn.MaxPool2d):
            layers.append((tuple(values[0].movedim(0, -1).shape), parameters))
    return layers


@given(sides, classes, st.integers(1, 5), widths)
def test_mlp_formula_equals_torch(s, c, d, w):
    mlp = network(Mlp, s, c, depth=d, width=w)
    assert listed(mlp) == measured(mlp)
    assert sum(count for _, count in measured(mlp)) == (3 * s * s + 1) * w + (d - 1) * (w + 1) * w + (w + 1) * c


@given(sides, classes, st.integers(1, 3), widths, st.sampled_from([1, 3, 5, 7]), widths)
def test_cnn_formula_equals_torch(s, c, d, w, k, h):
    cnn = network(Cnn, s, c, depth=d, width=w, kernel=k, hidden=h)
    assert listed(cnn) == measured(cnn)
    counts = [count for _, count in measured(cnn)]
    assert sum(counts[:-2]) == 3 * k * k * w + 2 * k * k * w * w * (4 ** (d - 1) - 1) // 3 + w * (2**d - 1)
    assert sum(counts[-2:]) == ((s // 2**d) ** 2 * w * 2 ** (d - 1) + 1) * h + (h + 1) * c


@given(sides, classes, st.integers(1, 3), widths, st.sampled_from([1, 3, 5]), st.integers(1, 4), widths, st.booleans())
def test_textbook_cnn_formula_equals_torch(s, c, layers, d, k, dense, h, batch_norm):
    cnn = network(Cnn, s, c, depth=layers, width=d, growth=1, kernel=k, hidden=[h] * dense, batch_norm=batch_norm)
    assert listed(cnn) == measured(cnn)
    counts = [count for _, count in measured(cnn)]
    assert sum(counts[: 2 * layers]) == (3 * k * k + 1) * d + (layers - 1) * (k * k * d + 1) * d
    assert sum(counts[2 * layers :]) == ((s // 2**layers) ** 2 * d + 1) * h + (dense - 1) * (h + 1) * h + (h + 1) * c


def test_the_textbook_cnn_computes_its_definition():
    training = training_of(*sample([5, 5], "pixels"), "pixels", folds=0)
    shape = {"depth": 2, "width": 6, "growth": 1, "hidden": [9, 7], "batch_norm": False}
    fit, scores = fitted(Cnn, training, epochs=2, jitter=False, **shape)
    arrays = list(map(torch.tensor, fit.arrays.values()))
    *convolutions, first, second, output = zip(arrays[::2], arrays[1::2], strict=True)
    assert [tuple(weight.shape) for weight, _ in convolutions] == [(6, 3, 3, 3), (6, 6, 3, 3)]
    values = torch.tensor(training.vectors).permute(0, 3, 1, 2) / 64 - 2
    for weight, bias in convolutions:
        values = nn.functional.max_pool2d(nn.functional.conv2d(values, weight, bias, padding=1).relu(), 2)
    values = values.flatten(1)
    for weight, bias in (first, second):
        values = (values @ weight.T + bias).relu()
    assert np.allclose(scores(training.vectors), values @ output[0].T + output[1], atol=1e-5)


def test_an_mlp_of_depth_0_is_one_layer():
    mlp = network(Mlp, 4, 5, depth=0)
    assert listed(mlp) == measured(mlp) == [((5,), 245)]


@given(st.lists(st.floats(-20, 20), min_size=2, max_size=8))
def test_softmax_derivative_equals_autograd(logits):
    p = confidences(np.array(logits), 1)
    jacobian = torch.autograd.functional.jacobian(lambda z: z.softmax(0), torch.tensor(logits, dtype=torch.float64))
    assert np.allclose(jacobian, p[:, None] * (np.eye(len(p)) - p[None, :]), atol=1e-12)


@given(st.integers(1, 6), classes)
def test_loss_gradient_is_p_minus_y(rows, classes):
    rng = np.random.default_rng(rows)
    values, labels, weights = 3 * rng.normal(size=(rows, classes)), rng.integers(classes, size=rows), rng.random(rows)
    logits = torch.tensor(values, requires_grad=True)
    weighted_loss(logits, torch.tensor(labels), torch.tensor(weights)).backward()
    expected = weights[:, None] * (confidences(values, 1) - np.eye(classes)[labels]) / rows
    assert np.allclose(logits.grad, expected, atol=1e-12)


def test_every_epoch_is_reported_and_the_best_is_kept():
    training = training_of(*sample([25] * 3, "pixels", noise=4), "pixels", folds=1)
    progress, epochs = Progress(), []
    progress.epoch = epochs.append
    fit, scores = fitted(Mlp, training, progress, epochs=15, width=32, jitter=False, learning_rate=0.01)
    assert [epoch.epoch for epoch in epochs] == list(range(1, 16))
    assert epochs[-1].loss < epochs[0].loss and epochs[-1].accuracy > epochs[0].accuracy
    best = max(epochs, key=lambda epoch: (epoch.validation_accuracy, -epoch.validation_loss))
    assert fit.details["best_epoch"] == best.epoch < 15
    assert np.allclose(scores(training.vectors[training.held]), fit.held_scores, atol=1e-5)


def test_the_seed_decides_the_weights_and_torch_is_left_as_it_was():
    training = training_of(*sample([5, 5], "pixels"), "pixels", folds=0)
    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    first, second = (fitted(Mlp, dataclasses.replace(training, seed=seed), epochs=1)[0].arrays for seed in (1, 2))
    assert not np.allclose(first["1.weight"], second["1.weight"], atol=0.02)
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before


def test_divergence_is_an_error():
    training = training_of(*sample([20, 20], "pixels"), "pixels", folds=1)
    with pytest.raises(SceneError, match="Lower learning_rate"):
        fitted(Mlp, training, learning_rate=10, weight_decay=10, batch_size=4)


def test_jitter_mirrors_and_shifts_but_never_turns_upside_down():
    rows, columns = np.mgrid[:16, :16]
    photo = np.dstack([rows, columns, 0 * rows]).astype(np.uint8)
    moved = jitter(np.stack([photo] * 200), np.random.default_rng(0)).astype(int)
    assert set(moved[:, 8, 8, 0]) == {6, 7, 8, 9, 10}
    assert set(moved[:, 9, 8, 0] - moved[:, 8, 8, 0]) == {1}
    assert set(moved[:, 8, 9, 1] - moved[:, 8, 8, 1]) == {-1, 1}


def test_pixels_are_squashed_bytes():
    feature = Pixels(PixelsSettings(size=6), CPU)
    pixels = feature.describe([Image.new("RGB", (50, 7), (1, 2, 3)), Image.new("RGB", (1, 1), (9, 8, 7))], {})
    assert (pixels.dtype, pixels.shape, pixels[0].size) == (np.uint8, (2, 6, 6, 3), feature.length())
    assert pixels[:, 3, 3].tolist() == [[1, 2, 3], [9, 8, 7]]


@pytest.mark.parametrize("mirrored", [True, False])
def test_only_jitter_makes_a_photo_and_its_mirror_image_score_alike(mirrored):
    training = training_of(*sample([5, 5], "pixels"), "pixels", folds=0)
    _, scores = fitted(Mlp, training, epochs=1, jitter=mirrored)
    assert np.allclose(scores(training.vectors), scores(training.vectors[:, :, ::-1]), atol=1e-5) == mirrored
