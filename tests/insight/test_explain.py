import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rich.console import Console

from scenecli.views.inspection.explain import explanation_view


@pytest.fixture
def marked(project):
    """Noise with a square whose colour is the class. The photo to explain has a red one at the top right."""
    rng = np.random.default_rng(0)

    def draw(path, colour):
        levels = rng.integers(256, size=(80, 80, 3), dtype=np.uint8)
        levels[4:26, 54:76] = colour
        Image.fromarray(levels).save(path)

    for name, colour in (("red", (255, 0, 0)), ("$blue$", (0, 0, 255))):
        os.makedirs(f"marked/{name}")
        for number in range(15):
            draw(f"marked/{name}/{number}.png", colour)
    draw("photo.png", (255, 0, 0))
    project.train("marked", method="color")
    return project


def test_it_marks_the_region_that_decides(scene, marked):
    found = scene("explain", "photo.png", "--json").json
    assert found["label"] == "red"
    assert found["confidence"] == marked.classify("photo.png")[0].confidence
    assert found["region"] == {"left": 0.625, "top": 0, "right": 1, "bottom": 0.375}
    assert found["hidden_confidence"] < found["whole_confidence"] - 0.2
    heat = np.array(found["heat"])
    assert heat[:2, -2:].min() > 5 * np.abs(heat[5:]).max()
    assert [each["label"] for each in found["nearest"]] == ["red"] * 5
    assert {each["path"] for each in found["nearest"]} <= {row.path for row in marked.images(split="train")}
    np.testing.assert_allclose(marked.explain("photo.png", label="$BLUE$").heat, -heat, atol=1e-6)
    assert "the top right" in scene("explain", "photo.png").out


def test_it_draws_in_a_file_but_never_over_a_photo(scene, marked):
    before = Path("photo.png").read_bytes()
    assert "did not write it" in scene("explain", "photo.png", "--out", "photo.png", status=2).err
    assert Path("photo.png").read_bytes() == before
    shutil.rmtree("marked")
    for name in ("red", "$blue$"):
        assert marked.explain("photo.png", label=name, out="why.png").picture == os.path.abspath("why.png")
    assert Image.open("why.png").width > 1000


@pytest.mark.parametrize("width", [40, 80])
def test_its_pictures_fit_the_terminal(marked, width):
    console = Console(file=io.StringIO(), width=width, force_terminal=True, color_system="truecolor", no_color=False)
    lines = console.render_lines(explanation_view(marked.explain("photo.png")), pad=False)
    drawn = [sum(piece.cell_length for piece in line) for line in lines if any("▀" in piece.text for piece in line)]
    assert width - 12 < max(drawn) <= width


def test_an_imported_model_explains_without_neighbours(scene, marked):
    marked.export(1, "model.scene")
    scene("import", "model.scene", "--store", "other.db")
    outcome = scene("explain", "photo.png", "--store", "other.db", "--json")
    assert outcome.json["nearest"] == []
    assert outcome.json["region"]["top"] == 0


def test_similar_puts_a_copy_first_and_leaves_out_the_photo_itself(scene, trained, photos):
    shutil.copy(photos / "city" / "city-003.jpg", photos / "beach" / "copy.jpg")
    found = scene("similar", "photos/city/city-003.jpg", "--top", 3, "--json").json
    assert (Path(found[0]["path"]).name, found[0]["similarity"]) == ("copy.jpg", pytest.approx(1))
    assert [each["label"] for each in found[1:]] == ["city"] * 2
    assert all(not each["path"].endswith("city-003.jpg") for each in found)
    assert found == sorted(found, key=lambda each: -each["similarity"])


def test_similar_needs_no_project_and_makes_none(scene, project, photos, unseen):
    (photos / "broken.jpg").write_text("<html>")
    outcome = scene("similar", unseen / "forest" / "forest-020.jpg", photos, "-m", "color", "--top", 5, "--json")
    assert {Path(each["path"]).parent.name for each in outcome.json} == {"forest"}
    assert "broken.jpg" in outcome.err
    (photos / "broken.jpg").unlink()
    project.similar(unseen / "forest" / "forest-020.jpg", photos, method="color")
    assert not any(stage.startswith("Extracting features") for stage in project.progress.stages)
    assert not project.exists


def test_mistakes(scene, trained, photos):
    Path("broken.jpg").write_text("<html>")
    for command in ("explain", "similar"):
        assert "Cannot read broken.jpg" in scene(command, "broken.jpg", status=1).err
        assert "is a folder" in scene(command, photos, status=1).err
    assert "Unknown class" in scene("explain", "photos/city/city-003.jpg", "--class", "moon", status=2).err
