"""Each value that Tab offers is tried on the real command."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from scenecli import Project, SceneError
from scenecli.cli.app import root_command
from scenecli.cli.line_completer import LineCompleter

PHOTO = "photos/city/city-000.jpg"


@pytest.fixture(scope="module")
def stocked(sample, tmp_path_factory):
    """Runs that are named, tagged and interrupted, a sweep, a repeat, and a dataset with no run."""
    folder = tmp_path_factory.mktemp("stocked")
    with Project(folder) as project:
        project.add(shutil.copytree(sample, folder / "spare"), dataset="spare one")
        project.train(shutil.copytree(sample, folder / "photos"), method="tiny", name="my first")
        project.tag(project.train(method="color").run, "prod")
        project.sweep({"size": [4, 8]}, method="tiny", name="sizes")
        project.repeat(method="tiny", draws=2, name="draws")
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SceneError):

            def fail(*_):
                raise SceneError("The disk is full.")

            patch.setattr("scenecli.jobs.training.fitting.Fitting.run", fail)
            project.train(method="tiny", name="broken")
    return folder


def in_our_shell(line):
    with Project() as project:
        completer = LineCompleter(root_command().commands, lambda: project)
        return [each.text for each in completer.get_completions(Document(line), CompleteEvent())]


def in_bash(line, scene, monkeypatch, capsys):
    words = f"scene {line}"
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setenv("_SCENE_COMPLETE", "complete_bash")
        patch.setenv("COMP_WORDS", words)
        patch.setenv("COMP_CWORD", str(len(words.split(" ")) - 1))
        scene()
    return capsys.readouterr().out.split("\n")[:-1]


# What is typed, and what follows the value so that the command is whole and changes nothing.
LINES = [
    ("evaluate ", ""),
    ("evaluate --dataset ", ""),
    ("evaluate --split ", ""),
    ("evaluate --keep-duplicates --split ", ""),
    ("mistakes --true ", ""),
    ("show ", ""),
    (f"classify {PHOTO} --run ", ""),
    (f"classify {PHOTO} --device ", ""),
    (f"explain {PHOTO} --class ", ""),
    (f"view blocks {PHOTO} --run ", ""),
    ("images --class ", ""),
    ("images --dataset ", ""),
    ("images --split ", ""),
    ("runs --sort ", ""),
    ("runs --status ", ""),
    ("runs --experiment ", ""),
    ("runs --method ", ""),
    ("runs --where ", "1"),
    ("sweep ", ""),
    ("methods ", ""),
    ("rm 1 ", " --dry-run"),
    ("rm sweep ", " --dry-run"),
    ("rm dataset ", " --dry-run"),
    ("train -m color -c ", " --dry-run"),
    ("train photos -m tiny -c ", " --dry-run"),
    ("train -m color+s", " --dry-run"),
    ("train -m color+c", " --dry-run"),
    ("train -c svm-intersection -m ", " --dry-run"),
    ("train -m tiny --set metric=", " --dry-run"),
    (f"view blocks {PHOTO} --set normalize=", ""),
]


@pytest.mark.parametrize(("line", "rest"), LINES)
def test_each_offered_value_is_accepted(scene, stocked, monkeypatch, capsys, line, rest):
    monkeypatch.chdir(stocked)
    offered = in_our_shell(line)
    assert offered and in_bash(line, scene, monkeypatch, capsys) == offered
    for value in offered:
        scene(*shlex.split(f"{line.rpartition(' ')[0]} {value}{rest}"))


@pytest.mark.parametrize("method", ["tiny", "spm", "color+sift", "dinov2"])
def test_each_offered_setting_is_accepted(project, method):
    keys = [key.removesuffix("=") for key in in_our_shell(f"train -m {method} --set ")]
    defaults = {each.key: each.default for each in project.methods(method)[0].settings}
    assert len(keys) > 3
    for key in keys:
        project.recipe(method, settings={key: defaults[key]})


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("search fog --method ", ["clip", "siglip"]),
        ("verify a.jpg --method c", ["color", "classifiers", "clip"]),
        ("similar a.jpg --method s", ["siglip"]),
        ("tag --remove ", ["prod"]),
        ("label b", []),
        (f"label {PHOTO} b", ["beach"]),
        ("cd photos/b", ["photos/beach/"]),
        ("cd photos/beach/", []),
        ("ls photos/city/city-000", [PHOTO]),
        ("cle", ["clear"]),
    ],
)
def test_what_is_offered(stocked, monkeypatch, line, offered):
    monkeypatch.chdir(stocked)
    assert in_our_shell(line) == offered


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_bash_itself_reads_an_offered_name_as_one_word(stocked):
    script = f"""
        scene() {{ {shlex.quote(sys.executable)} -m scenecli "$@"; }}
        name=$(_SCENE_COMPLETE=complete_bash COMP_WORDS="scene show my" COMP_CWORD=2 scene)
        eval "scene show $name"
    """
    done = subprocess.run(["bash", "-c", script], cwd=stocked, env=os.environ, capture_output=True, text=True)
    assert "1: tiny" in done.stdout
