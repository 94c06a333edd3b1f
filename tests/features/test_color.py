import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from scenecli.config.runtime import Runtime
from scenecli.errors import UnreadableImage, UsageError
from scenecli.features.handmade.color import Color, ColorSettings
from scenecli.reference import color as reference


def color(**settings):
    return Color(ColorSettings(**settings), Runtime())


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8))


def vector(feature, image):
    return feature.transform(feature.describe([image], {}), {})[0]


@given(st.integers(6, 70), st.integers(6, 70), st.integers(1, 5), st.integers(1, 3), st.integers(1, 32))
def test_counts_equal_histogramdd(width, height, blocks_x, blocks_y, bins):
    feature, image = color(blocks_x=blocks_x, blocks_y=blocks_y, bins=bins), noise(width, height)
    expected = reference.colour_counts(np.asarray(image), feature.settings)
    assert np.array_equal(feature.describe([image], {})[0], expected)


def test_counts_and_gradients_agree_with_the_reference():
    assert [difference for difference in reference.check(noise(103, 77)) if not difference.passed] == []


def test_blocks_overlap_by_half_and_leave_the_remainder():
    assert color(blocks_x=2, blocks_y=2).blocks(32, 16) == [
        (0, 0, 20, 10),
        (10, 0, 30, 10),
        (0, 5, 20, 15),
        (10, 5, 30, 15),
    ]


def test_the_size_of_the_image_does_not_matter():
    small = noise(20, 15)
    assert vector(color(), small).shape == (1024,)
    np.testing.assert_allclose(
        vector(color(), small), vector(color(), small.resize((60, 45), Image.Resampling.NEAREST))
    )


def test_a_horizon_fills_the_vertical_gradient_bin():
    image = Image.new("RGB", (8, 8))
    image.paste("white", (0, 0, 8, 4))
    found = vector(color(blocks_x=1, blocks_y=1, bins=1, gradients=True), image)
    assert found.tolist() == [0.5, 0, 0, 0, 0, 0.5, 0, 0, 0]


def test_a_flat_image_gives_a_histogram():
    feature = color(gradients=True)
    found = vector(feature, Image.new("RGB", (5, 5), "red"))
    assert len(found) == feature.length()
    assert found.sum() == pytest.approx(1)


@pytest.mark.parametrize("size", [(1, 1), (1, 5000), (100, 4)])
def test_a_grid_finer_than_the_image_is_refused(size):
    with pytest.raises(UnreadableImage, match="need 5×5"):
        color().check_size(*size)


def test_a_huge_vector_is_refused():
    with pytest.raises(UsageError, match="Lower bins"):
        color(bins=32, blocks_x=20)
