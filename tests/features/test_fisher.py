import numpy as np
import pytest
from PIL import Image
from skimage import data as pictures
from skimage.feature import fisher_vector as library_fisher_vector

from scenecli.config.runtime import Runtime
from scenecli.errors import UnreadableImage, UsageError
from scenecli.features.handmade.fisher import Fisher, FisherSettings, principal_axes
from scenecli.features.handmade.mixture import Mixture, fisher_vector, improve, learn_mixture
from scenecli.features.handmade.patches import color_statistics, root_sift
from scenecli.progress import Progress
from scenecli.reference import fisher as reference
from scenecli.reference import sift as sift_reference

PHOTO = Image.fromarray(pictures.astronaut()).resize((131, 97))
OTHER = Image.fromarray(pictures.coffee()).resize((90, 70))
GREY = OTHER.convert("L").convert("RGB")
FLAT = Image.new("RGB", (40, 40), "teal")


def fisher(**settings):
    return Fisher(FisherSettings(**{"components": 6, "dimensions": 10, "color_components": 3} | settings), Runtime())


def learn(feature, image, seed=0):
    return feature.learn(feature.sample(image, 1, np.random.default_rng(seed)), seed, Progress())


def parts(feature, image, codebook):
    vector = feature.transform(feature.describe([image], codebook), {})[0]
    assert vector.shape == (feature.length(),)
    return np.split(vector, [feature.shape.length])


def test_layout_and_signs_are_those_of_scikit_image():
    rng = np.random.default_rng(0)
    mixture = Mixture(rng.dirichlet(np.ones(7)), rng.normal(size=(7, 5)), rng.uniform(0.3, 2, (7, 5)))
    rows, model = rng.normal(size=(1300, 5)), reference.library_mixture(mixture)
    ours = fisher_vector(mixture, rows)
    np.testing.assert_allclose(ours, library_fisher_vector(rows, model), atol=1e-4)
    np.testing.assert_allclose(improve(ours), library_fisher_vector(rows, model, improved=True), atol=1e-4)


def test_self_check_passes_on_both_channels():
    assert [difference.passed for difference in reference.check(PHOTO)] == [True, True]
    assert [difference.passed for difference in reference.check(GREY)] == [True]


def test_em_recovers_a_known_mixture():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal((-2, 0), (0.5, 1), (15_000, 2)), rng.normal((2, 1), (1, 0.4), (5_000, 2))])
    weights, means, variances = learn_mixture(rows.astype(np.float32), 2, 0, Progress())
    order = np.argsort(means[:, 0])
    np.testing.assert_allclose(weights[order], [0.75, 0.25], atol=0.01)
    np.testing.assert_allclose(means[order], [[-2, 0], [2, 1]], atol=0.05)
    np.testing.assert_allclose(variances[order], [[0.25, 1], [1, 0.16]], rtol=0.08)


def test_pca_keeps_the_directions_of_most_variance():
    rows = np.random.default_rng(0).normal(7, (1, 9, 0.1, 3), (2000, 4)).astype(np.float32)
    np.testing.assert_allclose(np.abs(principal_axes(rows, 2)[1]), np.eye(4)[:, [1, 3]], atol=0.05)


def test_root_sift_is_the_root_of_l1_normalised_sift():
    grey = np.asarray(OTHER.convert("L")) / 255
    plain = sift_reference.descriptors(grey, 5, 4, True).reshape(-1, 128)
    appearance, context = root_sift(grey, 5, 4)
    np.testing.assert_allclose(appearance**2, plain / plain.sum(axis=1, keepdims=True), atol=1e-5)
    np.testing.assert_allclose(context[1, :2], [(11 / 90 - 0.5) / 2, (6 / 70 - 0.5) / 2], atol=1e-6)


@pytest.mark.parametrize(("cell", "stride"), [(4, 2), (3, 1), (1, 5)])
def test_color_statistics_equal_the_definition(cell, stride):
    ours = color_statistics(OTHER, cell, stride).appearance
    np.testing.assert_allclose(ours, reference.color_statistics(OTHER, cell, stride), atol=1e-3)


def test_color_counts_by_its_weight_and_changing_that_recomputes_nothing():
    light, heavy = fisher(color_weight=0.75), fisher(color_weight=2)
    shape, color = parts(light, OTHER, learn(light, PHOTO))
    assert (np.linalg.norm(shape), np.linalg.norm(color)) == pytest.approx((0.8, 0.6), abs=1e-3)
    assert light.descriptor_key() == heavy.descriptor_key() != fisher(step=3).descriptor_key()


@pytest.mark.parametrize(("taught", "shown"), [(PHOTO, GREY), (GREY, PHOTO)])
def test_the_color_part_is_zero_unless_both_sides_have_color(taught, shown):
    feature = fisher()
    shape, color = parts(feature, shown, learn(feature, taught))
    assert len(color) and not color.any()
    assert np.linalg.norm(shape) == pytest.approx(1, abs=1e-5)


def test_color_can_be_left_out():
    feature = fisher(color_components=0)
    assert [len(part) for part in parts(feature, OTHER, learn(feature, PHOTO))] == [6 * (1 + 2 * 13), 0]


def test_the_seed_decides_the_codebook():
    feature = fisher()
    first, again, other = (learn(feature, PHOTO, seed)["sift_means"] for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.allclose(first, other)


@pytest.mark.parametrize(
    ("taught", "shown"), [(PHOTO, FLAT), (FLAT, FLAT), (FLAT, PHOTO), (PHOTO, OTHER.resize((12, 12)))]
)
def test_flat_and_tiny_photos_give_unit_vectors(taught, shown):
    feature = fisher()
    feature.check_size(*shown.size)
    assert np.linalg.norm(np.concatenate(parts(feature, shown, learn(feature, taught)))) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("size", [(1, 1), (1, 5000), (5000, 100), (11, 100)])
def test_a_photo_without_room_for_a_patch_is_refused(size):
    with pytest.raises(UnreadableImage):
        fisher().check_size(*size)


def test_the_components_may_number_as_many_as_the_samples_and_no_more():
    samples = len(fisher().sample(GREY, 1, np.random.default_rng(0)))
    fisher(components=samples).check_training([GREY.size])
    with pytest.raises(UsageError, match="components"):
        fisher(components=samples + 1).check_training([GREY.size])


@pytest.mark.parametrize("settings", [{"bin_size": 64, "max_side": 100}, {"components": 2048, "dimensions": 128}])
def test_impossible_settings_are_refused_at_once(settings):
    with pytest.raises(UsageError):
        fisher(**settings)
