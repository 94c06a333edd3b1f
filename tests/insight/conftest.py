import pytest

from scenecli.images.sample import write_sample


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Commands that have no project keep descriptors in the user's cache."""
    monkeypatch.setenv("SCENE_CACHE", str(tmp_path / ".cache"))


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    """Five more scenes of each of the sample's classes. Leave them unchanged."""
    return write_sample(tmp_path_factory.mktemp("unseen") / "unseen", range(20, 25), ["beach", "city", "forest"])


@pytest.fixture
def trained(project, photos):
    project.train(photos, method="color")
    return project
