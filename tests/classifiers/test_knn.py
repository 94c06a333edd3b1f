import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier

from scenecli.classifiers.intersection import intersection, intersection_gram
from scenecli.classifiers.knn import classifier as knn
from scenecli.classifiers.knn.classifier import Knn
from scenecli.model.calibration import confidences, fit_temperature
from scenecli.reference import classifiers as reference
from tests.classifiers.problems import fitted, sample, training_of


@given(st.integers(1, 70), st.integers(1, 5), st.sampled_from([1, 7, 64, 1024, 2077]))
def test_intersection_is_the_sum_of_minima(rows, columns, length):
    left, right = np.split(np.random.default_rng(rows).random((rows + columns, length), np.float32), [rows])
    assert np.allclose(intersection(left, right), reference.intersection(left, right), rtol=1e-5)


def test_intersection_gram_fills_both_triangles():
    histograms, _ = sample([150], "histogram")
    assert np.allclose(intersection_gram(histograms), intersection(histograms, histograms), atol=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "intersection"])
@pytest.mark.parametrize("k", [1, 2, 4, 7])
def test_the_label_is_the_majority_and_ties_go_to_the_nearest(metric, k, monkeypatch):
    monkeypatch.setattr(knn, "SEARCH_VALUES", 500)
    vectors, labels = sample([20, 19, 21, 20], "histogram", noise=1)
    queries, _ = sample([10] * 4, "histogram", noise=1, seed=1)
    _, scores = fitted(Knn, training_of(vectors, labels, "histogram"), k=k, metric=metric)
    orders = [np.argsort([reference.distance(query, vector, metric) for vector in vectors]) for query in queries]
    assert scores(queries).argmax(axis=1).tolist() == [reference.majority(list(labels[rows[:k]])) for rows in orders]


def test_two_classes_equal_scikit_learn_far_from_the_origin():
    vectors, labels = sample([40, 40], noise=1)
    queries, _ = sample([40, 40], noise=1, seed=1)
    vectors, queries = vectors + 1000, queries + 1000
    _, scores = fitted(Knn, training_of(vectors, labels), k=5)
    library = KNeighborsClassifier(5).fit(vectors.astype(float), labels)
    assert np.array_equal(scores(queries).argmax(axis=1), library.predict(queries.astype(float)))


def test_the_chosen_k_is_the_best_on_the_folds():
    training = training_of(*sample([40, 40, 40], noise=0.7))
    labels = training.labels[training.held]
    right = {k: np.sum(fitted(Knn, training, k=k)[0].held_scores.argmax(axis=1) == labels) for k in knn.K_CHOICES}
    assert fitted(Knn, training)[0].chosen == {"k": max(right, key=right.get), "metric": "euclidean"}
    assert max(right.values()) > right[1]


def test_at_k_1_a_surer_answer_is_more_often_right():
    training = training_of(*sample([200] * 4, noise=0.55))
    fit, scores = fitted(Knn, training, k=1)
    vectors, labels = sample([500] * 4, noise=0.55, seed=1)
    shares = confidences(scores(vectors), fit_temperature(fit.held_scores, training.labels[training.held]))
    sure, right = shares.max(axis=1), shares.argmax(axis=1) == labels
    assert sure.mean() == pytest.approx(right.mean(), abs=0.05)
    assert right[sure > np.median(sure)].mean() > right[sure <= np.median(sure)].mean() + 0.2


@pytest.mark.parametrize(
    "image", [Image.new("RGB", (1, 1)), Image.effect_mandelbrot((90, 70), (-2, -1, 1, 1), 50).convert("RGB")]
)
def test_the_self_check_passes(image):
    assert [difference.passed for difference in reference.check(image)] == [True] * 5


def test_the_self_check_notices_a_wrong_kernel(monkeypatch):
    monkeypatch.setattr(reference.fast, "intersection", lambda left, right: left @ right.T)
    image = Image.radial_gradient("L").convert("RGB")
    failed = [difference.check for difference in reference.check(image) if not difference.passed]
    assert failed == ["intersection kernel", "nearest neighbours, intersection"]
