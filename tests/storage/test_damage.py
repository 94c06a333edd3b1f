import lzma
import os
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from scenecli import Project
from scenecli.jobs.datasets.editing import editing
from store import locks, runs
from store.errors import StoreError

STORE = ".scenes/scenes.db"


def execute(statement, *values):
    with closing(sqlite3.connect(STORE)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def flip_a_bit(table):
    ((data,),) = execute(f"SELECT data FROM {table} WHERE owner_id = 1")
    execute(f"UPDATE {table} SET data = ? WHERE owner_id = 1", data[:-1] + bytes([data[-1] ^ 1]))


@pytest.mark.parametrize(
    "damage",
    [
        lambda: flip_a_bit("model_chunks"),
        lambda: execute("UPDATE runs SET model = replace(model, 'beach', 'reach')"),
        lambda: execute("UPDATE runs SET model = substr(model, 2)"),
        lambda: execute("UPDATE runs SET details = '{'"),
        lambda: execute("UPDATE runs SET request = 'null'"),
        lambda: execute("UPDATE runs SET settings = CAST(x'7bff' AS TEXT)"),
    ],
)
def test_a_damaged_run_is_found_gives_no_answer_and_can_be_removed(scene, sample, damage):
    scene("train", sample, "--method", "tiny")
    scene("tag", 1, "prod")
    damage()
    assert "scene rm 1" in " ".join(scene("status", "--json", status=1).json["problems"])
    assert not scene("classify", sample, status=1).out
    scene("tag", "--remove", "prod")
    scene("rm", 1, "--yes")
    assert scene("status", "--json").json["problems"] == []


@pytest.mark.parametrize(
    ("table", "column", "command"),
    [("evaluations", "summary", "show"), ("datasets", "shares", "datasets"), ("images", "claims", "train")],
)
def test_broken_json_anywhere_is_named(scene, sample, table, column, command):
    scene("train", sample, "--method", "tiny")
    scene("evaluate")
    execute(f"UPDATE {table} SET {column} = '[1,'")
    assert "broken JSON" in scene(command, status=1).err
    assert scene("status", "--json", status=1).json["problems"] == [f"Row 1 of {table} has broken JSON in `{column}`."]


def test_a_damaged_vocabulary_is_learned_again(project, sample):
    project.train(sample, method="sift", settings={"words": 10})
    flip_a_bit("vocabulary_chunks")
    assert "Vocabulary 1" in project.status(check=True).problems[0]
    assert project.train(method="sift", settings={"words": 10}).computed == 0
    assert project.status(check=True).problems == []


@pytest.mark.parametrize("moment", ["model", "images_of"])
@pytest.mark.parametrize("command", ["evaluate", "mistakes", "export", "explain"])
def test_a_run_that_is_removed_meanwhile_is_a_plain_error(scene, sample, monkeypatch, command, moment):
    scene("train", sample, "--method", "tiny")
    read = getattr(runs, moment)

    def late(store, run_id):
        with Project() as other:
            other.remove(runs=[1])
        return read(store, run_id)

    monkeypatch.setattr(runs, moment, late)
    arguments = {"export": [1, "m.scene"], "explain": [sample / "beach/beach-000.jpg"]}.get(command, [])
    assert "removed meanwhile" in scene(command, *arguments, status=1).err


@pytest.mark.parametrize(("hold", "words"), [(editing, "changing a dataset"), (lambda store: store.write(), "writing")])
def test_a_wait_says_what_it_is_for(project, sample, monkeypatch, hold, words):
    project.add(sample)
    monkeypatch.setattr(locks, "QUIET_SECONDS", 0.01)
    told = threading.Event()
    monkeypatch.setattr(project.progress, "note", lambda text: words in text and told.set())
    waiter = threading.Thread(target=project.add, args=[sample])
    with Project() as other, hold(other.open_store()):
        waiter.start()
        assert told.wait(60)
    waiter.join()


@pytest.fixture
def forbid_writing(monkeypatch):
    """File modes would not bind a test that runs as root."""
    access = os.access

    def forbid(name):
        shut = Path(name).resolve()
        monkeypatch.setattr(os, "access", lambda path, mode, **rest: Path(path) != shut and access(path, mode, **rest))

    return forbid


def snapshot():
    return {path: path.read_bytes() for path in Path(".scenes").rglob("*") if path.is_file()}


@pytest.mark.parametrize("locked", [".scenes", STORE])
def test_a_read_only_store_answers_and_is_left_as_it_is(scene, sample, forbid_writing, locked):
    for method in ("tiny", "color"):
        scene("train", sample, "--method", method)
        scene("evaluate")
    queries = [["runs"], ["show"], ["datasets"], ["images"], ["mistakes"], ["compare", 1, 2], ["classify", sample]]
    answers, before = [scene(*query, "--json").json for query in queries], snapshot()
    forbid_writing(locked)
    assert [scene(*query, "--json").json for query in queries] == answers
    for command in (["status"], ["report"], ["export", 1, "m.scene"]):
        scene(*command)
    for command in (["train", "-m", "tiny"], ["label", sample, "x"], ["tag", 1, "a"], ["rm", 1, "-y"], ["gc", "-y"]):
        assert "read-only" in scene(*command, status=1).err
    assert snapshot() == before


def test_a_read_only_store_of_an_older_format_is_read_through_a_copy(forbid_writing):
    packed = Path(__file__).parents[1] / "formats/store-0001-model-1/scenes.db.xz"
    os.mkdir(".scenes")
    Path(STORE).write_bytes(lzma.decompress(packed.read_bytes()))
    before = snapshot()
    forbid_writing(".scenes")
    with Project() as project:
        assert project.status(check=True).problems == []
        with pytest.raises(StoreError, match="read-only"):
            project.rename(project.runs()[0].run, "new")
    assert snapshot() == before


def test_rm_dataset_counts_the_labels_that_would_be_lost(scene, sample):
    scene("add", sample)
    assert "destroys" not in scene("rm", "dataset", "sample", status=2).err
    scene("label", sample / "beach", "coast")
    said = " ".join(scene("rm", "dataset", "sample", status=2).err.split())
    assert "destroys 15 labels" in said
    assert "scene label --export labels.csv --dataset sample" in said
