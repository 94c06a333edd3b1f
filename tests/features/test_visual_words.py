import numpy as np
import pytest
from PIL import Image

from scenecli.config.runtime import Runtime
from scenecli.errors import UnreadableImage, UsageError
from scenecli.features.handmade.spm import Spm, SpmSettings


def spm(**settings):
    return Spm(SpmSettings(**settings), Runtime())


def test_idf_worked_example():
    feature = spm(words=4, levels=0, idf=True)
    training = np.float32([[[1, 1, 1, 0]], [[5, 1, 0, 0]], [[1, 0, 0, 0]], [[2, 0, 0, 0]]])
    fitted = feature.fit(training)
    assert fitted["idf"] == pytest.approx([0, np.log(2), np.log(4), 0])
    assert feature.transform(np.float32([[[9, 3, 1, 7]]]), fitted)[0] == pytest.approx([0, 3 / 5, 2 / 5, 0])


def test_idf_leaves_the_histogram_alone_when_every_word_is_everywhere():
    feature, training = spm(words=2, levels=0, idf=True), np.float32([[[1, 3]], [[2, 2]]])
    assert feature.transform(training, feature.fit(training)).tolist() == [[0.25, 0.75], [0.5, 0.5]]


def test_idf_counts_by_hard_assignment_under_soft_votes():
    feature = spm(words=2, levels=0, idf=True, assign="soft", neighbours=2, scales=(1,))
    codebook = {"spread": np.ones(12, np.float32), "vocabulary": np.zeros((2, 12), np.float32)}
    codebook["vocabulary"][:, 0] = 20, 80
    images = [Image.new("RGB", (8, 8), colour) for colour in ("black", "black", "black", "white")]
    descriptors = feature.describe(images, codebook)
    assert (descriptors[:, 0] > 0).all()
    assert feature.fit(descriptors)["idf"] == pytest.approx(np.log([4 / 3, 4]))


@pytest.mark.parametrize(
    ("change", "new_codebook", "new_descriptors"),
    [
        ({"idf": True}, False, False),
        ({"vocabulary": "3"}, False, False),
        ({"neighbours": 9}, False, False),
        ({"levels": 1}, False, True),
        ({"assign": "soft"}, False, True),
        ({"stride": 2}, False, True),
        ({"alpha": 9}, True, False),
        ({"sampler": "random"}, True, False),
        ({"harris_k": 0.04}, True, False),
        ({"harris_window": 5}, True, False),
        ({"standardize": False}, True, False),
        ({"words": 9}, True, True),
        ({"scales": (1,)}, True, True),
        ({"max_side": 99}, True, True),
    ],
)
def test_a_setting_changes_only_the_keys_that_it_shapes(change, new_codebook, new_descriptors):
    assert (spm(**change).codebook_key() != spm().codebook_key()) == new_codebook
    assert (spm(**change).descriptor_key() != spm().descriptor_key()) == new_descriptors


def test_neighbours_shape_soft_descriptors():
    assert spm(assign="soft", neighbours=2).descriptor_key() != spm(assign="soft").descriptor_key()


@pytest.mark.parametrize(
    "settings",
    [
        {"words": 20_000, "levels": 4},
        {"assign": "soft", "words": 4, "neighbours": 5},
        {"assign": "soft", "max_side": 2000},
        {"scales": (1,) * 11},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(UsageError):
        spm(**settings)


def test_more_words_than_samples_are_refused():
    spm(words=200, alpha=100).check_training([(50, 50)] * 2)
    with pytest.raises(UsageError, match="words=200 is more than the 164 samples"):
        spm(words=200, alpha=100).check_training([(50, 50), (8, 8)])


@pytest.mark.parametrize("size", [(1, 1), (1, 5000), (3, 100), (5000, 20)])
def test_a_pyramid_finer_than_the_reduced_image_is_refused(size):
    spm(levels=0).check_size(*size)
    with pytest.raises(UnreadableImage, match="levels=2 needs 4×4"):
        spm().check_size(*size)


@pytest.mark.parametrize("photos", [10, 400])
def test_the_sample_is_bounded_whatever_the_number_of_photos(photos, monkeypatch):
    monkeypatch.setattr(Spm, "sample_limit", 100)
    feature, image, rng = spm(alpha=30, scales=(1,)), Image.new("RGB", (8, 8)), np.random.default_rng(0)
    assert sum(len(feature.sample(image, photos, rng)) for _ in range(photos)) == pytest.approx(100, abs=25)
