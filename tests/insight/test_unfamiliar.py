import shutil

import numpy as np
import pytest
from PIL import Image

import scenecli
from scenecli.model import familiarity
from scenecli.model.familiarity import Familiarity, Rivals
from scenecli.model.sketch import WIDTH, Sketch, even_sample

CENTRES = np.random.default_rng(0).normal(size=(8, 64))


def drawn(classes, each, seed):
    labels = np.repeat(classes, each)
    noise = np.random.default_rng(seed).normal(size=(len(labels), CENTRES.shape[1]))
    return (CENTRES[labels] + noise).astype(np.float32), labels


def fit(vectors, labels, groups=None):
    return Familiarity.fit(vectors, labels, np.arange(len(labels)) if groups is None else groups, root=False)


def test_one_known_photo_in_twenty_is_flagged_and_most_strangers():
    known = fit(*drawn(range(5), 200, seed=1))
    assert 0.03 < known.unfamiliar(drawn(range(5), 400, seed=2)[0]).mean() < 0.07
    assert known.unfamiliar(drawn(range(5, 8), 100, seed=3)[0]).mean() > 0.95


def test_five_photos_of_a_single_class_tell_it_from_the_rest():
    flagged = []
    for seed in range(40):
        known = fit(*drawn([0], 5, seed))
        flagged.append([known.unfamiliar(drawn(classes, 50, 99)[0]).mean() for classes in ([0], [1, 2])])
    own, strangers = np.mean(flagged, axis=0)
    assert own < 1 / 5
    assert strangers > 0.95


def test_rivals_keep_out_what_the_vectors_cannot_and_take_nothing_from_their_namesake():
    (examples, labels), (new, classes) = drawn(range(2), 5, seed=1), drawn(range(6), 50, seed=2)
    rng = np.random.default_rng(3)
    uninformative, new_uninformative = (rng.normal(size=(len(own), 64)).astype(np.float32) for own in (examples, new))
    rivals = Rivals(0, CENTRES.astype(np.float32))
    known = Familiarity.fit(uninformative, labels, np.arange(10), root=False, rivals=rivals, descriptors=[examples])
    flagged = Familiarity.restore(*known.saved()).unfamiliar(new_uninformative, [new])
    assert flagged[classes < 2].mean() < 0.1
    assert flagged[classes >= 2].all()


@pytest.mark.parametrize("each", [10, 40])
def test_classes_that_one_rival_claims_alike_are_still_told_from_strangers(each):
    (examples, labels), (new, classes) = drawn(range(3), each, seed=1), drawn(range(6), 50, seed=2)
    rivals = Rivals(0, np.zeros((1, 64), np.float32))
    known = Familiarity.fit(examples, labels, np.arange(3 * each), root=False, rivals=rivals, descriptors=[examples])
    flagged = Familiarity.restore(*known.saved()).unfamiliar(new, [new])
    assert flagged[classes < 3].mean() < 0.1
    assert flagged[classes >= 3].mean() > 0.9


def test_a_catch_all_keeps_its_photos_and_lets_no_strangers_into_the_real_classes():
    scenes = np.random.default_rng(5).normal(size=(200, 64)).astype(np.float32)
    noise = np.random.default_rng(6).normal(size=(300, 64)).astype(np.float32)
    examples = scenes[[0] * 5 + [1] * 5 + list(range(2, 62))] + noise[:70]
    labels = np.repeat([0, 1, 2], [5, 5, 60])
    known = Familiarity.fit(examples, labels, np.arange(70), False, Rivals(0, scenes / 5), [examples])
    known = Familiarity.restore(*known.saved())
    own, strangers = scenes[0] + noise[70:120], scenes[100:] + noise[200:]
    assert known.unfamiliar(own, [own], np.full(50, 0)).mean() < 0.1
    assert known.unfamiliar(strangers, [strangers], np.full(100, 0)).all()
    assert known.unfamiliar(strangers, [strangers], np.full(100, 2)).mean() < 0.2


def with_rivals(examples, labels):
    rivals = Rivals(0, CENTRES.astype(np.float32))
    known = Familiarity.fit(examples, labels, np.arange(len(labels)), False, rivals, [examples])
    return Familiarity.restore(*known.saved())


@pytest.mark.parametrize("count", [2, 5])
def test_one_photo_a_class_keeps_strangers_out_with_rivals_and_checks_nothing_without(count):
    (examples, labels), (new, classes) = drawn(range(count), 1, seed=1), drawn(range(8), 50, seed=2)
    flagged = with_rivals(examples, labels).unfamiliar(new, [new])
    assert flagged[classes < count].mean() < 0.1
    assert flagged[classes >= count].mean() > 0.9
    assert fit(examples, labels).unfamiliar(new) is None


def test_lone_photos_neither_lower_the_threshold_of_larger_classes_nor_are_held_to_it():
    examples, labels = drawn(range(5), [6, 6, 1, 1, 1], seed=1)
    known, (new, classes) = with_rivals(examples, labels), drawn(range(5), 50, seed=2)
    assert known.class_thresholds[:2].min() > familiarity.CLOSE > known.class_thresholds[2:].max()
    assert known.unfamiliar(new, [new], classes)[classes >= 2].mean() < 0.1
    assert fit(examples, labels).threshold > 0.8 * fit(examples[:12], labels[:12]).threshold


def test_closeness_follows_its_definition():
    vectors, labels = drawn(range(3), 30, seed=1)
    queries = drawn(range(5), 4, seed=2)[0]

    def unit(rows):
        return (rows - vectors.mean(0)) / np.linalg.norm(rows - vectors.mean(0), axis=1, keepdims=True)

    centres = np.array([unit(vectors)[labels == label].sum(0) for label in range(3)])
    to_centres = unit(queries) @ centres.T / np.linalg.norm(centres, axis=1)
    literal = (np.sort(unit(queries) @ unit(vectors).T)[:, -3:].mean(1) + to_centres.max(1)) / 2
    np.testing.assert_allclose(fit(vectors, labels).closeness(queries), literal, atol=0.005)


@pytest.mark.parametrize(("jitter", "grouped"), [(0, False), (0.05, False), (0.4, True)])
def test_copies_and_groups_do_not_vouch_for_each_other(jitter, grouped):
    vectors, labels = drawn(range(5), 40, seed=1)
    copies = np.tile(vectors, (4, 1))
    copies += jitter * np.random.default_rng(4).normal(size=copies.shape)
    known = fit(copies, np.tile(labels, 4), np.tile(np.arange(len(labels)), 4) if grouped else None)
    assert known.unfamiliar(drawn(range(5), 100, seed=2)[0]).mean() < 0.2


def test_a_training_photo_is_familiar_however_lonely():
    vectors, labels = (np.concatenate(pair) for pair in zip(drawn(range(3), 30, 1), drawn([7], 1, 2), strict=True))
    assert not fit(vectors, labels).unfamiliar(vectors[-1:])[0]


def test_its_size_is_bounded_and_rare_classes_stay(monkeypatch):
    monkeypatch.setattr(familiarity, "MOST_REFERENCES", 50)
    labels = np.repeat([0, 1], [297, 3])
    vectors = np.random.default_rng(0).normal(size=(300, 5000)).astype(np.float32)
    assert sum(array.nbytes for array in fit(vectors, labels).saved()[1].values()) == 50 * (WIDTH + 4) + 4 * WIDTH
    assert np.bincount(labels[even_sample(labels, 50)]).tolist() == [47, 3]


def test_shortening_keeps_cosines():
    rng = np.random.default_rng(0)
    vectors = (rng.random((40, 9000)) ** 4 + rng.random((40, 1)) * rng.random(9000)).astype(np.float32)
    unit, short = vectors / np.linalg.norm(vectors, axis=1, keepdims=True), Sketch()(vectors)
    assert short.shape == (40, WIDTH)
    assert np.abs(short @ short.T - unit @ unit.T).max() < 3 / WIDTH**0.5


def test_a_stranger_shows_as_unknown_and_an_exported_model_agrees(scene, trained, photos):
    Image.new("RGB", (120, 90), "magenta").save("stranger.png")
    paths = ["stranger.png", trained.images(split="train")[0].path]
    stranger, own = scene("classify", *paths, "--json").json
    assert (stranger["unfamiliar"], own["unfamiliar"]) == (True, False)
    assert (stranger["labels"], stranger["accepted"]) == ([], False)
    assert (own["labels"], own["accepted"]) == ([own["label"]], True)
    assert scene("classify", *paths).out.splitlines()[1].split() == ["unknown", stranger["label"], "stranger.png"]
    assert "unknown" not in scene("classify", *paths, "--no-unfamiliar").out
    trained.export(1, "model.scene")
    shutil.rmtree(photos.parent / ".scenes")
    assert [each.unfamiliar for each in scenecli.load("model.scene").classify(paths)] == [True, False]


def test_too_few_photos_get_a_statement_and_no_figure(scene, project, sample, unseen):
    project.train(sample, method="color", per_class=1)
    outcome = scene("classify", unseen, "--json")
    assert {(each["confidence"], each["unfamiliar"]) for each in outcome.json} == {(None, None)}
    assert all(each["accepted"] and each["labels"] == [each["label"]] for each in outcome.json)
    assert "too few photos to calibrate" in outcome.err
    assert "%" not in scene("classify", unseen).out
    assert "no confidence" in scene("classify", unseen, "--into", "out", "--min-confidence", 0.5, status=2).err
