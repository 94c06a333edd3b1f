"""Training on a program's own paths and labels, and getting the vectors back."""

import copy
import json
import os
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from scenecli import Project, SceneError

CLASSES = ["beach", "city", "forest"]
FRAMES = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])


@pytest.fixture
def paths(photos):
    return [os.path.relpath(path) for path in sorted(photos.glob("*/*"))]


@pytest.fixture
def labels(paths):
    return [Path(path).parent.name for path in paths]


@pytest.fixture
def train(project):
    return lambda *table, **options: project.train(*table, method="color", **options)


def held(project, dataset=None):
    return {os.path.relpath(row.path): row for row in project.images(dataset=dataset)}


def labels_held(project, paths, dataset=None):
    rows = held(project, dataset)
    return [rows[path].label if path in rows else None for path in paths]


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pl.Series, iter])
def test_paths_with_labels_make_a_dataset_that_every_command_knows(project, scene, train, paths, labels, column):
    trained = train(column(paths), column([name.upper() + "; 2" for name in labels]))
    assert trained.dataset == "table"
    assert project.classify(paths[0])[0].label == "BEACH; 2"
    scored = scene("evaluate", "--json").json
    assert scored["images"] == 9 and scored["accuracy"] == project.evaluate().accuracy > 0.8
    assert scene("train", "--method", "color", "--json").json["computed"] == 0


@FRAMES
def test_a_frames_splits_and_groups_hold(project, train, paths, labels, frame):
    splits = ["test" if row % 5 == 0 else "train" for row in range(45)]
    sites = [f"{split} {row // 9}" for row, split in enumerate(splits)]
    columns = {"id": list(range(45)), "file": paths, "kind": labels, "split": splits, "site": sites}
    train(frame(columns | {"vector": [[0.5, 0.25]] * 45}), columns={"label": "kind", "group": "site"})
    extracted = project.extract(method="color")
    assert [os.path.relpath(path) for path in extracted.paths] == paths
    assert (list(extracted.labels), list(extracted.splits), list(extracted.groups)) == (labels, splits, sites)


@pytest.mark.parametrize(
    "typed",
    [
        lambda table: pd.DataFrame(table),
        lambda table: pd.DataFrame(table).convert_dtypes(),
        lambda table: pd.DataFrame(table).astype({"label": "category"}).set_axis(range(45, 0, -1)),
        lambda table: pl.DataFrame(table),
        lambda table: pl.DataFrame(table).with_columns(pl.col("label").cast(pl.String).cast(pl.Categorical)),
    ],
)
def test_numbers_stay_the_callers_and_a_missing_label_is_no_class(project, train, paths, labels, typed):
    numbers = [None, *(5 * CLASSES.index(name) for name in labels[1:])]
    trained = train(typed({"path": paths, "label": numbers}))
    assert project.model().classes == ["0", "5", "10"]
    assert labels_held(project, paths) == [None, *map(str, numbers[1:])]
    assert [(os.path.relpath(each.path), each.reason) for each in trained.skipped] == [(paths[0], "no label")]


def test_frames_without_the_usual_headers(project, train, paths, labels):
    pairs = pd.DataFrame(zip(map(Path, paths), labels, strict=True))
    one_hot = pd.get_dummies(pd.Series(labels)).assign(path=paths)
    flagged = pd.DataFrame({"path": paths, "label": labels, "is_valid": [row % 3 == 0 for row in range(45)]})
    zipped = zip(paths, labels, strict=True)
    for table, columns in [
        (zipped, None),
        (pairs, None),
        (pairs, {"label": 1}),
        (one_hot, {"label": "one-hot"}),
        (flagged, None),
    ]:
        train(table, columns=columns)
        assert labels_held(project, paths) == labels
    assert held(project)[paths[0]].split == "val"


def test_a_corrected_table_updates_its_dataset(project, train, paths, labels):
    train(paths[:-2], labels[:-2])
    splits = {path: row.split for path, row in held(project).items()}
    project.label(paths[20], "forest")
    corrected = ["city", *labels[1:]]
    assert train(paths, corrected).dataset == "table"
    assert labels_held(project, paths) == [*corrected[:20], "forest", *corrected[21:]]
    assert all(held(project)[path].split == split for path, split in splits.items())


def test_other_tables_leave_the_first_runs_score_alone(project, train, paths, labels):
    first = train(paths, labels)
    score = project.evaluate(first.run)
    other_task = train(paths, ["town" if name == "city" else "nature" for name in labels])
    half = train(paths[::2], labels[::2])
    assert (other_task.dataset, half.dataset) == ("table-2", "table-3")
    assert project.evaluate(first.run) == score
    assert project.evaluate(other_task.run).classes == ["nature", "town"]
    assert (train(paths, labels).dataset, train(paths[::2], labels[::2]).dataset) == ("table", "table-3")


def test_a_named_dataset_changes_when_named_and_only_then(project, train, paths, labels):
    train(paths, labels, dataset="test")
    assert train(paths[1:], labels[1:]).dataset != "test"
    assert labels_held(project, paths, "test") == labels
    train(paths[:30], labels[:30], dataset="test")
    assert project.model().classes == ["beach", "city"]


def test_a_refused_table_leaves_the_earlier_one(project, train, paths, labels):
    train(paths, labels, dataset="mine")
    with pytest.raises(SceneError, match="The table, row 45: 'trian' is not a split"):
        train({"path": paths, "label": labels[::-1], "split": ["train"] * 44 + ["trian"]}, dataset="mine")
    train(dataset="mine")
    assert labels_held(project, paths) == labels


def test_the_project_can_move_and_a_removed_dataset_takes_its_table(train, paths, labels, tmp_path_factory):
    train(paths, labels)
    moved = shutil.copytree(Path.cwd(), tmp_path_factory.mktemp("moved") / "project")
    shutil.rmtree("photos")
    with Project(moved) as project:
        assert project.evaluate().images == 9
        assert len(list(moved.rglob("*.jsonl"))) == 1
        project.remove(datasets=["table"])
        assert not list(moved.rglob("*.jsonl"))


@FRAMES
def test_lists_of_labels_make_a_multi_label_dataset(project, train, paths, labels, frame):
    sets = [[name, "sun, low"] if row % 2 else [name] for row, name in enumerate(labels)]
    sets[2] = None
    trained = train(frame({"path": paths, "labels": sets}))
    assert project.model().classes == [*CLASSES, "sun, low"]
    assert [each.reason for each in trained.skipped] == ["no label"]
    assert list(project.extract(method="color").labels) == [*sets[:2], *sets[3:]]


def test_numbered_lists_and_rows_of_flags_are_the_same_labels(project, train, paths, labels):
    numbered = [[CLASSES.index(name), 3][: 1 + row % 2] if row else [] for row, name in enumerate(labels)]
    flags = np.array([[number in own for number in range(4)] for own in numbered])
    for given in (numbered, flags):
        train(paths, given)
        assert list(project.extract(method="color").labels) == [list(map(str, own)) for own in numbered]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda paths, labels: [paths], r"train\(paths, labels\)"),
        (lambda paths, labels: [paths, labels[1:]], "45 of path, 44 of label"),
        (lambda paths, labels: ["photos", labels], "labels go with a list of paths"),
        (lambda paths, labels: [set(paths), labels], "no order"),
        (lambda paths, labels: [[], []], "no rows"),
        (lambda paths, labels: [paths, [None] * 45], "No row of the table has a label"),
        (lambda paths, labels: [[f"elsewhere/{path}" for path in paths], labels], "no file 'elsewhere"),
        (lambda paths, labels: [[np.zeros((9, 9, 3))] * 45, labels], "holds ndarray"),
        (lambda paths, labels: [pd.DataFrame({"path": paths, "a": labels, "b": labels})], "has the labels, of 'a'"),
        (lambda paths, labels: [pd.DataFrame({"label": labels}, index=paths)], "has the photos' paths"),
        (lambda paths, labels: [pd.DataFrame({"path": paths}), labels], "labels in a column"),
        (lambda paths, labels: [pl.LazyFrame({"path": paths, "label": labels})], "Collect it"),
        (lambda paths, labels: [paths, np.linspace(0.01, 0.99, 45)], "measurements"),
    ],
)
@pytest.mark.filterwarnings("ignore:Determining the column names")
def test_what_cannot_be_read_is_refused_with_the_remedy(train, paths, labels, arguments, message):
    with pytest.raises(SceneError, match=message):
        train(*arguments(paths, labels))


def test_extract_returns_what_it_writes_even_once_the_project_is_closed(photos):
    with Project() as project:
        project.add(photos)
        extracted = project.extract(method="color", out="vectors.npz")
    with np.load("vectors.npz") as written:
        for name in ("features", "paths", "labels", "splits", "groups"):
            np.testing.assert_array_equal(getattr(copy.deepcopy(extracted), name), written[name])
    assert len(extracted.features) == 45
    # Its fields are still the keys of the JSON.
    assert json.loads(json.dumps(asdict(extracted)))["computed"] == 45


def test_arrays_that_have_left_the_cache_say_so(project, photos):
    project.add(photos)
    extracted = project.extract(method="color")
    project.gc()
    with pytest.raises(SceneError, match="Extract them again"):
        len(extracted.features)
