"""Accuracy on subsets of the real photos. The floors sit well below what is measured, and far above chance."""

import shutil

import pytest


@pytest.fixture
def scene15_part(data, tmp_path):
    for split, count in (("train", 12), ("test", 8)):
        for folder in (data / "scene15" / split).iterdir():
            (part := tmp_path / "part" / split / folder.name).mkdir(parents=True)
            for photo in sorted(folder.iterdir())[:count]:
                shutil.copy(photo, part)
    return tmp_path / "part"


def test_spm_on_sun8(project, data):
    project.train(data / "sun8", method="spm", per_class=25, settings={"stride": 2})
    scored = project.evaluate()
    assert scored.classes[:2] == ["aquarium", "park"]
    assert scored.accuracy > 0.55


@pytest.mark.parametrize(("method", "floor"), [("dinov2", 0.85), ("sift", 0.5)])
def test_scene15(project, scene15_part, method, floor):
    project.train(scene15_part, method=method)
    assert project.evaluate().mean_class_accuracy > floor
