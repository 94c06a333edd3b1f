import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from scenecli import parallel
from scenecli.features.handmade.vocabulary import learn_vocabulary, nearest_words, soft_votes
from scenecli.progress import Progress


def cloud(count, dimensions=8, seed=0):
    return np.random.default_rng(seed).random((count, dimensions), np.float32)


def votes_of(descriptor, vocabulary, neighbours):
    votes, hard = soft_votes(np.float32([descriptor]), np.float32(vocabulary), neighbours, np.zeros(1, int), 1)
    return votes[0], hard.tolist()


def test_the_vocabulary_fits_as_well_as_scikit_learns():
    samples = cloud(3000)
    vocabulary = learn_vocabulary(samples, 30, 0, Progress())
    inertia = cdist(samples, vocabulary, "sqeuclidean").min(axis=1).sum()
    assert inertia < 1.03 * KMeans(30, random_state=0).fit(samples).inertia_


def test_the_vocabulary_depends_on_the_seed_and_not_on_the_cores(monkeypatch):
    def learn(seed, cores):
        monkeypatch.setattr(parallel, "cores", lambda: cores)
        return learn_vocabulary(cloud(9000, 3), 1000, seed, Progress())

    alone = learn(0, cores=1)
    assert np.array_equal(alone, learn(0, cores=3))
    assert not np.array_equal(alone, learn(1, cores=3))


def test_equal_samples_do_not_waste_words():
    samples = np.vstack([np.zeros((500, 8), np.float32), cloud(500)])
    assert len(np.unique(learn_vocabulary(samples, 20, 0, Progress()), axis=0)) == 20


def test_nearest_words_are_scipys():
    descriptors, vocabulary = cloud(1500), cloud(300, seed=1)
    assert np.array_equal(nearest_words(descriptors, vocabulary), cdist(descriptors, vocabulary).argmin(axis=1))


def test_soft_votes_worked_example():
    # The distances are 2, 1 and 4, so 1/d² goes as 4 : 16 : 1.
    votes, hard = votes_of([0], [[-2], [1], [4]], neighbours=2)
    assert votes == pytest.approx([1 / 5, 4 / 5, 0])
    assert hard == [0, 1, 0]
    assert votes_of([0], [[-2], [1], [4]], neighbours=3)[0] == pytest.approx([4 / 21, 16 / 21, 1 / 21])


def test_a_descriptor_on_a_word_gives_it_the_whole_vote():
    assert votes_of([100.1, 7.3], [[100.2, 7.3], [100.1, 7.3], [0, 0]], neighbours=3)[0].tolist() == [0, 1, 0]
    assert votes_of([0], [[0], [0], [1]], neighbours=3)[0].tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize("neighbours", [1, 3, 299, 300])
def test_soft_votes_follow_the_definition(neighbours):
    descriptors, vocabulary, cells = cloud(700), cloud(300, seed=1), np.arange(700) % 4
    expected = np.zeros((4, 300))
    for distances, cell in zip(cdist(descriptors, vocabulary), cells, strict=True):
        near = np.argsort(distances)[:neighbours]
        expected[cell, near] += distances[near] ** -2 / np.sum(distances[near] ** -2)
    votes, hard = soft_votes(descriptors, vocabulary, neighbours, cells, 4)
    np.testing.assert_allclose(votes, expected, atol=1e-4)
    assert np.array_equal(hard, np.bincount(nearest_words(descriptors, vocabulary), minlength=300))
