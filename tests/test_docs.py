import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

from scenecli.cli.app import root_command
from scripts import api_reference, command_reference

ROOT = Path(__file__).parents[1]
PAGES = pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def test_the_command_reference_is_current():
    assert command_reference.PAGE.read_text(encoding="utf-8") == command_reference.reference(), (
        "Run: python scripts/command_reference.py"
    )


def test_the_python_reference_is_current():
    assert api_reference.PAGE.read_text(encoding="utf-8") == api_reference.reference(), (
        "Run: python scripts/api_reference.py"
    )


def test_the_python_guides_examples_run(photos, capsys):
    shutil.copytree(photos / "beach", "holiday")
    Image.open(min(Path("holiday").iterdir())).save("beach.jpg")
    guide = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    printed = []
    for example in re.findall(r"```python\n(.*?)```", guide, re.DOTALL):
        exec(example, {})
        printed.append(capsys.readouterr().out)
    from_folders, from_memory, from_tables = printed
    assert from_folders.count("holiday") == 15
    assert [line.split()[0] for line in from_memory.splitlines()] == ["beach"] * 4
    assert "(9, " in from_tables


def anchors(page):
    """Of its headings, as GitHub makes them."""
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@PAGES
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


@PAGES
def test_examples_use_commands_and_flags_that_exist(page):
    commands = root_command().commands
    for line in re.findall(
        r"^(?:\$ )?scene (?!photos.*> )([a-z].*?)\\?$", page.read_text(encoding="utf-8"), re.MULTILINE
    ):
        name, *words = shlex.split(re.split(r" [|>] ", line)[0], comments=True)
        flags = {flag for each in commands[name].params for flag in each.opts + each.secondary_opts}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags, line
