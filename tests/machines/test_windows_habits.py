"""What Windows does otherwise: wildcards, backslashes, code pages, names, and the calls that it lacks."""

import io
import os
import re
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

import scenecli
from scenecli import command_line
from scenecli.cli.app import root_command
from scenecli.cli.completion.line_completer import LineCompleter
from scenecli.images.sample import draw_scene
from scenecli.jobs.scoring.sorting import folder_names
from scenecli.paths import windows_allows
from scenecli.tui.launch import Launch

pytestmark = pytest.mark.usefixtures("windows")


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(command_line, "WINDOWS", True)
    monkeypatch.setattr("scenecli.cli.streams._code_pages", lambda: ["cp850", "cp1252"])
    monkeypatch.delattr(os, "pread", raising=False)


@pytest.fixture
def pipe(monkeypatch):
    def send(data):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data), "utf-8", "surrogateescape"))

    return send


def names(rows):
    return sorted(os.path.basename(row["path"]) for row in rows)


def test_wildcards_are_expanded_and_brackets_are_letters(scene, photos):
    os.rename("photos", "[2024] photos")
    scene("train", "[2024] ph*", "--method", "tiny")
    found = scene("classify", "[2024] photos/*/*-00?.jpg", "--json").json
    assert len(found) == 30
    scene("label", "[2024] photos/city/*-01?.jpg", "town")
    assert len(scene("images", "--class", "town", "--json").json) == 5
    scene("rm", "image", "[2024] photos/beach/*", "--yes")
    assert len(scene("images", "--json").json) == 30
    assert "Name one" in scene("explain", "[2024] photos/city/*", status=2).err


def test_an_options_pattern_is_left_alone(scene, photos):
    Path("notes-000.jpg").touch()
    assert scene("add", "photos", "--exclude", "*-000.jpg", "--json").json["added"] == 42


def test_the_shell_keeps_backslashes(scene, pipe):
    pipe(rb'add "\\nas\my photos\"')
    assert r"'\\nas\my photos\'" in scene("shell", status=1).err
    assert command_line.split(r"classify C:\new\1.jpg D:\ ") == ["classify", r"C:\new\1.jpg", "D:\\"]


def test_a_suggested_command_reads_back_and_suits_cmd():
    assert command_line.join(["add", r"C:\my photos", r"D:\a"]) == r'add "C:\my photos" D:\a'

    @given(st.lists(st.text("a \\'\"#*é")))
    def reads_back(words):
        assert command_line.split(command_line.join(words)) == words

    reads_back()


@pytest.mark.parametrize(
    ("typed", "completed"), [("add my", 'add "my trip/'), ('add "my trip/a', 'add "my trip/a.zip"')]
)
def test_completion_quotes_and_does_not_escape(project, typed, completed):
    Path("my trip").mkdir()
    Path("my trip/a.zip").touch()
    completer = LineCompleter(root_command(), lambda store=None: project)
    (only,) = completer.get_completions(Document(typed), CompleteEvent())
    assert typed[: only.start_position] + only.text == completed


@pytest.mark.parametrize("encoding", ["cp850", "cp1252", "utf-8", "utf-8-sig"])
def test_piped_names_arrive_whole(scene, photos, pipe, encoding):
    draw_scene("city", 99).save("photos/city/café über.jpg")
    scene("add", "photos")
    pipe("photos/city/café über.jpg\r\n".encode(encoding))
    scene("label", "-", "town")
    assert names(scene("images", "--class", "town", "--json").json) == ["café über.jpg"]


def test_a_list_in_a_code_page_is_read(scene, photos, monkeypatch):
    monkeypatch.setattr(os, "fsdecode", lambda name: name.decode() if isinstance(name, bytes) else os.fspath(name))
    rows = "path,label\nphotos/city/city-000.jpg,café\nphotos/beach/beach-000.jpg,plage à marée basse\n"
    Path("list.csv").write_bytes(rows.encode("cp1252"))
    scene("add", "list.csv")
    assert names(scene("images", "--class", "café", "--json").json) == ["city-000.jpg"]


def test_no_class_gets_a_folder_that_windows_refuses():
    classes = ["con", "NUL.x", "aux .b", "COM¹", "conin$", "a:b", "what?", "end.", "end "]
    assert not any(map(windows_allows, classes))
    assert all(map(windows_allows, folder_names(classes).values()))


def test_an_archives_names_that_windows_refuses_are_reported(scene, photos):
    with zipfile.ZipFile("all.zip", "w") as archive:
        for path in Path("photos").glob("*/*.jpg"):
            archive.write(path, path.as_posix().replace("city-000", "12:30"))
    outcome = scene("add", "all.zip", "--json")
    assert outcome.json["added"] == 44
    assert "12:30.jpg: a name that Windows does not allow" in outcome.err


def test_a_link_that_cannot_be_made_is_explained(scene, photos, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(22, "A required privilege is not held by the client")

    scene("train", "photos", "--method", "tiny")
    monkeypatch.setattr(os, "symlink", refuse)
    assert "Leave out --link" in scene("classify", "photos/city", "--into", "sorted", "--link", status=1).err
    scene("classify", "photos/city", "--into", "sorted")
    assert len(list(Path("sorted").glob("*/*.jpg"))) == 15


def ended(launch):
    printed, deadline = [], time.monotonic() + 120
    while launch.status == "running" and time.monotonic() < deadline:
        printed += launch.poll()
        time.sleep(0.02)
    return printed


def test_the_dashboard_reads_its_jobs_output(project, photos):
    project.train(photos, method="tiny")
    launch = Launch(project, ["classify", "photos/city", "--jsonl"], "city")
    assert len(ended(launch)) == 15
    assert launch.status == "finished"
    assert "Run 1" in launch.notes()[0]


def test_a_cancelled_job_has_not_failed_whatever_its_exit_status(project, monkeypatch):
    monkeypatch.setattr("subprocess.Popen.terminate", lambda process: None)
    launch = Launch(project, ["evaluate"], "nothing")
    launch.cancel()
    ended(launch)
    assert launch.status == "interrupted"


def test_memory_is_checked_where_the_swap_cannot_be_measured(monkeypatch):
    from scenecli.features.engines.torch_network import timm_module

    def refuse():
        raise RuntimeError("Performance counters may be disabled.")

    monkeypatch.setattr("psutil.swap_memory", refuse)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=0))
    Path("weights").write_bytes(b"too large")
    with pytest.raises(MemoryError):
        timm_module("resnet18", Path("weights"))


def test_the_source_calls_nothing_that_windows_lacks():
    lacking = re.compile(
        r"\bos\.(pread|pwrite|fork|killpg|gete?uid|setsid|nice|statvfs|sysconf|fchmod|mkfifo|O_NONBLOCK)\b"
        r"|\bsignal\.(SIG(HUP|KILL|PIPE|ALRM|USR\d|WINCH)|alarm)\b|(import|from) (fcntl|termios|resource|pwd)\b"
    )
    root = Path(scenecli.__file__).parents[1]
    files = [*root.glob("scenecli/**/*.py"), *root.glob("store/**/*.py")]
    # That driver builds on Textual's for Linux, and is imported only away from Windows.
    assert [file.name for file in files if lacking.search(file.read_text("utf-8"))] == ["driver.py"]
