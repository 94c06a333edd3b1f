"""Class names, from their spelling to their weight in logistic regression."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss

from scenecli.classifiers.logistic.classifier import Logistic
from scenecli.classifiers.names import Wording
from scenecli.config.runtime import Runtime
from scenecli.model.calibration import confidences, fit_temperature
from scenecli.progress import Progress
from tests.classifiers.problems import fitted, sample, training_of

WORDS = ["bay", "city", "dune", "farm", "hill", "lake", "mall", "park", "road", "wood"]


def test_class_names_become_words():
    classes = ["LivingRoom", "open_country", "03_coast", "church/outdoor", "3 dogs", "1.5", "007"]
    words = Wording.of(classes, {"007": "spy"}).words
    assert words == ["living room", "open country", "coast", "church outdoor", "3 dogs", "1.5", "spy"]


@pytest.mark.parametrize(
    ("classes", "says_something"),
    [
        (["0", "1", "2"], False),
        (["n02", "n03", "beach"], False),
        (["class_0", "class_1"], False),
        (["A", "B"], False),
        (["beach", "forest", "7"], True),
        (["海", "山"], True),
    ],
)
def test_numbers_and_codes_say_nothing(classes, says_something):
    assert Wording.of(classes).says_something == says_something


def named(counts, noise=0.6, folds=5, length=20):
    """A noisy problem whose names point at the true centres of its classes."""
    vectors, labels = sample(counts, noise=noise, length=length)
    centres, _ = sample([1] * len(counts), noise=0, length=length)
    training = training_of(vectors, labels, folds=folds)
    return replace(training, task=replace(training.task, classes=WORDS[: len(counts)]), names=centres)


@pytest.mark.parametrize("length", [20, 300])
def test_the_weights_are_drawn_to_the_names_in_place_of_zero(length):
    training = named([6, 9, 12], length=length)
    fit, _ = fitted(Logistic, training, C=2, name_weight=7, class_weight="none")
    prior, truth = 7 * (training.names - training.names.mean(axis=0)), np.eye(3)[training.labels]
    errors = confidences(training.vectors @ fit.arrays["weights"].T + fit.arrays["bias"], 1) - truth
    np.testing.assert_allclose(fit.arrays["weights"] - prior, -2 * errors.T @ training.vectors, atol=0.02)
    np.testing.assert_allclose(errors.sum(axis=0), 0, atol=0.02)


@pytest.mark.parametrize(("photos", "folds"), [(1, 0), (5, 5)])
def test_true_names_help_and_shuffled_ones_change_nothing(photos, folds):
    training = named([photos] * 10, folds=folds)
    queries, labels = sample([50] * 10, noise=0.6, seed=1)
    with_names, without, misled = (
        fitted(Logistic, replace(training, names=names))
        for names in (training.names, None, np.roll(training.names, 1, axis=0))
    )
    accuracies = [np.mean(scores(queries).argmax(axis=1) == labels) for _, scores in (with_names, without)]
    assert accuracies[0] > accuracies[1] + 0.08
    assert misled[0].chosen["name_weight"] == 0
    np.testing.assert_array_equal(misled[1](queries), without[1](queries))
    assert (with_names[0].temperature is None, misled[0].temperature) == (folds > 0, None)


@pytest.mark.parametrize(("photos", "lean", "used"), [(1, 0.02, False), (1, 0.1, True), (10, 0.02, True)])
def test_a_few_photos_must_lean_clearly_to_their_names(photos, lean, used):
    vectors = np.repeat(np.float32([[1, 0], [-1, 0]]), photos, axis=0)
    training = training_of(vectors, np.repeat([0, 1], photos), folds=0)
    names = np.float32([[lean, 1], [-lean, -1]])
    fit, _ = fitted(Logistic, replace(training, task=replace(training.task, classes=WORDS[:2]), names=names))
    assert ("names" in fit.arrays) == used


def test_validation_lowers_the_weight_of_names_that_are_partly_wrong(monkeypatch):
    monkeypatch.setattr("scenecli.classifiers.logistic.contradiction.LEAST_LEAD", np.inf)
    monkeypatch.setattr("scenecli.classifiers.logistic.contradiction.LEAST_MUTUAL_LEAD", np.inf)
    training = named([20] * 10, noise=0.4)
    swapped = replace(training, names=training.names[[1, 0, *range(2, 10)]])
    true_weight, swapped_weight = (
        fitted(Logistic, each, C=10)[0].chosen["name_weight"] for each in (training, swapped)
    )
    assert swapped_weight < true_weight / 2


@pytest.mark.parametrize("faint", [True, False])
def test_scores_are_levelled_only_where_faint_photos_are_right_as_often(faint):
    training = named([100] * 10, noise=0.5)
    lengths = np.random.default_rng(0).choice([0.2 if faint else 1, 1], size=(1000, 1)).astype(np.float32)
    training = replace(training, vectors=training.vectors * lengths)
    fit, scores = fitted(Logistic, training, C=0.001, name_weight=5)
    assert ("levelling" in fit.arrays) == faint

    queries, labels = sample([200] * 10, noise=0.5, seed=1)
    queries *= np.tile(lengths, (2, 1))
    logits = queries @ fit.arrays["weights"].T + fit.arrays["bias"]
    np.testing.assert_array_equal(scores(queries).argmax(axis=1), logits.argmax(axis=1))
    if faint:
        shares = confidences(scores(queries), fit_temperature(fit.held_scores, training.labels[training.held]))
        plain = confidences(logits, fit_temperature(logits, labels))
        assert log_loss(labels, shares) < log_loss(labels, plain) - 0.03


def test_the_names_part_of_levelled_scores_is_levelled_too():
    training = named([5] * 3)
    classifier = Logistic(Logistic.Settings(name_weight=2), training.task, Runtime())
    names = training.names
    arrays = {"weights": 2 * names, "bias": np.zeros(3), "names": names, "levelling": np.array([0.5])}
    np.testing.assert_allclose(
        classifier.scores_from_names(arrays, training.vectors), classifier.scores(arrays, training.vectors), atol=1e-5
    )


class Notes(Progress):
    def __init__(self):
        super().__init__()
        self.said = []

    def note(self, text):
        self.said.append(text)


@pytest.mark.parametrize("photos", [1, 2])
@pytest.mark.parametrize("wrong", [[1, 0], [1, 2, 0]])
def test_photos_win_over_the_names_that_they_contradict_and_those_classes_are_named(photos, wrong):
    training, notes = named([photos] * 10, noise=0.15, folds=0), Notes()
    training = replace(training, names=training.names[[*wrong, *range(len(wrong), 10)]])
    classifier = Logistic(Logistic.Settings(), training.task, Runtime())
    arrays = classifier.fit(training, notes).arrays
    queries, labels = sample([20] * 10, noise=0.15, seed=1)
    assert np.mean(classifier.scores(arrays, queries).argmax(axis=1) == labels) > 0.95
    assert arrays["names"].any()
    assert f": {', '.join(WORDS[: len(wrong)])}." in notes.said[0]


def test_a_name_that_fits_a_well_named_class_is_taken_from_its_own():
    training = named([1] * 10, noise=0.15, folds=0)
    fit, _ = fitted(Logistic, replace(training, names=training.names[[1, *range(1, 10)]]))
    assert fit.arrays["names"].any(axis=1).tolist() == [False] + [True] * 9


def test_words_for_only_some_numbered_classes_are_used():
    training = named([1] * 4, noise=0.15, folds=0)
    training = replace(training, task=replace(training.task, classes=list("0123")))
    fit, _ = fitted(Logistic, training, names={"0": "bay", "2": "dune"})
    assert fit.chosen["name_weight"] > 0
    assert fit.arrays["names"].any(axis=1).tolist() == [True, False, True, False]


def test_the_example_for_a_table_of_words_is_one(scene):
    assert '{beach="sandy beach"}' in " ".join(scene("train", "--set", "names={0=kitchen}", status=2).err.split())


def test_the_default_knows_classes_from_one_photo_and_classifies_with_no_text_tower(project, photos, monkeypatch):
    trained = project.train(photos, per_class=1)
    assert (trained.method, trained.details["calibrated"]) == ("clip+dinov2", True)
    assert trained.settings["name_weight"] > 0

    monkeypatch.setattr("scenecli.classifiers.names.remembered", None)
    photo = photos / "city" / "city-009.jpg"
    answer, lead = project.classify(photo)[0], project.explain(photo, top=1).lead
    assert (answer.label, lead.over) == ("city", answer.top[1].label)
    assert lead.from_names > 0
    log_odds = (answer.score - answer.top[1].score) / project.model().decision.temperature
    assert lead.from_names + lead.from_photos == pytest.approx(log_odds, abs=0.01)


def test_numbered_classes_are_read_only_once_they_are_given_words(scene, project, photos):
    words = {"0": "beach", "1": 'a "city"', "2": "forest"}
    for number, folder in enumerate(sorted(photos.iterdir())):
        folder.rename(photos / str(number))
    for settings in ({}, {"names": words, "name_weight": 0}):
        project.train(photos, method="clip", per_class=2, settings=settings)
        assert "names" not in project.model().fitted
    project.train(method="clip", per_class=2, settings={"names": words})
    assert project.model().fitted["names"].shape == (3, 512)
    again = scene(*shlex.split(project.show(3).command)[1:], "--json").json
    assert again["settings"]["names"] == words


def test_zero_shot_takes_the_text_tower_of_a_join(project):
    chosen = [project.recipe(method, "zero-shot").method for method in (None, "clip+dinov2", "best", "siglip")]
    assert chosen == ["clip", "clip", "siglip", "siglip"]
