import numpy as np
import pytest
from PIL import Image
from skimage.color import rgb2lab

from scenecli.config.runtime import Runtime
from scenecli.features.handmade.kernels.lab import to_lab
from scenecli.features.handmade.spm import Spm, SpmSettings
from scenecli.progress import Progress
from scenecli.reference import spm as reference


def spm(**settings):
    return Spm(SpmSettings(**settings), Runtime())


def patches(width, height, seed=0):
    """Smooth colours beside noise, so that some tiles rule out most words and others few."""
    rng = np.random.default_rng(seed)
    rgb = np.array(Image.fromarray(rng.integers(256, size=(4, 4, 3), dtype=np.uint8)).resize((width, height)))
    rgb[:, : width // 3] = rng.integers(256, size=(height, width // 3, 3))
    return Image.fromarray(rgb)


def learn(feature, image):
    return feature.learn(feature.sample(image, 1, np.random.default_rng(0)), 0, Progress())


@pytest.fixture(scope="module")
def codebook():
    return learn(spm(words=71, sampler="random", alpha=1000), patches(90, 70))


def test_lab_is_scikit_images():
    levels = np.r_[0:30, 30:256:5].astype(np.uint8)
    rgb = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(len(levels), -1, 3)
    np.testing.assert_allclose(to_lab(rgb).transpose(1, 2, 0), rgb2lab(rgb), atol=2e-4)


def test_every_stage_agrees_with_the_reference():
    assert [difference for difference in reference.check(patches(97, 66)) if not difference.passed] == []


def test_every_stage_agrees_on_a_real_photo(data):
    photo = Image.open(min((data / "sun8" / "kitchen").iterdir())).convert("RGB")
    assert [difference for difference in reference.check(photo) if not difference.passed] == []


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (16, 4), (17, 5), (1, 130), (130, 1), (75, 50)])
def test_responses_and_words_agree_at_any_size_and_stride(size, codebook):
    image = patches(*size)
    planes = reference.responses(image, SpmSettings().scales)
    np.testing.assert_allclose(spm().responses(image), planes, atol=1e-3)
    words = reference.word_map(planes, codebook)
    for stride in (1, 2, 7):
        found = spm(stride=stride).word_map(image, codebook)
        assert found.shape == words[::stride, ::stride].shape
        assert np.mean(found == words[::stride, ::stride]) >= 0.999


@pytest.mark.parametrize("window", [3, 5])
def test_harris_takes_the_strongest_points(window):
    image = patches(60, 40)
    x, y = spm(alpha=30, harris_window=window, harris_k=0.06).points(image, np.random.default_rng(0))
    strongest = np.argsort(reference.corner_strength(image, 0.06, window), axis=None)[-30:]
    assert set(y * 60 + x) == set(strongest)


def test_harris_finds_the_corners_of_a_square():
    image = Image.new("RGB", (40, 30))
    image.paste("white", (10, 5, 30, 20))
    x, y = spm(alpha=4).points(image, np.random.default_rng(0))
    assert set(zip(x, y, strict=True)) == {(10, 5), (29, 5), (10, 19), (29, 19)}


@pytest.mark.parametrize("stride", [1, 3])
def test_a_soft_vote_for_one_word_is_a_hard_vote(stride, codebook):
    images = [patches(50, 41)]
    hard = spm(words=71, stride=stride).describe(images, codebook)
    soft = spm(words=71, stride=stride, assign="soft", neighbours=1).describe(images, codebook)
    assert np.abs(soft[:, :-1] - hard).sum() <= 2


def test_a_large_photo_is_reduced_first(codebook):
    assert spm(words=71, max_side=40).describe([patches(200, 100)], codebook).sum() == 40 * 20


def test_the_colour_of_grey_photos_is_not_magnified():
    vocabulary = learn(spm(words=20), patches(60, 60).convert("L").convert("RGB"))["vocabulary"]
    assert np.abs(vocabulary.reshape(-1, 3)[:, 1:]).max() < 0.01


@pytest.mark.parametrize("assign", ["hard", "soft"])
@pytest.mark.parametrize("size", [(1, 1), (1, 5000), (30, 30)])
def test_flat_images_give_histograms(size, assign):
    feature, image = spm(words=3, levels=0, assign=assign, idf=True), Image.new("RGB", size, "grey")
    descriptors = feature.describe([image], learn(feature, image))
    assert feature.transform(descriptors, feature.fit(descriptors)).sum() == pytest.approx(1)


def test_a_vocabulary_of_other_scales_is_refused(codebook):
    with pytest.raises(ValueError, match="60 values"):
        spm(scales=(1,)).word_map(patches(9, 9), codebook | {"spread": np.ones(12)})
