import shutil

import numpy as np
import pytest

from scenecli.classifiers.base import Fit
from scenecli.classifiers.failure import failure_of
from tests.classifiers.problems import sample as problem
from tests.classifiers.problems import training_of


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--method color --set C=0.0001", 'Every class\'s SVM answers "no" to every training photo. Raise C'),
        ("--method color --classifier svm-intersection --set lambda=100", "training photo. Lower lambda"),
        ("--method tiny --set k=33 --set class_weight=none", "calls every training photo beach. Lower k"),
    ],
)
def test_a_failed_fit_says_so_then_and_later(scene, photos, flags, said):
    for kind in ("city", "forest"):
        for path in sorted((photos / kind).iterdir())[:2]:
            shutil.move(path, photos / "beach")
    trained = scene("train", photos, *flags.split(), "--json")
    assert said in trained.json["details"]["warning"] and said in " ".join(trained.err.split())
    assert said in " ".join(scene("show", 1).out.split())


@pytest.mark.parametrize("settings", [{}, {"C": 1}, {"normalize": False}, {"lambda": 0.001}])
def test_a_sound_fit_does_not(project, sample, settings):
    assert "warning" not in project.train(sample, method="color", settings=settings).details


def test_a_sweep_names_the_trials_that_failed_so(scene, sample):
    scene("add", sample)
    shown = scene("sweep", "--method", "color", "--grid", "lambda=0.001,10,100").out
    assert "runs 2, 3: Every class's SVM" in shown


def test_validation_can_show_what_the_training_photos_hide():
    training = training_of(*problem([30] * 3))
    labels = training.labels[training.held]

    def failure(held_answers):
        return failure_of(Fit({}, np.eye(3)[held_answers]), training, training.labels, "Remedy.")

    assert failure(0 * labels + 2) == "The model calls every validation photo class 2. Remedy."
    assert "no better than guessing" in failure(np.arange(90) % 3)
    assert failure(np.where(np.arange(90) % 2, labels, (labels + 1) % 3)) is None
