import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenecli.features.handmade.pyramid import cell_count, cell_weights, finest_cells, pyramid_histograms
from scenecli.features.handmade.vocabulary import hard_votes
from scenecli.reference import spm as reference


@pytest.mark.parametrize(
    ("levels", "weights"),
    [(0, [1]), (1, [1 / 2, 1 / 2]), (2, [1 / 4, 1 / 4, 1 / 2]), (3, [1 / 8, 1 / 8, 1 / 4, 1 / 2])],
)
def test_each_level_shares_its_weight_among_its_cells(levels, weights):
    expected = [weight / 4**level for level, weight in enumerate(weights) for _ in range(4**level)]
    assert cell_weights(levels).tolist() == expected


def test_worked_example():
    quadrants = np.array([[4, 0], [3, 1], [0, 4], [1, 3]], np.float32)
    whole, parts = [[1 / 4, 1 / 4]], [[4 / 32, 0], [3 / 32, 1 / 32], [0, 4 / 32], [1 / 32, 3 / 32]]
    assert pyramid_histograms(quadrants, 1).tolist() == whole + parts


def test_the_other_cells_share_an_empty_cells_weight():
    quadrants = np.array([[2], [2], [2], [0]], np.float32)
    assert pyramid_histograms(quadrants, 1).ravel() == pytest.approx([4 / 7, 1 / 7, 1 / 7, 1 / 7, 0])


@given(st.integers(0, 3), st.integers(8, 40), st.integers(8, 40), st.integers(1, 9), st.integers(0, 1000))
def test_adding_up_the_finest_cells_equals_counting_every_level(levels, width, height, word_count, seed):
    words = np.random.default_rng(seed).integers(word_count, size=(height, width))
    cells = finest_cells(np.arange(width), np.arange(height)[:, None], width, height, levels)
    vector = pyramid_histograms(hard_votes(words.ravel(), cells.ravel(), 4**levels, word_count), levels).ravel()
    assert len(vector) == word_count * cell_count(levels)
    assert vector.sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(vector, reference.pyramid(words, word_count, levels), atol=1e-6)
