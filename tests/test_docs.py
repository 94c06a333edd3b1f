import re
import shlex
from pathlib import Path

import pytest

from scenecli.cli.app import root_command
from scripts import command_reference

ROOT = Path(__file__).parents[1]
PAGES = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def test_the_command_reference_is_current():
    assert command_reference.PAGE.read_text(encoding="utf-8") == command_reference.reference(), (
        "Run: python scripts/command_reference.py"
    )


@PAGES
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@PAGES
def test_examples_use_commands_and_flags_that_exist(page):
    commands = root_command().commands
    for line in re.findall(
        r"^(?:\$ )?scene (?!photos.*> )([a-z].*?)\\?$", page.read_text(encoding="utf-8"), re.MULTILINE
    ):
        name, *words = shlex.split(re.split(r" [|>] ", line)[0], comments=True)
        flags = {flag for each in commands[name].params for flag in each.opts + each.secondary_opts}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags, line
