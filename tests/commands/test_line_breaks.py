"""Where lines break: between words on a terminal, and nowhere in a pipe."""

import io
import re
from dataclasses import fields
from pathlib import Path

import pytest
from rich.console import Console, Group

from scenecli.cli.printing import print_view
from scenecli.results.scoring import Tagged
from scenecli.views.hints import hint, next_step
from scenecli.views.layout import Lines
from scenecli.views.runs.show import run_view
from scenecli.views.scoring.keywords import tagged_view
from scenecli.views.text import facts, path_text, plain


def printed(view, width=80, on_terminal=True, store=None):
    console = Console(file=io.StringIO(), force_terminal=on_terminal, color_system=None, width=width)
    print_view(console, view, store)
    return console.file.getvalue().splitlines()


@pytest.mark.parametrize("width", range(46, 100, 3))
def test_a_sentence_breaks_between_words_and_outside_paths_and_commands(width):
    Path("My Library/summer of 2024").mkdir(parents=True)
    whole = ["My Library/summer of 2024", "My Library/gone.jpg", "/media/a drive that is away/a.jpg"]
    said = "In {}, 'difficult' may say something about the photos, such as {} and {}. `scene label --undo` mends it."
    view = Group(hint(said.format(*whole)), "")
    (line, _) = printed(view, width, on_terminal=False, store="my s.db")
    *lines, _ = printed(view, width, store="my s.db")
    assert " ".join(lines) == line and max(map(len, lines)) <= width
    assert lines[0].startswith(f"In {whole[0]}, 'difficult'")
    for part in [*whole, "`scene --store 'my s.db' label --undo`"]:
        assert any(part in each for each in lines)


def test_what_is_longer_than_a_line_is_left_to_the_terminal():
    command = "`scene add 'my photos' --dataset mine`"
    assert printed(hint(f"Run {command} and then train."), 20) == ["Run", command, "and then train."]
    assert printed(next_step("add", "add", "my photos", "--dry-run"), 20)[1:] == ["  scene add 'my photos' --dry-run"]


def test_a_hint_among_facts_wraps_under_itself():
    view = facts([("Status", hint("failed: first run `scene add photos` again"))])
    assert printed(view, 34) == ["Status  failed: first run", "        `scene add photos` again"]


def test_a_path_on_its_own_line_is_indented_unless_only_that_would_break_it():
    paths = ["a.jpg", "b" * 40, "c" * 60]
    lines = printed(Lines(["Class", "Photo"], [[plain("beach"), path_text(path)] for path in paths]), 40)
    assert lines[1::2] == ["  Photo", "  a.jpg", paths[1], f"  {paths[2]}"]
    assert printed(facts([("Store", path_text(paths[2]))]), 40) == ["Store", f"  {paths[2]}"]


def test_keywords_stay_whole():
    keywords = ["Auto scenes|Built-in|transport|cockpit", "Auto scenes|Built-in|transport|airport terminal"]
    given = {"path": "My Library/2024/a summer by the sea/a.jpg", "keywords": keywords, "action": "create"}
    photo = Tagged(**{each.name: given.get(each.name) for each in fields(Tagged)})
    lines = printed(tagged_view([photo], dry_run=True))
    assert max(map(len, lines)) <= 80
    assert [line.strip() for line in lines if "|" in line] == keywords


def test_in_a_pipe_each_row_is_one_line(scene, photos, monkeypatch):
    monkeypatch.delenv("COLUMNS")
    (photos / "city" / "city-000.jpg").rename(photos / "beach" / "stray.jpg")
    beach, city = (f"{name}{' and so on' * 8}" for name in ("beach", "city"))
    (photos / "beach").rename(photos / beach)
    (photos / "city").rename(photos / city)
    assert beach in scene("add", photos).out
    scene("train", "-m", "tiny", "--name", beach)
    scored = scene("evaluate", "--on", photos, "--keep-duplicates").out
    assert re.search(f"^{beach} → {city} +\\d", scored, re.MULTILINE)
    assert re.search(f"^{beach} +\\d+ .*━.*%$", scored, re.MULTILINE)
    assert re.search(f"^ *1 .*{beach}", scene("runs").out, re.MULTILINE)
    assert not re.search("^ ", scene("show").out, re.MULTILINE)


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(Console, "is_terminal", True)
    monkeypatch.setattr(Console, "_detect_color_system", lambda _: None)
    monkeypatch.setenv("TTY_INTERACTIVE", "0")


def test_the_command_that_repeats_a_run_is_one_line_but_wraps_in_a_panel(scene, project, photos, terminal):
    project.train(photos, method="tiny")
    command = project.show().command
    assert len(command) > 80 and scene("show").out.splitlines()[-1] == command
    panel = Console(file=io.StringIO(), width=40)
    panel.print(run_view(project.show()))
    assert panel.file.getvalue().partition("again:")[2].split() == command.split()


def test_a_typed_path_that_is_on_no_disk_stays_whole(scene, photos, terminal):
    path = "a rather long folder name/with my holiday photos from the summer of 2026/nope"
    scene("train", photos, "-m", "tiny")
    for command in (["train", path], ["evaluate", f"--on={path}"], ["explain", path]):
        assert path in scene(*command, status=1).err


def test_a_long_name_stands_above_its_value_where_room_is_short():
    view = facts([("Validation mean average precision", "62.4%"), ("Run", "1")])
    assert printed(view, 40) == ["Validation mean average precision", "     62.4%", "Run  1"]
