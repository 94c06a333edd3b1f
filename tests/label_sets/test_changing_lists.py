"""A list that is edited after it was added. Every command that a refusal offers is run as it is printed."""

import re
import shlex
from pathlib import Path

import pytest

from tests.label_sets.conftest import TRUTH
from tests.label_sets.test_doubtful_lists import NAMES, ONE_EACH, flags

LIST = "ds/my labels.csv"
TRAIN = ("train", "--method", "color", "--dataset", "my set")
pytestmark = pytest.mark.usefixtures("loose")


def write(file=LIST, names=TRUTH, **further):
    """One-hot columns, and each of the `further` ones from a function of the row's number."""
    rows = [
        [f"img/{name}", *flags(TRUTH[name]), *(cell(n) for cell in further.values())] for n, name in enumerate(names)
    ]
    Path(file).write_text("\n".join(",".join(map(str, row)) for row in [["path", *NAMES, *further], *rows]))


def write_labels(odd, title="label"):
    rows = [f"img/{name},{label}" for name, label in (ONE_EACH | {"100.jpg": odd}).items()]
    Path(LIST).write_text("\n".join([f"path,{title}", *rows]))


def now_and_then(row):
    return int(row % 3 == 0)


def half_done(row):
    return row % 2 if row < 4 else ""


def offers(outcome):
    return [shlex.split(command) for command in re.findall("`scene (add [^`]+)`", outcome.err)]


def classes(scene):
    return scene("datasets", "--json").json[0]["classes"]


def test_add_names_the_columns_that_it_took_as_labels(scene):
    write(favorite=now_and_then)
    assert "one-hot columns 'beach', 'city', 'forest', 'favorite'" in scene("add", LIST, "--json").json["reading"]


@pytest.mark.parametrize("source", [LIST, "ds"])
@pytest.mark.parametrize("given", ["ignore=difficult", "label=one-hot,ignore=difficult"])
@pytest.mark.parametrize(("choice", "labels"), [(0, NAMES), (1, sorted([*NAMES, "blurry"]))])
def test_a_new_column_is_asked_about(source, given, choice, labels, scene):
    write(difficult=now_and_then)
    scene("add", source, "--dataset", "my set", "--columns", given)
    write(difficult=now_and_then, blurry=now_and_then)
    refused = scene(*TRAIN, status=1)
    assert "'blurry' came after" in refused.err and classes(scene) == NAMES
    scene(*offers(refused)[choice])
    scene("add", source)
    assert classes(scene) == labels


def test_two_lists_that_are_both_refused_are_mended_in_turn(scene):
    halves = {"ds/a.csv": list(TRUTH)[:6], "ds/b.csv": list(TRUTH)[6:]}
    for file, names in halves.items():
        write(file, names)
        scene("add", file, "--dataset", "my set", "--multi-label")
    before = scene("images", "--json").json
    for file, names in halves.items():
        write(file, names, blurry=now_and_then)
    scene(*offers(scene(*TRAIN, status=1))[0])
    scene(*offers(scene(*TRAIN, status=1))[0])
    assert scene("images", "--json").json == before


def test_a_label_column_that_fills_with_words_does_not_vanish(scene):
    write(sky=now_and_then)
    scene("add", LIST, "--dataset", "my set")
    write(sky=lambda row: "maybe" if row % 2 else 1)
    refused = scene(*TRAIN, status=1)
    assert "'sky' now holds more" in refused.err and offers(refused) == [["add", LIST, "--dataset", "my set"]]


@pytest.mark.parametrize("later", [False, True])
def test_empty_cells_among_zeros_are_no_only_if_asked(later, scene):
    if later:
        write(sky=now_and_then)
        scene("add", LIST)
    write(sky=half_done)
    message = scene("add", LIST, status=1).err
    assert "'sky' left 8 cells empty" in message
    left_out, taken = map(shlex.split, re.findall("`(--[^`]+)`", message))
    assert scene("add", LIST, *left_out, "--dry-run", "--json").json["classes"] == NAMES
    assert "8 empty cells under 'sky'" in scene("add", LIST, *taken).err
    assert sum(scene("add", LIST, "--json").json["counts"]["sky"].values()) == 2


@pytest.mark.parametrize("cell", ["n/a", "N/A", "-", "?", "—", "#NV", "#DIV/0!"])
def test_a_stand_in_for_a_label_is_a_class_only_if_asked(cell, scene):
    write_labels(cell)
    assert "line 2" in scene("add", LIST, status=1).err
    write_labels("beach")
    scene("add", LIST, "--dataset", "my set")
    write_labels(cell)
    scene(*offers(scene(*TRAIN, status=1))[0])
    assert set(classes(scene)) == {*NAMES, cell}


def test_signs_and_pictures_may_be_classes(scene):
    write_labels("🌊")
    assert "🌊" in scene("add", LIST, "--json").json["classes"]
    Path("ds/signs.csv").write_text("path,label\n" + "\n".join(f"img/{n},{'+-'[n < '105']}" for n in TRUTH))
    assert set(scene("add", "ds/signs.csv", "--json").json["classes"]) == {"+", "-"}


@pytest.mark.parametrize(("odd", "title"), [("beach;city", "label"), ("beach", "motif")])
def test_other_refusals_offer_whole_commands(odd, title, scene):
    write_labels("beach")
    scene("add", LIST, "--dataset", "my set")
    write_labels(odd, title)
    refused = scene(*TRAIN, status=1)
    assert "`--" not in refused.err
    scene(*offers(refused)[0])
    scene("add", LIST)
    assert classes(scene) == NAMES


def write_words(yes, no):
    rows = [[f"img/{name}", *(yes if flag else no for flag in flags(names))] for name, names in TRUTH.items()]
    Path(LIST).write_text("\n".join(";".join(row) for row in [["Datei", *NAMES], *rows]))


@pytest.mark.parametrize(
    "words", ["WAHR FALSCH", "VRAI FAUX", "VERDADERO FALSO", "VERO FALSO", "WAAR ONWAAR", "VERDADEIRO FALSO"]
)
def test_true_and_false_in_a_spreadsheets_own_language(words, scene):
    write_words(*words.split())
    scene("add", LIST)
    assert {Path(row["path"]).name: row["label"] for row in scene("images", "--json").json} == TRUTH


def test_other_words_for_yes_and_no_are_named_with_the_remedy(scene):
    write_words("PRAWDA", "FAŁSZ")
    assert "only 'FAŁSZ', 'PRAWDA'. If each column is a class, write 1" in scene("add", LIST, status=1).err


def test_a_listing_says_that_it_has_not_looked_at_the_disk(scene):
    write_labels("beach")
    scene("add", LIST)
    write_labels("city")
    listed = scene("images", "--json")
    assert listed.json[0]["label"] == "beach" and "as last read" in listed.err
    scene("add", LIST)
    assert scene("images", "--json").json[0]["label"] == "city"


def test_a_dry_run_states_only_the_splits_that_the_source_gives(scene):
    write(split=lambda row: "test" if row < 3 else "")
    assert scene("add", LIST, "--dry-run", "--json").json["splits"] == {"train": 0, "val": 0, "test": 3, "undivided": 9}
    shown = scene("add", LIST, "--dry-run").out
    assert "Undivided" in shown and "Train" not in shown
    assert list(scene("add", LIST, "--json").json["splits"]) == ["train", "val", "test"]
