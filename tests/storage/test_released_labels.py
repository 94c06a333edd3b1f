"""The labels in each released format survive, with their origins and their undo.

scripts/released_labels.py made these.
"""

import json
import lzma
import os
import shutil
from pathlib import Path

import pytest

from scenecli import Project
from scenecli.images.sample import draw_scene
from scripts.released_labels import shown
from store import images

pytestmark = pytest.mark.parametrize(
    "released", sorted((Path(__file__).parents[1] / "formats").glob("labels-*")), ids=lambda path: path.name
)


@pytest.fixture
def opened(released, tmp_path):
    shutil.copytree(released, tmp_path, dirs_exist_ok=True)
    Path(".scenes").mkdir()
    Path(".scenes/scenes.db").write_bytes(lzma.decompress((released / "scenes.db.xz").read_bytes()))
    with Project(tmp_path) as project:
        yield project


@pytest.fixture
def history(released):
    return json.loads((released / "history.json").read_text())


def test_labels_and_splits_outlast_the_upgrade_and_every_rescan(opened, history):
    assert shown(opened) == history[-1]
    for source in ("photos", "pool", "guesses.csv"):
        assert opened.add(source).changed == 0
        assert shown(opened) == history[-1]
    guessed = [os.path.basename(photo.path) for photo in images.find(opened.open_store(), 1) if photo.guessed]
    assert sorted(guessed) == ["1.jpg", "15.jpg", "17.jpg"]


def test_every_earlier_change_can_be_undone(opened, history):
    for earlier in reversed(history[:-1]):
        opened.undo_label()
        assert shown(opened) == earlier


def test_a_merge_and_a_correction_still_hold_against_the_folders(opened):
    draw_scene("beach", 99).save("photos/beach/new.jpg")
    opened.add("photos")
    os.rename("photos/beach", "photos/shore")
    opened.add("photos")
    assert [shown(opened)[f"photos/shore/{name}.jpg"][0] for name in ("0", "3", "new")] == [
        "city",
        "outdoors",
        "outdoors",
    ]
