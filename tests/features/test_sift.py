from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data as pictures

from benchmarks import vlfeat
from scenecli.config.runtime import Runtime
from scenecli.errors import UnreadableImage, UsageError
from scenecli.features.handmade.dense_sift import dense_sift
from scenecli.features.handmade.sift import Sift, SiftSettings
from scenecli.features.handmade.sift_grid import frame_centres
from scenecli.progress import Progress
from scenecli.reference import sift as reference

PHOTO = Image.fromarray(pictures.astronaut()).resize((131, 97))
GREY = np.asarray(PHOTO.convert("L"), np.float32) / 255


def sift(**settings):
    return Sift(SiftSettings(**{"words": 12} | settings), Runtime())


def vector(feature, image):
    codebook = feature.learn(feature.sample(PHOTO, 1, np.random.default_rng(0)), 0, Progress())
    descriptors = feature.describe([image], codebook)
    return feature.transform(descriptors, feature.fit(descriptors))[0]


@pytest.mark.skipif(vlfeat.LIBRARY is None, reason="VLFeat is not installed")
@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(("step", "bin_size"), [(4, 4), (1, 2), (3, 5), (8, 3), (7, 8)])
def test_agrees_with_vlfeat(step, bin_size, fast):
    ours = dense_sift(GREY, step, bin_size, fast).descriptors.reshape(-1, 128)
    with closing(vlfeat.DenseSift(GREY.shape, step, bin_size, fast)) as peer:
        theirs, centres = peer(GREY).copy(), peer.centres().copy()
    x, y = np.meshgrid(*(frame_centres(side, step, bin_size) for side in PHOTO.size))
    assert np.array_equal(centres, np.column_stack([x.ravel(), y.ravel()]))
    # The two windows have a cosine of 0.99 to each other, so the bar stands well above that.
    assert np.median((ours * theirs).sum(axis=1)) > 0.9999


@given(st.integers(0, 20), st.integers(0, 20), st.integers(1, 30), st.integers(1, 6), st.booleans())
def test_equals_the_definition_on_any_grid(extra_rows, extra_columns, step, bin_size, fast):
    grey = np.random.default_rng(0).random((3 * bin_size + 1 + extra_rows, 3 * bin_size + 1 + extra_columns))
    ours = dense_sift(grey, step, bin_size, fast).descriptors
    np.testing.assert_allclose(ours, reference.descriptors(grey, step, bin_size, fast), atol=1e-4)


def test_self_check_passes():
    assert [difference.passed for difference in reference.check(PHOTO)] == [True, True]


@pytest.mark.parametrize(("across", "down", "orientation"), [(1, 0, 0), (1, 1, 1), (0, 1, 2), (-1, 0, 4), (1, -1, 7)])
def test_a_ramp_votes_for_one_orientation_and_its_slope_is_the_contrast(across, down, orientation):
    y, x = np.indices((20, 24))
    descriptors, contrast = dense_sift(0.5 + 0.01 * (across * x + down * y), 4, 4)
    assert descriptors.reshape(-1, 8).sum(axis=0)[orientation] / descriptors.sum() > 0.999
    np.testing.assert_allclose(contrast, 0.01 * np.hypot(across, down), rtol=1e-3)


def test_faint_noise_is_blank_unless_the_threshold_is_off():
    noise = Image.fromarray(128 + (np.random.default_rng(0).random((40, 40)) < 0.1).astype(np.uint8)).convert("RGB")
    assert not sift().local_descriptors(noise).values.any()
    assert sift(min_contrast=0).local_descriptors(noise).values.any(axis=1).all()


@pytest.mark.parametrize("assign", ["hard", "soft"])
@pytest.mark.parametrize("image", [PHOTO, Image.new("RGB", (28, 28), "teal")])
def test_the_vector_is_a_histogram(image, assign):
    feature = sift(assign=assign)
    feature.check_size(*image.size)
    histogram = vector(feature, image)
    assert histogram.shape == (12 * 21,) and histogram.min() >= 0
    assert histogram.sum() == pytest.approx(1, abs=1e-5)


def test_the_vocabulary_has_a_grid_of_its_own():
    coarse, fine = sift(vocabulary_step=16), sift(vocabulary_step=16, step=2)
    assert len(fine.candidates(PHOTO, None)) == fine.candidate_count(*PHOTO.size) == 8 * 6
    assert coarse.codebook_key() == fine.codebook_key() != sift().codebook_key()
    assert coarse.descriptor_key() != fine.descriptor_key()


@pytest.mark.parametrize("size", [(1, 1), (1, 5000), (5000, 60), (12, 300)])
def test_a_photo_without_room_for_the_grid_is_refused(size):
    with pytest.raises(UnreadableImage):
        sift().check_size(*size)


@pytest.mark.parametrize("settings", [{"bin_size": 64, "max_side": 100}, {"step": 256}, {"step": 1, "max_side": 2000}])
def test_impossible_grids_are_refused_at_once(settings):
    with pytest.raises(UsageError, match="max_side"):
        sift(**settings)
