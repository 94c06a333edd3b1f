import shutil

import pytest

from tests.tagged_photos import write_tagged


@pytest.fixture(scope="session")
def tagged_sample(tmp_path_factory):
    return write_tagged(tmp_path_factory.mktemp("tagged") / "tagged")


@pytest.fixture
def tagged(tagged_sample, tmp_path):
    """A copy, free to change, at ./tagged."""
    return shutil.copytree(tagged_sample, tmp_path / "tagged")


@pytest.fixture
def trained(project, tagged):
    """Run 1, by colour."""
    project.train(tagged, method="color")
    return project
