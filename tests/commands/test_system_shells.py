"""Tab, pressed in bash, zsh and fish themselves, after `scene --install-completion`."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

from scenecli import Project
from scenecli.images.sample import write_sample

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it needs a pseudo-terminal")

ODD = "odd: a\\b $x *!"
# Tab runs the program. Enter runs this function, which shows the words that the program would get.
SHOW_WORDS = "scene() { printf '<%s>' \"$@\"; echo ' ran'; }\n"
STARTUP = {
    "bash": (".bashrc", SHOW_WORDS),
    "zsh": ("zsh/.zshrc", SHOW_WORDS),
    "fish": ("config/fish/config.fish", "function scene; printf '<%s>' $argv; echo ' ran'; end\n"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tab")
    photos = write_sample(folder / "tag set", range(5), ["beach", "city", "forest"])
    (photos / "city").rename(photos / 'my "big"')
    (photos / "forest").rename(photos / ODD)
    (folder / "report.html").touch()
    with Project(folder) as project:
        project.add(photos)
        project.add(photos, dataset="Bob's photos")
        project.train(method="tiny", name="multi one")
    return folder


@pytest.fixture(scope="module", params=STARTUP)
def shell(request):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    return request.param


@pytest.fixture(scope="module")
def environment(shell, tmp_path_factory):
    """That of a user who has just installed the completion."""
    home = tmp_path_factory.mktemp("home")
    (home / "scene").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m scenecli "$@"\n')
    (home / "scene").chmod(0o755)
    name, text = STARTUP[shell]
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text)
    # Without this folder, fish starts to read every manual page.
    (home / "data/fish/generated_completions").mkdir(parents=True)
    environment = {
        "HOME": str(home),
        "ZDOTDIR": str(home / "zsh"),
        "XDG_CONFIG_HOME": str(home / "config"),
        "XDG_DATA_HOME": str(home / "data"),
        "PATH": f"{home}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "LANG": "C.UTF-8",
        "TERM": "dumb",
    }
    # A shell would hand its process to a last command, and then not be found.
    subprocess.run([shell, "-c", "command scene --install-completion; exit"], env=environment, check=True)
    return environment


@pytest.fixture
def press(shell, environment, folder):
    """Type a line in a new shell, and give the words that it comes to."""
    terminal = pexpect.spawn(shell, env=environment, cwd=folder, encoding="utf-8", timeout=60)

    def run(keys):
        terminal.send(f"scene {keys}\r")
        terminal.expect(r"<(?!%s)([^\r\n]*)> ran")
        return terminal.match[1].split("><")

    yield run
    terminal.close(force=True)


@pytest.mark.parametrize(
    ("keys", "ending"),
    [
        ("eval\t--js\t", ["evaluate", "--json"]),
        ("evaluate --dataset B\t", ["Bob's photos"]),
        ("evaluate --dataset \"Bob's p\t", ["Bob's photos"]),
        ("evaluate --dataset 'B\t", ["Bob's photos"]),
        ('images --dataset "Bob\'s photos" --class "m\t', ['my "big"']),
        ("images --class m\t", ['my "big"']),
        ("images --class odd:\t", [ODD]),
        ("images --class 'odd: a\\b\t", [ODD]),
        ("train --dataset tag\\ \t", ["tag set"]),
        ("train --dataset=t\t", ["--dataset=tag set"]),
        ("train -m tiny --set metr\te\t", ["--set", "metric=euclidean"]),
        # Paths come only where they are taken.
        ("train --seed re\t", ["re"]),
        ("evaluate 1 re\t", ["re"]),
        ("train --set size=re\t", ["size=re"]),
        ("report --out=re\t", ["--out=report.html"]),
        ("add tag\\ \tb\t", ["tag set/beach"]),
        ("classify --into re\t --weights t\t", ["re", "--weights", "tag set"]),
    ],
)
def test_tab(press, keys, ending):
    # Some shells leave a slash after a folder.
    assert [word.removesuffix("/") for word in press(keys)[-len(ending) :]] == ending


def test_installing_again_changes_nothing(shell, environment):
    startup = Path(environment["HOME"], STARTUP[shell][0])
    before = startup.read_text()
    subprocess.run([shell, "-c", "command scene --install-completion; exit"], env=environment, check=True)
    assert startup.read_text() == before and before.startswith(STARTUP[shell][1])


def test_tab_loads_no_heavy_library(folder):
    asking = [sys.executable, "-X", "importtime", "-m", "scenecli", "--complete", "scene evaluate "]
    done = subprocess.run(asking, cwd=folder, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "multi one" in done.stdout and not loaded & {"torch", "sklearn", "numba", "prompt_toolkit", "textual"}
