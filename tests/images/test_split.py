from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenecli.errors import UsageError
from scenecli.sources.split import assign_folds, assign_splits, draw

USUAL = {"train": 0.8, "test": 0.2}

tangled = st.lists(
    st.tuples(
        st.sampled_from("abc"),
        st.integers(0, 150).map(str),
        st.sampled_from([None] * 8 + list("ghij")),
        st.sampled_from([None] * 6 + ["train", "val", "test"]),
    ),
    min_size=20,
    max_size=80,
)
class_sizes = st.lists(st.integers(1, 40), min_size=1, max_size=5)
seeds = st.integers(0, 99)


def distinct(*sizes):
    labels = [f"class{label}" for label, size in enumerate(sizes) for _ in range(size)]
    return labels, [f"hash{row}" for row in range(len(labels))], [None] * len(labels)


def fresh(labels, hashes, groups, seed=0, shares=USUAL):
    return assign_splits(labels, hashes, groups, [None] * len(labels), seed, shares)


@given(class_sizes, st.tuples(st.integers(3, 9), st.integers(0, 3), st.integers(0, 3)), seeds)
def test_each_class_gets_its_shares_within_a_photo(sizes, weights, seed):
    shares = dict(zip(("train", "val", "test"), weights, strict=True))
    labels, hashes, groups = distinct(*sizes)
    counts = Counter(zip(labels, fresh(labels, hashes, groups, seed, shares), strict=True))
    for label, size in Counter(labels).items():
        if size < 5:
            assert counts[label, "train"] == size
        else:
            assert all(abs(counts[label, split] - size * shares[split] / sum(weights)) < 1 for split in shares)


@given(tangled, seeds)
def test_copies_and_groups_stay_together(photos, seed):
    labels, hashes, groups, _ = zip(*photos, strict=True)
    for sides in fresh(labels, hashes, groups, seed), assign_folds(labels, hashes, groups, 3, seed):
        seen = defaultdict(set)
        for content, group, side in zip(hashes, groups, sides, strict=True):
            seen[content].add(side)
            seen[group or content].add(side)
        assert all(len(places) == 1 for places in seen.values())


@given(tangled, seeds, st.data())
def test_existing_photos_stay_and_order_is_irrelevant(photos, seed, data):
    def outcome(rows):
        labels, hashes, groups, existing = zip(*rows, strict=True)
        splits = assign_splits(labels, hashes, groups, existing, seed, USUAL)
        assert all(before in (None, after) for before, after in zip(existing, splits, strict=True))
        drawn = Counter((labels[row], hashes[row]) for row in draw(labels, hashes, 7, False, seed))
        return Counter(zip(rows, splits, assign_folds(labels, hashes, groups, 4, seed), strict=True)), drawn

    assert outcome(photos) == outcome(data.draw(st.permutations(photos)))


def test_new_photos_follow_a_placed_one_through_copies_and_groups():
    splits = assign_splits("aaaa", ["1", "1", "2", "3"], [None, "g", "g", None], ["test", None, None, None], 0, USUAL)
    assert splits == ["test", "test", "test", "train"]


def test_new_photos_top_a_class_up():
    splits = assign_splits(*distinct(20), ["train"] * 14 + [None] * 6, 0, USUAL)
    assert Counter(splits[14:]) == {"train": 2, "test": 4}


def test_groups_are_shared_out_in_proportion():
    labels, hashes, _ = distinct(100)
    assert Counter(fresh(labels, hashes, [str(row // 10) for row in range(100)])) == {"train": 80, "test": 20}


def test_every_class_keeps_a_training_photo():
    assert fresh(*distinct(5), shares={"train": 0.01, "test": 0.99}).count("train") == 1


def test_the_seed_decides():
    photos = distinct(50)
    assert fresh(*photos, seed=1) == fresh(*photos, seed=1) != fresh(*photos, seed=2)
    assert assign_folds(*photos, 5, 1) != assign_folds(*photos, 5, 2)
    assert draw(*photos[:2], 5, True, 1) != draw(*photos[:2], 5, True, 2)


@pytest.mark.parametrize("shares", [{}, {"train": 0}, {"train": 1, "test": -1}, {"dev": 1}, {"train": float("nan")}])
def test_senseless_shares_are_refused(shares):
    with pytest.raises(UsageError):
        fresh(*distinct(5), shares=shares)


@given(class_sizes, st.integers(2, 6), seeds)
def test_folds_are_even_in_every_class_and_overall(sizes, folds, seed):
    labels, hashes, groups = distinct(*sizes)
    counts = Counter(zip(labels, assign_folds(labels, hashes, groups, folds, seed), strict=True))
    table = [[counts[label, fold] for fold in range(folds)] for label in set(labels)]
    assert all(max(row) - min(row) <= 1 for row in table)
    assert sum(map(any, zip(*table, strict=True))) == min(folds, len(labels))


@given(class_sizes, st.integers(0, 60), seeds)
def test_draws_are_nested_and_of_the_size_asked(sizes, count, seed):
    labels, hashes, _ = distinct(*sizes)
    for per_class, size in (True, sum(min(count, size) for size in sizes)), (False, min(count, len(labels))):
        rows = draw(labels, hashes, count, per_class, seed)
        assert len(set(rows)) == size
        assert set(rows) <= set(draw(labels, hashes, count + 3, per_class, seed))


def test_a_draw_keeps_proportions_and_every_class():
    labels, hashes, _ = distinct(300, 100, 1)
    assert Counter(labels[row] for row in draw(labels, hashes, 41, False, 0)) == {
        "class0": 30,
        "class1": 10,
        "class2": 1,
    }
