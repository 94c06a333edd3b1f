import shlex
import sqlite3
import statistics
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenecli.jobs.experiments.repeat import Sizes, drawn
from scenecli.jobs.training.selection import Selection
from store.images import Photo

SMALL_SIFT = {"words": 8, "levels": 0, "max_side": 64, "step": 8, "k": 1}


def query(project, sql, *values):
    with closing(sqlite3.connect(project.store_path)) as connection:
        return connection.execute(sql, values).fetchall()


def used(project, run, role):
    return dict(query(project, "SELECT hash, label FROM run_images WHERE run_id = ? AND role = ?", run, role))


def test_draws_have_their_sizes_and_give_mean_and_deviation(added):
    repeat = added.repeat(4, train=6, test=6, method="tiny", settings={"size": 2})
    splits = {split: {photo.hash for photo in added.images(split=split)} for split in ("train", "test")}
    for draw in repeat.draws:
        for split, hashes in splits.items():
            assert len(used(added, draw.run, split)) == 6 and used(added, draw.run, split).keys() <= hashes
        made = added.predictions(draw.run)
        assert {each.hash for each in made} == used(added, draw.run, "test").keys()
        assert draw.accuracy == statistics.mean(each.true == each.predicted for each in made)
    assert len({frozenset(used(added, draw.run, "train")) for draw in repeat.draws}) == 4
    (size,), (row,), scores = repeat.sizes, added.runs(), [draw.accuracy for draw in repeat.draws]
    assert (size.accuracy, size.deviation) == pytest.approx((statistics.mean(scores), statistics.stdev(scores)))
    assert (row.accuracy, row.deviation, row.trials) == (size.accuracy, size.deviation, 4)
    assert size.deviation > 0 and added.runs(best=1) == []


def test_a_learning_curve_nests_its_draws(added, scene):
    outcome = scene(
        "repeat", "-m", "tiny", "--draws", 2, "--train", "4,1", "--per-class", "--name", "curve", "--out", "c.svg"
    )
    small, _, large, _ = (used(added, draw.run, "train") for draw in added.experiment("curve").draws)
    assert small.items() < large.items() and set(Counter(large.values()).values()) == {4}
    assert "training photos per class" in outcome.out
    sizes = scene("show", "curve", "--json").json["sizes"]
    assert [(size["train_images"], size["test_images"]) for size in sizes] == [(3, 9), (12, 9)]
    assert "no winner" in scene("evaluate", "curve", status=2).err


@pytest.mark.parametrize("sizes", [{"train": [6, 12], "test": 6}, {"train": [3, 9], "pool": True}, {"test": 3}, {}])
def test_the_command_that_show_prints_repeats_a_draw(added, scene, sizes):
    draw = added.repeat(2, method="tiny", settings={"size": 3}, seed=5, **sizes).draws[1]
    again = scene(*shlex.split(added.show(draw.run).command)[1:], "--json").json
    run = again.get("run") or again["draws"][0]["run"]
    assert run != draw.run and draw.seed == 6
    assert used(added, run, "train") == used(added, draw.run, "train")
    ours, theirs = ([(each.hash, each.predicted) for each in added.predictions(own)] for own in (run, draw.run))
    assert ours == theirs


def test_no_draw_opens_its_test_photos_before_its_model_is_done(added, decoded, monkeypatch):
    opened = []

    def watch(name, total=None):
        if "Sampling" in name:
            decoded.clear()
        if name.endswith("Fitting (knn)"):
            opened.append(set(decoded))

    monkeypatch.setattr(added.progress, "stage", watch)
    repeat = added.repeat(2, train=9, test=9, pool=True, method="sift", classifier="knn", settings=SMALL_SIFT)
    for draw, seen in zip(repeat.draws, opened, strict=True):
        assert seen == used(added, draw.run, "train").keys()
        assert seen.isdisjoint(used(added, draw.run, "test"))


def test_draws_leave_their_scores_and_no_bulk(added, scene):
    kept = added.train(method="sift", classifier="knn", settings=SMALL_SIFT)
    added.evaluate()
    bulk = "SELECT (SELECT count(*) FROM descriptors), (SELECT count(*) FROM vocabularies), count(*) FROM model_chunks"
    before = query(added, bulk)
    # The first seed shares the vocabulary of the run above.
    repeat = added.repeat(2, method="sift", classifier="knn", settings=SMALL_SIFT)
    assert query(added, bulk) == before
    assert repeat.draws[0].accuracy == added.show(kept.run).accuracy
    assert "not its model" in scene("evaluate", repeat.draws[1].run, status=1).err
    assert added.compare([draw.run for draw in repeat.draws]).images == 9


def test_a_kept_model_is_scored_on_its_own_test_photos(added):
    (draw,) = added.repeat(1, train=6, test=4, method="tiny", keep_models=True).draws
    assert (added.evaluate(draw.run).images, added.evaluate(draw.run).accuracy) == (4, draw.accuracy)


@pytest.mark.parametrize("stage", ["Draw 2/3: Fitting", "Draw 2/3: Scoring"])
def test_the_same_command_resumes(added, interrupt, stage):
    interrupt(stage)
    with pytest.raises(KeyboardInterrupt):
        added.repeat(3, train=6, method="tiny")
    resumed = added.repeat(3, train=6, method="tiny")
    assert (resumed.draws[0].run, resumed.sizes[0].draws, len(added.runs(expand=True))) == (1, 3, 3)
    assert added.repeat(3, train=6, method="tiny", name="afresh").sizes == resumed.sizes


def test_a_failed_size_is_left_out(added, scene):
    out = scene("repeat", "-m", "tiny", "--set", "k=5", "--draws", 2, "--train", "3,12").out
    assert "2 draws, left out" in out and [size.train for size in added.experiment("repeat-1").sizes] == [12]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--train", "37"], "there are 36"),
        (["--test", "10"], "there are 9"),
        (["--train", "40", "--test", "6", "--pool"], "there are 45"),
        (["--train", "13", "--per-class"], "12 in the largest class"),
        (["--train", "2"], "at least 3"),
        (["--train", "ten"], "whole numbers"),
        (["--draws", "0"], "from 1 up"),
        (["--draws", "1001", "--train", "3,6"], "limit is 2,000"),
        (["--pool"], "needs --train"),
    ],
)
def test_a_bad_repeat_is_refused_before_any_work(added, scene, arguments, said):
    assert said in scene("repeat", "--method", "tiny", *arguments, status=2).err
    assert added.runs() == []


@given(st.integers(0, 1000), st.integers(3, 8), st.none() | st.integers(1, 5))
def test_a_pooled_draw_splits_no_group(seed, train, test):
    photos = [Photo(n, f"{n}.jpg", f"{n:03}", label="abc"[n % 3], unit=f"trip {n // 2}") for n in range(60)]
    selection = drawn(Selection(photos, []), photos, Sizes(train, test, False, True), seed)
    assert len(selection.train) == train and len(selection.test) == (test or len(selection.test)) > 0
    assert {photo.unit for photo in selection.train}.isdisjoint(photo.unit for photo in selection.test)
