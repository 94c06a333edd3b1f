"""Each setting that undoes a tuned default, against the definition written out."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist

from scenecli.config.runtime import Runtime
from scenecli.config.settings import build
from scenecli.features.backbones.vgg16 import Vgg16
from scenecli.features.handmade.color import Color, ColorSettings
from scenecli.features.handmade.kernels.filterbank import filter_kernels
from scenecli.features.handmade.sift import Sift
from scenecli.features.handmade.spm import Spm
from scenecli.features.resize import squash
from scenecli.reference import color, spm
from tests.features.narrow_vgg import write_narrow_vgg

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (45, 62, 3), np.uint8))


def make(feature, **settings):
    return feature(build(feature.Settings, settings), Runtime())


def exported(project, **asked):
    project.extract(out="vectors.npz", **asked)
    return np.load("vectors.npz")


@pytest.mark.parametrize("gradients", [False, True])
def test_raw_colour_blocks_are_numpys_histograms(project, sample, gradients):
    project.add(sample)
    saved = exported(project, method="color", settings={"normalize": False, "gradients": gradients})
    for vector, path in zip(saved["features"][:3], saved["paths"], strict=False):
        image = Image.open(path)
        assert np.array_equal(vector[:1024], color.colour_counts(np.asarray(image), ColorSettings()).ravel())
        edges = color.orientation_sums(image, ColorSettings()).ravel() if gradients else []
        np.testing.assert_allclose(vector[1024:], edges, rtol=1e-5)


def test_raw_counts_reach_the_svm_as_they_are(project, sample):
    """The weights of the stored model, on NumPy's counts, give the scores that `classify` reports."""
    trained = project.train(sample, method="color", settings={"normalize": False})
    assert all(0.1 <= row["C"] <= 10 for row in trained.details["classifier"]["per_class"].values())
    assert trained.details["classifier"]["converged"] and trained.training_error == 0
    model, photo = project.load_model(project.find_run(1, None)), sample / "city" / "city-003.jpg"
    counts = color.colour_counts(np.asarray(Image.open(photo)), ColorSettings()).ravel()
    weights, bias = model.fitted["weights"], model.fitted["bias"]
    distances = (weights @ counts + bias) / np.linalg.norm(weights, axis=1)
    assert [guess.score for guess in model.classify(photo)[0].top] == pytest.approx(sorted(distances)[::-1], rel=1e-3)


def test_intersection_refuses_raw_counts(scene, sample):
    flags = ["--method", "color", "--set", "normalize=false", "--classifier", "svm-intersection"]
    assert "not raw counts" in scene("train", sample, *flags, status=2).err


def test_raw_fc7_is_torchvisions_and_its_neighbour_is_the_euclidean_one(scene, sample, monkeypatch, tmp_path):
    import torch

    module = write_narrow_vgg(monkeypatch, tmp_path)
    runtime = ["--weights", tmp_path, "--precision", "float32"]
    flags = ["--method", "vgg16", "--set", "normalize=false", *runtime]
    scene("train", sample, *flags, "--classifier", "knn", "--set", "k=1")
    scene("extract", *flags, "--out", "fc7.npz")
    saved = np.load("fc7.npz")
    pixels = np.stack([np.asarray(squash(Image.open(path), 224)) / 255 for path in saved["paths"]])
    inputs = torch.tensor((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).permute(0, 3, 1, 2).float()
    with torch.inference_mode():
        fc7 = module.classifier[:5](module.features(inputs).flatten(1)).numpy()
    np.testing.assert_allclose(saved["features"], fc7, rtol=1e-3, atol=1e-3)

    train = saved["splits"] == "train"
    nearest = saved["labels"][train][cdist(fc7[~train], fc7[train]).argmin(axis=1)]
    answers = scene("classify", *saved["paths"][~train], *runtime, "--json").json
    assert {each["path"]: each["label"] for each in answers} == dict(zip(saved["paths"][~train], nearest, strict=True))


def sift_vector(**settings):
    """The vector, and each local descriptor's squared distances to the words and its quadrant."""
    feature = make(Sift, words=7, **settings)
    values, x, y = feature.local_descriptors(NOISE)
    vocabulary = (values[:7] + values[-7:]) / 2
    vector = feature.transform(feature.describe([NOISE], {"vocabulary": vocabulary}), {})[0]
    quadrants = 2 * (y >= NOISE.height / 2) + (x >= NOISE.width / 2)
    return vector, cdist(values, vocabulary, "sqeuclidean"), quadrants.ravel()


def test_equal_weights_concatenate_the_whole_and_its_quadrants():
    vector, distances, quadrants = sift_vector(levels=1, level_weights="equal")
    words = distances.argmin(axis=1)
    regions = [words, *(words[quadrants == number] for number in range(4))]
    histograms = [np.bincount(own, minlength=7) / len(own) for own in regions]
    np.testing.assert_allclose(5 * vector, np.concatenate(histograms), atol=1e-6)


def test_soft_votes_go_to_every_word():
    vector, distances, _ = sift_vector(levels=0, assign="soft", neighbours="all")
    votes = (1 / distances) / (1 / distances).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(vector, votes.mean(axis=0), rtol=1e-4)


@pytest.mark.parametrize(
    ("feature", "change"),
    [(Color, {"normalize": False}), (Vgg16, {"normalize": False}), (Spm, {"level_weights": "equal"})],
)
def test_they_share_the_cached_descriptors_of_the_defaults(feature, change):
    assert make(feature, **change).descriptor_key() == make(feature).descriptor_key()


@pytest.mark.parametrize("sigma", [1, 2.6])
def test_the_drawn_kernels_are_those_that_the_bank_applies(sigma):
    lightness = spm.rgb2lab(np.asarray(NOISE) / 255)[..., 0]
    filtered = [ndimage.correlate(lightness, kernel) for kernel in filter_kernels(sigma)]
    np.testing.assert_allclose(filtered, spm.responses(NOISE, [sigma])[::3], atol=1e-9)
