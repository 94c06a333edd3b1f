"""The parts of a joined method share each photo's decoding, and get what they would get alone."""

import numpy as np
import pytest
from PIL import Image

from scenecli import Project
from scenecli.model import extractor, shared_pixels


@pytest.fixture
def decodings(monkeypatch):
    calls, decoded = [], extractor.decoded
    monkeypatch.setattr(extractor, "decoded", lambda *arguments: calls.append(1) or decoded(*arguments))
    monkeypatch.setattr(extractor.Extractor, "window", lambda _: 7)
    return calls


def test_training_and_classifying_decode_each_photo_once(project, sample, decodings):
    settings = {"dinov2.size": 28}
    project.add(sample)
    assert project.extract(method="dinov2+tiny", settings=settings).computed == 90
    assert len(decodings) == 45
    project.train(method="dinov2+tiny", settings=settings)
    Image.new("RGB", (50, 40), "teal").save("new.png")
    for classify in (project.classify, project.model().classify):
        decodings.clear()
        assert classify(["new.png"])[0].label
        assert len(decodings) == 1


@pytest.mark.parametrize("room", [0, shared_pixels.MOST_PIXELS])
@pytest.mark.parametrize("size", [28, 280])
def test_a_part_gets_the_descriptor_that_it_would_alone(sample, monkeypatch, room, size):
    monkeypatch.setattr(shared_pixels, "MOST_PIXELS", room)
    with Project() as project:
        project.train(sample, method="tiny+dinov2", settings={"dinov2.size": size}, per_class=2)
        parts = project.model().extractors
    # At 280, DINOv2 needs it whole, and `tiny` has it halved.
    Image.open(sample / "city" / "city-000.jpg").resize((800, 800)).save("large.png")
    for alone, joined in zip(parts, extractor.sharing(parts, shared_pixels.SharedPixels()), strict=True):
        np.testing.assert_array_equal(joined.describe_batch(["large.png"]), alone.describe_batch(["large.png"]))
