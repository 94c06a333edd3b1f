import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load, save

from scenecli.classifiers.base import Holdout, Task
from scenecli.classifiers.knn.classifier import Knn
from scenecli.classifiers.logistic.classifier import Logistic
from scenecli.classifiers.networks.cnn import Cnn
from scenecli.classifiers.networks.mlp import Mlp
from scenecli.classifiers.svm.kernel import SvmIntersection
from scenecli.classifiers.svm.linear import Svm
from scenecli.errors import UsageError
from tests.classifiers.problems import fitted, make, sample, training_of

QUICK = {"epochs": 6, "learning_rate": 0.01, "dropout": 0.05}


@dataclasses.dataclass
class Case:
    classifier: type
    kind: str
    settings: dict
    length: int = 20

    def sample(self, counts, **options):
        return sample(counts, self.kind, self.length, **options)

    def training(self, vectors, labels):
        return training_of(vectors, labels, self.kind, folds=1 if self.classifier.holdout_share else 5)

    def fit(self, training, **settings):
        return fitted(self.classifier, training, **self.settings | settings)


CASES = {
    "knn": Case(Knn, "signed", {}),
    "knn-cosine": Case(Knn, "signed", {"metric": "cosine"}),
    "knn-intersection": Case(Knn, "histogram", {}),
    "svm-tall": Case(Svm, "signed", {}, length=8),
    "svm-wide": Case(Svm, "signed", {}, length=200),
    "svm-intersection": Case(SvmIntersection, "histogram", {}),
    "svm-intersection-nystrom": Case(SvmIntersection, "histogram", {"exact_up_to": 1, "landmarks": 30}),
    "logistic-tall": Case(Logistic, "signed", {}),
    "logistic-wide": Case(Logistic, "signed", {}, length=200),
    "mlp": Case(Mlp, "pixels", QUICK | {"width": 16}),
    "cnn": Case(Cnn, "pixels", QUICK | {"depth": 1, "width": 8, "hidden": 16}),
}


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


@pytest.mark.parametrize("counts", [[20, 20], [15, 20, 25]])
def test_learns_and_survives_saving(case, counts):
    training = case.training(*case.sample(counts, noise=0.1))
    untouched = training.vectors.copy()
    fit, scores = case.fit(training)
    assert np.array_equal(training.vectors, untouched)
    assert fit.held_scores.shape == (len(training.held), len(counts))
    assert np.mean(fit.held_scores.argmax(axis=1) == training.labels[training.held]) >= 0.9

    vectors, labels = case.sample(counts, noise=0.1, seed=1)
    expected = scores(vectors)
    assert np.mean(expected.argmax(axis=1) == labels) >= 0.9
    assert np.allclose(scores(vectors[3:4]), expected[3:4], atol=1e-4)
    assert scores(vectors[:0]).shape == (0, len(counts))

    chosen, _ = json.loads(json.dumps([fit.chosen, fit.details], allow_nan=False))
    loaded = make(case.classifier, training.task, **case.settings | chosen)
    assert np.array_equal(loaded.scores(load(save(fit.arrays)), vectors), expected)


def test_one_seed_gives_one_model(case):
    training = case.training(*case.sample([10, 10, 10]))
    (first, _), (second, _) = case.fit(training), case.fit(training)
    assert first.chosen == second.chosen
    assert np.array_equal(first.held_scores, second.held_scores)
    assert all(np.array_equal(first.arrays[key], second.arrays[key]) for key in first.arrays)


def test_held_rows_are_not_fitted(case):
    """The labels of the held rows are shifted by one class, so only a fit that saw them could get them right."""
    vectors, labels = case.sample([20, 20, 20], noise=0.1)
    labels[::5] = (labels[::5] + 1) % 3
    fit, _ = case.fit(training_of(vectors, labels, case.kind, folds=1))
    assert np.mean(fit.held_scores.argmax(axis=1) == labels[::5]) < 0.4


def test_with_nothing_to_choose_the_val_labels_change_nothing(case):
    vectors, labels = case.sample([10, 10, 10])
    rows = np.arange(30)
    val = Holdout(rows[rows % 3 > 0], rows[::3])
    fixed = {Knn: {"k": 3}, Mlp: {"epochs": 1}, Cnn: {"epochs": 1}}.get(case.classifier, {"C": 10})
    answers = []
    for val_labels in labels[val.held], 0:
        labels[val.held] = val_labels
        training = dataclasses.replace(case.training(vectors, labels), train=val.fit, holdouts=[val])
        answers.append(case.fit(training, **fixed)[1](vectors))
    assert np.array_equal(*answers)


def test_a_class_of_one_is_absent_from_a_fold(case):
    training = case.training(*case.sample([10, 10, 1], noise=0.1))
    assert 20 in training.holdouts[0].held
    fit, scores = case.fit(training, **{"k": 1} if case.classifier is Knn else {})
    assert np.isfinite(fit.held_scores).all()
    assert scores(training.vectors)[20].argmax() == 2
    assert fit.held_scores[list(training.held).index(20)].argmax() != 2


def test_one_photo_a_class_and_nothing_held_out(case):
    vectors, labels = case.sample([1, 1, 1], noise=0.05)
    longer = {"epochs": 25} if case.kind == "pixels" else {}
    fit, scores = case.fit(training_of(vectors, labels, case.kind, folds=0), **longer)
    assert fit.held_scores.shape == (0, 3)
    assert scores(vectors).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("scale", [0, 1])
def test_constant_vectors_give_finite_scores(case, scale):
    others, labels = case.sample([6, 6])
    fit, scores = case.fit(case.training(scale * others[[0] * 12], labels))
    assert np.isfinite(fit.held_scores).all() and np.isfinite(scores(others)).all()


@pytest.mark.parametrize(
    ("classifier", "settings"),
    [(Knn, {"k": 15}), (Svm, {"C": 0.3}), (SvmIntersection, {"C": 0.3}), (Logistic, {"C": 1})],
)
def test_class_weights_save_a_rare_class(classifier, settings):
    kind = "histogram" if classifier is SvmIntersection else "signed"
    training = training_of(*sample([150, 6], kind), kind, folds=0)
    rare, _ = sample([0, 100], kind, seed=1)
    recall = {
        weighing: fitted(classifier, training, class_weight=weighing, **settings)[1](rare).argmax(axis=1).mean()
        for weighing in ("balanced", "none")
    }
    assert recall["balanced"] > 0.75
    assert recall["balanced"] > recall["none"] + 0.2


@pytest.mark.parametrize(
    ("classifier", "kind", "settings", "message"),
    [
        *[(classifier, "pixels", {}, "not raw pixels") for classifier in (Knn, Svm, SvmIntersection, Logistic)],
        (Mlp, "signed", {}, "--method mlp"),
        (Cnn, "histogram", {}, "--method cnn"),
        (Knn, "signed", {"metric": "intersection"}, "can be negative"),
        (SvmIntersection, "signed", {}, "can be negative"),
        (Knn, "signed", {"k": 11}, "10 training photos"),
        (Svm, "signed", {"C": {"beech": 1}}, "Did you mean 'beach'"),
        (Svm, "signed", {"C": 0}, "at least"),
        (Cnn, "pixels", {"depth": 6}, "size=64"),
        (Cnn, "pixels", {"kernel": 4}, "odd"),
        (Mlp, "pixels", {"width": 60_000}, "parameters"),
    ],
)
def test_what_makes_no_sense_is_refused_at_once(classifier, kind, settings, message):
    task = Task(["beach", "forest"], kind, (32, 32, 3) if kind == "pixels" else (9,), 10)
    with pytest.raises(UsageError, match=message):
        make(classifier, task, **settings)


def test_nothing_heavy_loads_before_work_starts():
    script = """
import sys
import scenecli.model.calibration
from scenecli.classifiers import base
from scenecli.classifiers.networks import cnn, mlp
from scenecli.config import methods
for name in methods.CLASSIFIERS:
    methods.classifier_type(name)
for network in cnn.Cnn, mlp.Mlp:
    assert network(network.Settings(), base.Task(["a", "b"], "pixels", (32, 32, 3), 9), None).layers()
print(*{"torch", "numba", "sklearn", "scipy"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
