"""The commands that the manual shows with their output, run in order on a smaller sample than the demo's."""

import re
import shlex
from pathlib import Path

import pytest

from scenecli.cli import demo

ROOT = Path(__file__).parents[1]
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if b"```console" in page.read_bytes()]
# The sample has too few photos to show so narrow a margin.
SMALLER = ("--no-worse-than 10", "--no-worse-than 50")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run_as_written(scene, page, monkeypatch):
    monkeypatch.setattr(demo, "SAMPLE_PER_CLASS", 11)
    scene("demo")
    monkeypatch.chdir("scene-demo")
    commands = re.findall(r"^\$ scene (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    assert commands
    for command in commands:
        assert scene(*shlex.split(command.replace(*SMALLER))).out, command


def test_the_tutorial_and_the_guides_are_among_them():
    guides = {"tutorial", "tag-a-library", "train-and-ship", "textbook", "clean-a-dataset"}
    assert guides <= {page.stem for page in PAGES}
