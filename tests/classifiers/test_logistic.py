import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from scenecli.classifiers.logistic import regression
from scenecli.classifiers.logistic.classifier import Logistic
from scenecli.model.calibration import confidences
from tests.classifiers.problems import fitted, sample, training_of


@pytest.mark.parametrize("length", [6, 120, 300])
@pytest.mark.parametrize(("cost", "class_weight"), [(0.5, "balanced"), (200, "balanced"), (10, "none")])
def test_equals_scikit_learn(length, cost, class_weight):
    vectors, labels = sample([30, 15, 40], length=length, noise=0.5)
    vectors[1] = vectors[0]
    queries, _ = sample([10] * 3, length=length, noise=0.5, seed=1)
    _, scores = fitted(Logistic, training_of(vectors, labels), C=cost, class_weight=class_weight)
    library = LogisticRegression(C=cost, class_weight=None if class_weight == "none" else class_weight, tol=1e-9)
    library.set_params(max_iter=5000).fit(vectors.astype(float), labels)
    assert np.allclose(confidences(scores(queries), 1), library.predict_proba(queries), atol=5e-3)


def test_the_chosen_c_has_the_least_log_loss():
    training = training_of(*sample([50] * 4, noise=0.6))

    def loss(cost):
        return log_loss(
            training.labels[training.held], confidences(fitted(Logistic, training, C=cost)[0].held_scores, 1)
        )

    cost = fitted(Logistic, training)[0].chosen["C"]
    assert loss(cost) < min(loss(cost / 3), loss(cost * 3))


def test_tuning_does_not_depend_on_the_scale_of_the_features():
    vectors, labels = sample([30] * 3, noise=0.6)
    small, _ = fitted(Logistic, training_of(vectors / 100, labels))
    large, _ = fitted(Logistic, training_of(vectors * 100, labels))
    assert small.chosen["C"] == pytest.approx(large.chosen["C"] * 1e8, rel=0.15)


def test_sharing_one_fit_among_the_cores_changes_nothing(monkeypatch):
    training = training_of(*sample([30] * 3, noise=0.6))
    expected, _ = fitted(Logistic, training, C=10)
    monkeypatch.setattr(regression, "_LARGE", 0)
    monkeypatch.setattr(regression, "_BLOCK_VALUES", 700)
    assert np.allclose(fitted(Logistic, training, C=10)[0].arrays["weights"], expected.arrays["weights"], atol=0.02)


@pytest.mark.parametrize("length", [6, 300])
def test_compactness_equals_plain_regression_on_vectors_whitened_within_classes(length):
    vectors, labels = sample([30, 15, 40], length=length, noise=0.5)
    queries, _ = sample([10] * 3, length=length, noise=0.5, seed=1)
    _, scores = fitted(Logistic, training_of(vectors, labels), C=10, compactness=0.5, class_weight="none")
    offsets = vectors - np.array([vectors[labels == label].mean(axis=0) for label in labels])
    whitening = np.linalg.cholesky(np.linalg.inv(np.eye(length) + 0.5 * offsets.T @ offsets))
    library = LogisticRegression(C=10, tol=1e-9, max_iter=5000).fit(vectors @ whitening, labels)
    assert np.allclose(confidences(scores(queries), 1), library.predict_proba(queries @ whitening), atol=5e-3)
