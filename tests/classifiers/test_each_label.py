from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from scenecli.classifiers.base import Holdout, Task, Training
from scenecli.classifiers.logistic import sigmoid_regression
from scenecli.classifiers.logistic.each_label import EachLabel
from scenecli.classifiers.logistic.regression import Balance
from scenecli.classifiers.logistic.sigmoid_regression import Shares, SigmoidRegression
from scenecli.classifiers.softmax import sigmoid
from tests.classifiers.problems import fitted
from tests.conftest import Notes

NAMES = ["sea", "sunset", "trees"]


def directions(length=30):
    return np.linalg.qr(np.random.default_rng(99).normal(size=(length, 3)))[0].T.astype(np.float32)


def tagged(count, seed=0, noise=0.1, length=30, shares=(0.5, 0.3, 0.1)):
    """Each label that a photo has moves it along that label's direction."""
    rng = np.random.default_rng(seed)
    labels = rng.random((count, 3)) < shares
    return (0.25 * labels @ directions(length) + noise * rng.normal(size=(count, length))).astype(np.float32), labels


def training_of(vectors, labels, folds=5, names=None):
    rows = np.arange(len(labels))
    task = Task(NAMES[: labels.shape[1]], "signed", vectors.shape[1:], len(labels), multi_label=True)
    holdouts = [Holdout(rows[rows % 5 != fold], rows[rows % 5 == fold]) for fold in range(folds)]
    return Training(task, vectors, labels, rows, holdouts, 0, names)


@pytest.mark.parametrize("class_weight", ["balanced", "none"])
def test_each_regression_is_scikit_learns(class_weight, monkeypatch):
    monkeypatch.setattr(sigmoid_regression, "BIAS_VARIANCE", 1e9)
    vectors, labels = tagged(200)
    problem, rows = SigmoidRegression(vectors, labels, 3, None, 0.0), np.arange(200)
    parameters, converged = problem.solve(Shares.of(labels, rows, 200, class_weight), Balance(5.0), problem.zero, 1e-8)
    assert converged
    for own, has in zip(problem.logits(parameters, 0, rows).T, labels.T, strict=True):
        library = LogisticRegression(C=5, class_weight={"none": None}.get(class_weight, "balanced"), tol=1e-8)
        np.testing.assert_allclose(own, library.fit(vectors, has).decision_function(vectors), atol=0.02)


def test_the_gradient_is_that_of_the_objective_with_names_and_compactness():
    vectors, labels = tagged(60, length=5)
    problem = SigmoidRegression(vectors, labels, 3, vectors @ directions(5).T, 2.0)
    shares, balance = Shares.of(labels, np.arange(50), 60, "balanced"), Balance(3.0, 4.0)
    found, _ = problem.solve(shares, balance, problem.zero, 1e-8)

    def literal(parameters):
        total = np.sum(parameters[:, -1] ** 2) / (2 * sigmoid_regression.BIAS_VARIANCE)
        for label, has in enumerate(labels[:50].T):
            weight = np.where(has, 30 / has.sum(), 30 / (~has).sum())
            learned = (vectors[:50] - vectors.mean(axis=0)) @ parameters[label, :-1] + parameters[label, -1]
            logits = learned + 4 * problem.likeness[:50, label]
            scatter = weight @ (learned - np.where(has, learned[has].mean(), learned[~has].mean())) ** 2
            total += weight @ np.log1p(np.exp(np.where(has, -logits, logits)))
            total += (np.sum(parameters[label, :-1] ** 2) + 2 * scatter) / (2 * 3)
        return total

    steps = 0.02 * np.eye(found.size).reshape(-1, *found.shape)
    assert all(literal(found + step) > literal(found) < literal(found - step) for step in steps)


@pytest.mark.parametrize("length", [30, 1500])
def test_confidences_are_calibrated_on_new_photos_also_for_a_rare_label(length):
    _, scores = fitted(EachLabel, training_of(*tagged(600, length=length)))
    vectors, labels = tagged(4000, seed=1, length=length)
    sure = sigmoid(scores(vectors))
    np.testing.assert_allclose(sure.mean(axis=0), labels.mean(axis=0), atol=0.04)
    for low in (0, 0.25, 0.5, 0.75):
        among = (low <= sure) & (sure < low + 0.25)
        assert abs(sure[among].mean() - labels[among].mean()) < 0.09


def test_names_help_few_photos_and_a_misleading_one_is_dropped():
    training, (vectors, labels) = training_of(*tagged(16, shares=(0.5, 0.4, 0.4))), tagged(1000, seed=1)
    alone = fitted(EachLabel, training)[1](vectors)
    named = fitted(EachLabel, replace(training, names=directions()))[1](vectors)
    assert average_precision_score(labels, named) > average_precision_score(labels, alone) + 0.05

    notes = Notes()
    fit, _ = fitted(EachLabel, replace(training, names=directions() * np.float32([[1], [-1], [1]])), notes)
    assert notes.said("the photos decide: sunset.")
    assert fit.arrays["names"].any(axis=1).tolist() == [True, False, True]


@pytest.mark.parametrize(("count", "folds"), [(6, 0), (100, 5)])
def test_a_label_on_every_photo_is_always_likely_and_one_on_a_single_photo_seldom(count, folds):
    vectors, labels = tagged(count)
    labels[:, 1], labels[:, 2] = True, np.arange(count) == 0
    _, scores = fitted(EachLabel, training_of(vectors, labels, folds))
    sure = sigmoid(scores(tagged(300, seed=1)[0]))
    assert sure[:, 1].min() > 0.8
    assert (sure[:, 2] > 0.35).mean() < 0.1
