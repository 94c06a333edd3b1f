import io
import os
import re
import sys

import pexpect
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from scenecli import Project
from scenecli.cli.app import root_command
from scenecli.cli.completion.line_completer import LineCompleter


@pytest.fixture
def script(scene, monkeypatch):
    def run(text, status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        return scene("shell", status=status)

    return run


def test_a_script_follows_use_and_stops_at_its_first_failure(script, photos):
    lines = ["# two models", "train photos -m tiny", "scene train -m color", "use 1", "classify photos/city/*-000.jpg"]
    outcome = script("\n".join([*lines, "train -m nonsense", "rm 1 --yes"]), status=2)
    assert "Run 1: tiny" in outcome.err
    assert "city-000.jpg" in outcome.out
    assert "line 6" in outcome.err
    assert "Removed" not in outcome.out


def test_a_model_is_loaded_once(script, project, photos, monkeypatch):
    from store import runs

    project.train(photos, method="tiny")
    loads = []
    monkeypatch.setattr(runs, "model", lambda *given, real=runs.model: loads.append(given) or real(*given))
    script("classify photos/city\nclassify photos/beach\nevaluate\n")
    assert len(loads) == 1


def test_cd_follows_the_project_and_forgets_what_use_chose_in_another(script, project, photos, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    with Project(other) as elsewhere:
        elsewhere.train(photos, method="color")
        elsewhere.train(method="color")
    project.train(photos, method="tiny")
    project.train(method="tiny")
    lines = ["use 1", "cd photos/city", "classify city-000.jpg", f"cd '{other}'", f"classify '{photos}/city'"]
    outcome = script("\n".join([*lines, "cd -", "classify city-000.jpg", "cd absent"]), status=1)
    assert re.findall(r"Run \d: \w+", outcome.err) == ["Run 1: tiny", "Run 2: color", "Run 2: tiny"]
    assert f"The store is now {other}" in outcome.out and "no folder absent" in outcome.err


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_named_store_stays_after_cd(scene, photos, monkeypatch, by_variable):
    scene("train", photos, "-m", "tiny", "--store", "named.db")
    if by_variable:
        monkeypatch.setenv("SCENE_STORE", "named.db")
    monkeypatch.setattr("sys.stdin", io.StringIO("scene --store other.db runs\ncd photos\ncd city\nshow\n"))
    assert "1: tiny" in scene("shell", *([] if by_variable else ["--store", "named.db"])).out


def test_ls_lists_names_as_text(script, photos):
    for name in (".hidden", "a\x1b[31m10.txt", "a\x1b[31m9.txt"):
        (photos / name).touch()
    printed = script("ls photos\nclear\nls photos/city/*-000.jpg").out.splitlines()
    assert printed == ["a\\x1b[31m9.txt", "a\\x1b[31m10.txt", "beach/", "city/", "forest/", "photos/city/city-000.jpg"]
    assert "no flags" in script("ls -l", status=1).err


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("eva", "evaluate"),
        ("train --meth", "train --method"),
        ("train --method color+sif", "train --method color+sift"),
        ("train -m spm --set wo", "train -m spm --set words="),
        ("train -m spm -c knn --set metric=cos", "train -m spm -c knn --set metric=cosine"),
        ("evaluate fir", "evaluate first"),
        ("evaluate --json --dataset ph", "evaluate --json --dataset photos"),
        ("images --class fo", "images --class forest"),
        ("train --method=sp", "train --method=spm"),
        ("train -m spm --set=wo", "train -m spm --set=words="),
        ("evaluate --on=photos/be", "evaluate --on=photos/beach/"),
        ("--store photos/be", "--store photos/beach/"),
        ("use pho", "use photos"),
        ("classify a.jpg photos/be", "classify a.jpg photos/beach/"),
        ("add 'my h", "add my\\ holiday/"),
        ("add my\\ h", "add my\\ holiday/"),
    ],
)
def test_completion(project, photos, typed, completed):
    project.train(photos, method="tiny", name="first")
    os.mkdir("my holiday")
    (only,) = LineCompleter(root_command(), lambda store=None: project).get_completions(
        Document(typed), CompleteEvent()
    )
    assert typed[: len(typed) + only.start_position] + only.text == completed


@pytest.fixture
def terminal(tmp_path):
    """The environment of an interactive shell."""
    return os.environ | {"XDG_STATE_HOME": str(tmp_path / "state"), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}


def test_ctrl_c_while_a_library_loads_leaves_it_whole(project, photos, terminal):
    project.add(photos)
    program = """
import signal, sys
from scenecli.cli.main import main

class PressingCtrlC:
    def find_spec(self, name, *_):
        if name == "torch.nn":
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGINT)

sys.meta_path.insert(0, PressingCtrlC())
main()
"""
    shell = pexpect.spawn(sys.executable, ["-c", program], env=terminal, encoding="utf-8", timeout=120)
    for outcome in ("Interrupted", "Next"):
        shell.expect("photos.*>")
        shell.sendline("train -m mlp --set epochs=1")
        assert shell.expect([outcome, "Traceback", "Error", pexpect.EOF]) == 0
    shell.close()


def test_ctrl_c_cancels_the_command_and_not_the_shell(project, photos, terminal):
    project.add(photos)
    shell = pexpect.spawn(sys.executable, ["-m", "scenecli"], env=terminal, encoding="utf-8", timeout=90)
    shell.expect("photos.*>")
    shell.sendline("train -m spm --set augment=20")
    shell.expect("Extracting features")
    shell.sendintr()
    shell.expect("Interrupted")
    shell.expect("photos.*>")
    shell.sendline("runs")
    shell.expect("interrupted")
    shell.expect("photos.*>")
    shell.sendline("cd /")
    shell.expect(r"\[no store\]")
    shell.sendline("cd -")
    shell.expect(re.escape(f"[{project.folder.name}]"))
    shell.sendline("clear")
    shell.expect_exact("\x1b[2J")
    shell.sendline("exit")
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0
