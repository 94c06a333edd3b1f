"""The commands that the manual shows with their output, run in order in the demo's folder.

What is shown must be what is printed, apart from what depends on the machine: figures, and which photos and classes
come out on top. A line of … stands for any lines.
"""

import contextlib
import itertools
import re
import shlex
import shutil
from pathlib import Path

import pytest

from scenecli import Project
from scenecli.cli.app import run_command
from scenecli.cli.call import Session

ROOT = Path(__file__).parents[1]
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if b"```console" in page.read_bytes()]
MASKS = {
    r"\b(beach|city|desert|forest|mountain)\b": "CLASS",
    # A time may carry the mark of cached descriptors.
    r"\d[\d.,]* s\b[*+]?|\d+ m \d+ s": "TIME",
    r"[−+]?\d+([.,]\d+)*|·": "#",
    r"[━╸]+|─+": "─",
    r" +": " ",
}


@pytest.fixture(scope="module")
def after_the_demo(tmp_path_factory):
    """Its folder, and a copy to restore that from. The default descriptors are extracted once for all pages."""
    folder = tmp_path_factory.mktemp("guides")
    with contextlib.chdir(folder):
        assert run_command(["demo"], Session()) == 0
    with Project(store=next(folder.glob("scene-demo/.scenes/*.db"))) as project:
        project.extract()
    return folder / "scene-demo", shutil.copytree(folder / "scene-demo", folder / "copy")


def examples(page):
    """Each command, with the output that is shown for it."""
    for block in re.findall(r"```console\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        for example in re.split(r"^\$ scene ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = example.partition("\n")
            yield command, shown


def shape(output):
    """Rows that are alike once they are masked count as one."""
    for pattern, mask in MASKS.items():
        output = re.sub(pattern, mask, output)
    return [line for line, _ in itertools.groupby(map(str.strip, output.splitlines()))]


def shows(shown, printed):
    pattern = "".join(r"(?:.*\n)*?" if line == "…" else re.escape(line) + r"\n" for line in shape(shown))
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in shape(printed))) is not None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_print_what_is_shown(scene, after_the_demo, page, monkeypatch):
    folder, copy = after_the_demo
    shutil.rmtree(folder)
    monkeypatch.chdir(shutil.copytree(copy, folder))
    outputs = [(command, shown, scene(*shlex.split(command)).out) for command, shown in examples(page)]
    stale = [f"$ scene {command}\n{printed}" for command, shown, printed in outputs if not shows(shown, printed)]
    assert outputs and not stale, "These print something else now:\n" + "\n".join(stale)


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [
        ("Label  Photos\nbeach  12\n…\nTime  1.5 s", True),
        ("Class  Photos\n…", False),
        ("Photos  Label\n…", False),
        ("Label  Photos\nbeach  12%\n…", False),
        ("Label  Photos\nbeach  12", False),
    ],
)
def test_other_figures_pass_and_other_words_do_not(shown, is_right):
    assert shows(shown, "Label   Photos\ncity     3\nforest  1,200\n\nTime  2 m 01 s\n") == is_right


def test_the_tutorial_and_the_guides_are_among_them():
    guides = {"tutorial", "tag-a-library", "train-and-ship", "textbook", "clean-a-dataset"}
    assert guides <= {page.stem for page in PAGES}
