from pathlib import Path

import pytest

from tests.tagged_photos import draw, write_tagged


@pytest.fixture
def tagged(project):
    project.train(write_tagged(Path("tagged")), method="color")
    return project


async def test_a_run_its_mistakes_and_new_photos(dash, tagged):
    draw(Path("new/both.png"), ["blue", "green"], 500)
    async with dash() as user:
        await user.sees("by exact match")
        await user.press("enter", sees=["mean average precision", "macro F1", "Avg precision", "green"])
        await user.press("enter", sees=["Run 1: blue", "▀"])
        await user.press("escape", "m", sees=["Mistakes of run 1", "blue;red → red"])
        await user.press("escape", "escape", "4", "m", sees=["Mistakes of run 1", "blue;red → red"])
        assert user.app.screen.sidebar.rows == [(None, 1), ("blue", 1), ("green", 0), ("red", 0)]
        await user.press("5", "f", *"new", "enter", sees="both.png")
        assert "blue;green" in user.text or "green;blue" in user.text
        assert '["' not in user.text


async def test_review_suggests_every_label_of_a_photo(dash, tagged):
    for number in range(2):
        draw(Path(f"pool/{number}.png"), ["blue", "red"], 600 + number)
    async with dash() as user:
        await user.press("6", "A", *"pool", "enter", sees=["0 of 2 done", "blue;red?"])
        first = user.app.screen.cases.rows[0]
        await user.press("enter", "t", sees="1 of 2 done")
        await user.hears("exact match")
    assert {row.path: row.label for row in tagged.images()}[first.photo.path] == ["blue", "red"]


async def test_runs_disagree_on_sets_of_labels(dash, tagged):
    tagged.train(method="tiny", settings={"size": 2})
    rows = tagged.disagreements([2, 1])
    assert rows and all(row.right == [each == row.true for each in row.predicted] for row in rows)
    async with dash((160, 45)) as user:
        await user.press("3", sees="2 runs")
        await user.press("space", "c", sees="photos on which they disagree")
        await user.press("enter", sees=["Where runs 2 and 1 disagree", "(run 2)"])
        assert '["' not in user.text


async def test_a_spare_copy_is_removed_and_a_photo_explained(dash, tagged):
    original = Path(tagged.images(split="train")[0].path)
    before = len(tagged.images())
    Path("pool").mkdir()
    Path("pool/twin.png").write_bytes(original.read_bytes())
    tagged.add("pool", dataset="tagged", unlabelled=True)
    async with dash() as user:
        await user.press("6", "C", sees=["0 of 1 done", "twin.png"])
        await user.press("E", sees=["Orange speaks for", "this photo"])
        await user.press("escape", "enter", sees="✗ removed")
    assert len(tagged.images()) == before
