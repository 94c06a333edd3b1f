import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenecli.model.calibration import LEAST_HELD_OUT, confidences, fit_temperature


@pytest.mark.parametrize("temperature", [1e-3, 1, 400])
def test_recovers_the_temperature_that_drew_the_labels(temperature):
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(5000, 6))
    labels = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
    assert fit_temperature(logits * temperature, labels) == pytest.approx(temperature, rel=0.05)


@pytest.mark.parametrize("count", [LEAST_HELD_OUT, 200])
def test_all_right_gives_the_rule_of_succession(count):
    labels = np.arange(count) % 3
    scores = np.eye(3)[labels]
    sure = confidences(scores, fit_temperature(scores, labels)).max(axis=1)
    assert np.allclose(sure, (count + 1) / (count + 2), atol=1e-3)


@pytest.mark.parametrize(("count", "sure"), [(200, 0.763), (5000, 0.753)])
def test_it_is_surer_than_it_is_right_by_half_a_standard_error_at_most(count, sure):
    """A wrong answer is only just wrong, so the least cross-entropy alone would be far too sure."""
    labels = np.tile([0, 0, 0, 1], count // 4)
    scores = np.where(labels[:, None] == 0, [1.0, 0, 0], [1.0, 0.99, 0])
    assert confidences(scores, fit_temperature(scores, labels)).max(axis=1).mean() == pytest.approx(sure, abs=0.001)


def test_all_wrong_gives_even_shares():
    labels = np.arange(40) % 4
    scores = np.eye(4)[(labels + 1) % 4]
    assert np.allclose(confidences(scores, fit_temperature(scores, labels)), 0.25, atol=0.01)


@pytest.mark.parametrize("labels", [np.arange(0), np.arange(LEAST_HELD_OUT - 1) % 2, np.zeros(100, int)])
def test_too_little_evidence_gives_no_temperature(labels):
    assert fit_temperature(np.eye(2)[labels], labels) is None


@given(st.integers(0, 1000), st.integers(2, 9), st.sampled_from([0, 1e-6, 1, 1e6]))
def test_confidences_are_a_distribution_with_the_same_winner(seed, classes, scale):
    rng = np.random.default_rng(seed)
    scores = (scale * rng.normal(size=(30, classes))).astype(np.float32)
    shares = confidences(scores, fit_temperature(scores, np.arange(30) % classes))
    assert np.allclose(shares.sum(axis=1), 1) and (shares >= 0).all()
    assert np.array_equal(shares.argmax(axis=1), scores.argmax(axis=1))
