import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from scenecli import Progress, Project
from scenecli.cli.app import run_command
from scenecli.cli.call import Session
from scenecli.images.sample import write_sample

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Each run starts with an empty user cache, so networks are really converted. Workers and subprocesses share it."""
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="scene-cache-")
        config.add_cleanup(folder.cleanup)
        os.environ["SCENE_CACHE"] = folder.name


@pytest.fixture(scope="session")
def data():
    """The folder of real photos. Tests that ask for it are skipped unless SCENE_DATA names one."""
    if "SCENE_DATA" not in os.environ:
        pytest.skip("SCENE_DATA does not name the folder of real photos")
    return Path(os.environ["SCENE_DATA"]).resolve()


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Every test works in an empty folder, and so has a store of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SCENE_STORE", raising=False)
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """15 drawn scenes each of beach, city and forest, which `add` splits into 36 and 9. Leave them unchanged."""
    return write_sample(tmp_path_factory.mktemp("drawn") / "sample", range(15), ["beach", "city", "forest"])


@pytest.fixture
def photos(sample, tmp_path):
    """A copy of the sample, free to change, at ./photos."""
    return shutil.copytree(sample, tmp_path / "photos")


class Notes(Progress):
    def __init__(self):
        self.notes = []
        self.stages = []

    def note(self, text):
        self.notes.append(text)

    def stage(self, name, total=None):
        self.stages.append(name)

    def said(self, words):
        return any(words in note for note in self.notes)


@pytest.fixture
def project(tmp_path):
    """An empty project. Its `progress` keeps the notes and stages."""
    with Project(tmp_path, progress=Notes()) as opened:
        yield opened


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def scene(capsys):
    """Run a command line in this process. It must end with `status`."""

    def run(*arguments, status=0):
        session = Session()
        outcome = Outcome(run_command([str(argument) for argument in arguments], session), *capsys.readouterr())
        for opened in session.projects.values():
            opened.close()
        assert outcome.status == status, outcome.err
        return outcome

    return run
