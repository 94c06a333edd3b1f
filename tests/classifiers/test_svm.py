from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from scenecli.classifiers import tuning
from scenecli.classifiers.base import Task
from scenecli.classifiers.svm import one_vs_rest
from scenecli.classifiers.svm.kernel import SvmIntersection
from scenecli.classifiers.svm.linear import Svm
from scenecli.classifiers.svm.newton import Problem
from scenecli.classifiers.svm.one_vs_rest import choose_costs
from scenecli.progress import Progress
from scenecli.reference.classifiers import intersection
from tests.classifiers.problems import fitted, make, sample, training_of


def test_signed_distance_worked_example():
    """Raw values −5 and −2 would favour the second class. Over ‖w‖ = 5 and 1, the first is less far outside."""
    svm = make(Svm, Task(["a", "b"], "signed", (2,), 2))
    arrays = {"weights": np.array([[3.0, 4.0], [1.0, 0.0]]), "bias": np.array([-12.0, -3.0])}
    assert svm.scores(arrays, np.array([[1.0, 1.0]])).tolist() == [[-1.0, -2.0]]


def test_the_score_is_the_distance_from_the_bisector_of_two_points():
    _, scores = fitted(Svm, training_of(np.array([[0, 0], [6, 8]], np.float32), np.array([0, 1]), folds=0))
    assert np.allclose(scores(np.array([[6, 8], [3, 4], [4, -3]], np.float32)), [[-5, 5], [0, 0], [5, -5]], atol=0.01)


@pytest.mark.parametrize("length", [6, 200])
@pytest.mark.parametrize("cost", [0.1, 10])
def test_equals_scikit_learn(length, cost):
    vectors, labels = sample([30, 15, 40], length=length, noise=0.5)
    queries, _ = sample([10] * 3, length=length, noise=0.5, seed=1)
    fit, scores = fitted(Svm, training_of(vectors, labels), C=cost)
    weights = compute_sample_weight("balanced", labels)
    # So large an intercept_scaling takes liblinear's penalty off the bias.
    library = LinearSVC(C=cost, dual=False, intercept_scaling=100, tol=1e-10).fit(vectors, labels, weights)
    distances = library.decision_function(queries) / np.linalg.norm(library.coef_, axis=1)
    assert np.allclose(scores(queries), distances, atol=3e-3)
    errors = np.mean((library.decision_function(vectors) > 0) != np.eye(3)[labels], axis=0)
    assert fit.details["per_class"] == {
        f"class {label}": {"C": cost, "training_error": pytest.approx(errors[label], abs=0.012)} for label in range(3)
    }


@pytest.mark.parametrize("settings", [{}, {"exact_up_to": 1}])
def test_intersection_equals_scikit_learn(settings):
    """The squared hinge is a hard margin on the kernel plus I/2C. With every photo a landmark, Nyström is exact."""
    vectors, labels = sample([25] * 3, "histogram", noise=0.5)
    queries, _ = sample([10] * 3, "histogram", noise=0.5, seed=1)
    _, scores = fitted(SvmIntersection, training_of(vectors, labels, "histogram"), C=5, **settings)
    kernel = intersection(vectors, vectors) + np.eye(75) / 10
    for label in range(3):
        library = SVC(kernel="precomputed", C=1e9, tol=1e-8).fit(kernel, labels == label)
        assert np.allclose(
            scores(queries)[:, label], library.decision_function(intersection(queries, vectors)), atol=5e-3
        )


def test_the_approximation_is_recorded_and_keeps_only_its_landmarks():
    training = training_of(*sample([100] * 3, "histogram"), "histogram")
    exact, _ = fitted(SvmIntersection, training)
    approximate, _ = fitted(SvmIntersection, training, exact_up_to=200, landmarks=50)
    assert exact.details["approximation"] == "none"
    assert approximate.details["approximation"] == "Nyström, 50 landmarks"
    assert len(approximate.arrays["vectors"]) == 50
    assert np.mean(approximate.held_scores.argmax(axis=1) == exact.held_scores.argmax(axis=1)) > 0.93


@pytest.mark.parametrize(("mendable", "expected"), [(2, [1, 1, 1]), (10, [100, 1, 1])])
def test_a_class_leaves_the_shared_c_only_for_more_than_a_standard_error(mendable, expected):
    """At C = 1, 20 of 100 are wrong, so the standard error is 4. C = 100 mends some of class 0 and ruins class 1."""
    labels = np.repeat([0, 1, 2], [40, 30, 30])
    low = np.eye(3)[labels]
    low[:20] = [0, 0, 0.5]
    high = low.copy()
    high[:mendable, 0] = 1
    high[:, 1] = -1
    assert choose_costs({1: low, 100: high}, labels, np.ones(100), range(3)) == expected


def test_classes_left_out_of_a_table_of_c_are_tuned():
    fit, _ = fitted(Svm, training_of(*sample([20] * 3)), C={"class 1": 7})
    assert fit.chosen["C"]["class 1"] == 7
    assert {fit.chosen["C"]["class 0"], fit.chosen["C"]["class 2"]} <= set(one_vs_rest.C_CHOICES)
    assert {name: row["C"] for name, row in fit.details["per_class"].items()} == fit.chosen["C"]


def test_the_chosen_c_reproduces_the_model_and_the_folds_left_out_of_tuning(monkeypatch):
    monkeypatch.setattr(tuning, "ENOUGH_TO_TUNE", 30)
    training = training_of(*sample([40] * 3))
    tuned, _ = fitted(Svm, training)
    given, _ = fitted(Svm, training, **tuned.chosen)
    assert np.array_equal(tuned.arrays["weights"], given.arrays["weights"])
    assert np.allclose(tuned.held_scores, given.held_scores, atol=0.02)


def test_stopping_short_is_said(monkeypatch):
    monkeypatch.setattr(one_vs_rest, "FINE", one_vs_rest.Effort(1e-3, passes=1))
    progress, notes = Progress(), []
    progress.note = notes.append
    fit, _ = fitted(Svm, training_of(*sample([20] * 3)), progress, C=100)
    assert not fit.details["converged"]
    assert "stopped short" in notes[0]


def primal_optimum(vectors, signs, penalty):
    """w and b that minimise penalty·‖w‖²/2 + the mean squared hinge."""

    def objective(point):
        return penalty * point[:-1] @ point[:-1] / 2 + np.mean(
            np.maximum(0, 1 - signs * (vectors @ point[:-1] + point[-1])) ** 2
        )

    point = minimize(objective, np.zeros(vectors.shape[1] + 1), tol=1e-12).x
    return point[:-1], point[-1]


def test_lambda_weighs_the_mean_loss_in_the_fit_and_in_each_fold():
    vectors, labels = sample([20] * 3, length=5, noise=0.5)
    training = training_of(vectors, labels, folds=1)
    fit, _ = fitted(Svm, training, **{"lambda": 0.05})
    assert fit.chosen == {} and fit.details["per_class"]["class 0"]["C"] == pytest.approx(1 / (0.05 * 60))
    (fold,) = training.holdouts
    for label in range(3):
        signs = np.where(labels == label, 1, -1)
        weights, bias = primal_optimum(vectors.astype(float), signs, 0.05)
        assert np.allclose([*fit.arrays["weights"][label], fit.arrays["bias"][label]], [*weights, bias], atol=5e-3)
        weights, bias = primal_optimum(vectors[fold.fit].astype(float), signs[fold.fit], 0.05)
        distances = (vectors[fold.held] @ weights + bias) / np.linalg.norm(weights)
        assert np.allclose(fit.held_scores[:, label], distances, atol=0.02)


def test_lambda_is_the_same_for_the_intersection_kernel():
    training = training_of(*sample([20] * 3, "histogram"), "histogram")
    by_lambda, by_cost = (fitted(SvmIntersection, training, **own)[0] for own in ({"lambda": 1 / 300}, {"C": 5}))
    assert np.allclose(by_lambda.arrays["coefficients"], by_cost.arrays["coefficients"], atol=1e-4)


@pytest.mark.parametrize("length", [6, 300])
@pytest.mark.parametrize("cost", [0.1, 10])
def test_raw_counts_are_solved_to_the_optimum(length, cost):
    """The problem is convex, so the optimum is where the gradient vanishes. Newton's own w is checked, in float64."""
    shares, labels = sample([40, 25, 35], "histogram", length=length, noise=0.8)
    counts = np.rint(30_000 * shares)
    fit, _ = fitted(Svm, training_of(counts, labels, "counts"), C=cost, class_weight="none")
    assert fit.details["converged"]
    for label in range(3):
        signs, centred = np.where(labels == label, 1.0, -1.0), counts - counts.mean(axis=0, dtype=float)
        weights, bias, _ = Problem(centred, signs, np.ones(100)).solve(cost, np.zeros(length), 0.0, 0.0)
        pulls = 2 * cost * signs * np.maximum(0, 1 - signs * (centred @ weights + bias))
        assert np.linalg.norm(weights - pulls @ centred) < 1e-3 * np.linalg.norm(weights)
        assert abs(pulls.sum()) < 1e-3 * np.abs(pulls).sum()
        values = counts @ fit.arrays["weights"][label] + fit.arrays["bias"][label]
        assert np.allclose(values, centred @ weights + bias, atol=1e-3)


def test_raw_counts_survive_copies_a_lone_photo_and_an_absurd_c():
    shares, labels = sample([12, 12, 1], "histogram", length=40)
    counts = np.rint(1e6 * shares)
    counts[1:6] = counts[13] = counts[0]
    for cost in (1e-6, 1e9):
        fit, scores = fitted(Svm, training_of(counts, labels, "counts"), C=cost)
        assert np.isfinite(fit.held_scores).all() and np.array_equal(scores(counts[14:]).argmax(1), labels[14:])


@pytest.mark.parametrize("settings", [{"lambda": 100}, {}])
def test_val_is_scored_by_the_model_that_is_kept(settings):
    vectors, labels = sample([30, 30, 30], kind="histogram")
    folded = training_of(vectors, labels, kind="histogram", folds=1)
    (val,) = folded.holdouts
    fit, scores = fitted(Svm, replace(folded, train=val.fit), **settings)
    assert np.allclose(fit.held_scores, scores(vectors[val.held]), rtol=1e-4, atol=1e-4)
