import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif("SCENE_SIGLIP" not in os.environ, reason="SCENE_SIGLIP asks for the 1.5 GB weights")


def test_words_find_and_label_real_photos(project, data):
    photos = [path for name in ("Coast", "Kitchen") for path in sorted((data / "scene15/train" / name).iterdir())[:3]]
    labelled = project.classify(photos, labels="coast,kitchen,street", method="siglip")
    assert [each.label for each in labelled] == ["coast"] * 3 + ["kitchen"] * 3
    assert {Path(each.path) for each in project.search("somewhere to cook", photos, top=3, method="siglip")} == set(
        photos[3:]
    )
