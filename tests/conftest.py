import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real photos. Tests that ask for it are skipped unless SCENE_DATA names one."""
    if "SCENE_DATA" not in os.environ:
        pytest.skip("SCENE_DATA does not name the folder of real photos")
    return Path(os.environ["SCENE_DATA"]).resolve()
