"""The dashboard in a pseudo-terminal, whose other end plays a terminal with Sixel, Kitty or no graphics."""

import base64
import fcntl
import io
import os
import random
import re
import struct
import sys
import termios
import time
from contextlib import contextmanager
from dataclasses import replace

import pexpect
import pytest
from PIL import Image
from textual.geometry import Size

from scenecli.tui.graphics import probe
from scenecli.tui.graphics.protocols import encoded

COLUMNS, LINES, CELL_WIDTH, CELL_HEIGHT = 100, 30, 8, 16
COLOURS = {"blue": (0, 0, 255), "red": (255, 0, 0)}
PLAIN = {"\x1b[c": "\x1b[?62;22c"}
SIZED = PLAIN | {"\x1b[16t": f"\x1b[6;{CELL_HEIGHT};{CELL_WIDTH}t"}
SIXEL = SIZED | {"\x1b[c": "\x1b[?63;1;2;4;6;9;15;16;17;18;21;22;28c", "\x1b[?2;4;0S": "\x1b[?2;0;480;480S"}
KITTY = SIZED | {"a=q": "\x1b_Gi=1;OK\x1b\\"}
TOKEN = re.compile(
    r"\x1bP(?P<sixel>[^\x1b]*)\x1b\\|\x1b_G(?P<kitty>[^\x1b]*)\x1b\\|\x1b\[(?P<row>\d+);(?P<column>\d+)H"
    r"|\x1b\[[ -?]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\r\n]|(?P<text>[^\x1b\r\n]+)"
)


class Terminal:
    """Answers the questions that it knows, and keeps the characters and pictures that a real one would show."""

    def __init__(self, process, answers):
        self.process, self.answers = process, answers
        self.received, self.read_up_to, self.x, self.y = "", 0, 0, 0
        self.characters, self.sixel_cells, self.kitty_pictures = {}, {}, {}
        self.sizes = []

    @property
    def text(self):
        return "\n".join("".join(self.characters.get((x, y), " ") for x in range(COLUMNS)) for y in range(LINES))

    @property
    def pictures(self):
        """The colour of each, from left to right. What is left of a Sixel picture counts as one."""
        return [colour for _, colour in sorted({*self.sixel_cells.values(), *self.kitty_pictures.values()})]

    def press(self, keys, until):
        self.process.send(keys)
        deadline = time.monotonic() + 90
        while not (until in self.text if isinstance(until, str) else until()):
            assert time.monotonic() < deadline, f"{self.text}\n{self.pictures}"
            if self.process.expect([pexpect.TIMEOUT, r"(?s).+"], timeout=0.1):
                self.take(self.process.after)

    def quit(self):
        self.press("q", lambda: "\x1b[?1049l" in self.received)
        self.process.expect(pexpect.EOF)
        afterwards = (self.received + self.process.before).partition("\x1b[?1049l")[2]
        assert probe.CLEAR_SCREEN not in afterwards and "\x1b_G" not in afterwards
        self.process.close()
        assert self.process.exitstatus == 0

    def take(self, output):
        self.received += output
        while token := TOKEN.match(self.received, self.read_up_to):
            self.read_up_to = token.end()
            if token["text"]:
                for character in token["text"]:
                    self.characters[self.x, self.y] = character
                    self.sixel_cells.pop((self.x, self.y), None)
                    self.x += 1
            elif token["row"]:
                self.x, self.y = int(token["column"]) - 1, int(token["row"]) - 1
            elif token.group() == probe.CLEAR_SCREEN:
                self.characters, self.sixel_cells = {}, {}
            elif token["sixel"]:
                self.draw_sixel(token["sixel"])
            elif token["kitty"] and "a=q" not in token["kitty"]:
                self.obey_kitty(token["kitty"])
            elif answer := self.answers.get("a=q" if token["kitty"] else token.group()):
                self.process.send(answer)

    def draw_sixel(self, data):
        width, height = map(int, re.match(r'[\d;]*q"1;1;(\d+);(\d+)', data).groups())
        ((number, *percents),) = re.findall(r"#(\d+);2;(\d+);(\d+);(\d+)", data)
        assert f"{percents[-1]}#{number}" in data, "a colour must be selected after it is defined"
        assert data.count("-") in (-(-height // 6), -(-height // 6) - 1)
        self.sizes.append((width, height))
        picture = (self.x, self.y), tuple(round(int(percent) * 2.55) for percent in percents)
        for x in range(width // CELL_WIDTH):
            self.sixel_cells |= {(self.x + x, self.y + y): picture for y in range(height // CELL_HEIGHT)}

    def obey_kitty(self, command):
        head, _, payload = command.partition(";")
        keys = dict(pair.split("=") for pair in head.split(","))
        if keys.get("a") == "d":
            assert keys["d"] == "I"
            del self.kitty_pictures[keys["i"]]
            return
        if keys.get("a") == "T":
            assert (keys["f"], keys["q"], keys["C"]) == ("100", "2", "1")
            self.sending, self.payload = keys, ""
        assert len(payload) <= 4096
        self.payload += payload
        if keys["m"] == "0":
            image = Image.open(io.BytesIO(base64.b64decode(self.payload)), formats=["PNG"])
            self.sizes.append((int(self.sending["c"]) * CELL_WIDTH, int(self.sending["r"]) * CELL_HEIGHT))
            self.kitty_pictures[self.sending["i"]] = (self.x, self.y), image.getpixel((0, 0))


@pytest.fixture
def terminal(project, tmp_path):
    """The dashboard on twenty blue photos, and then twenty red ones."""
    for name, colour in COLOURS.items():
        (tmp_path / "photos" / name).mkdir(parents=True)
        for number in range(20):
            Image.new("RGB", (400 + number, 300), colour).save(tmp_path / "photos" / name / f"{number:02}.png")
    project.add(tmp_path / "photos")

    @contextmanager
    def opened(answers, *flags, **variables):
        inherited = {name: value for name, value in os.environ.items() if name not in ("TMUX", "NO_COLOR")}
        environment = inherited | {"TERM": "xterm-256color", "COLUMNS": str(COLUMNS), "LINES": str(LINES)} | variables
        arguments = ["-m", "scenecli", "dash", *flags]
        process = pexpect.spawn(
            sys.executable, arguments, env=environment, dimensions=(LINES, COLUMNS), encoding="utf-8", maxread=1 << 16
        )
        if "TMUX" in variables:
            window = struct.pack("4H", LINES, COLUMNS, COLUMNS * CELL_WIDTH, LINES * CELL_HEIGHT)
            fcntl.ioctl(process.child_fd, termios.TIOCSWINSZ, window)
        try:
            screen = Terminal(process, answers)
            screen.press("", "? help")
            yield screen
        finally:
            process.close(force=True)

    return opened


@pytest.mark.parametrize("answers", [SIXEL, KITTY], ids=["sixel", "kitty"])
def test_pictures_are_sent_once_and_none_is_left_behind(terminal, answers):
    blue, red = COLOURS.values()
    with terminal(answers) as screen:

        def all_drawn_in(colour):
            return lambda: set(screen.pictures) == {colour} and "▀" not in screen.text and len(screen.pictures) > 4

        # Nine tiles and the preview. Within a frame, the last one's blocks go before its picture comes.
        screen.press("4", lambda: all_drawn_in(blue)() and len(screen.pictures) == 10)
        assert ("\x1bP" in screen.received, "\x1b_G" in screen.received) == (answers is SIXEL, answers is KITTY)
        assert all(width / height == pytest.approx(4 / 3, rel=0.1) for width, height in screen.sizes)
        assert max(screen.sizes)[0] > 2 * min(screen.sizes)[0], "the preview is large"

        shown, sent = len(screen.pictures), len(screen.sizes)
        screen.press("\x1b[C", lambda: len(screen.sizes) > sent and "2 of 40" in screen.text)
        assert (len(screen.sizes), len(screen.pictures)) == (sent + 1, shown), "only the preview has changed"

        screen.press("T", lambda: len(screen.sizes) >= sent + 1 + shown)

        screen.press("G", all_drawn_in(red))
        screen.press("?", lambda: "Help" in screen.text and not screen.pictures)
        screen.press("\x1b", all_drawn_in(red))
        screen.press("\r", lambda: screen.pictures == [red] and screen.sizes[-1][0] > 440)
        assert (screen.sizes[-1][0] <= 480) == (answers is SIXEL), "the terminal's limit is kept"
        screen.press("2", lambda: "--method" in screen.text and not screen.pictures)
        screen.press("4", all_drawn_in(red))
        screen.quit()
        assert not screen.kitty_pictures


@pytest.mark.parametrize(
    ("answers", "flags", "variables"),
    [({}, [], {}), (PLAIN, [], {}), (SIZED, [], {}), (SIXEL, ["--blocks"], {}), (KITTY, [], {"TERM": "screen"})],
    ids=["silent", "plain", "declining", "forced", "screen"],
)
def test_a_terminal_without_graphics_gets_blocks_and_every_key(terminal, answers, flags, variables):
    with terminal(answers, *flags, **variables) as screen:
        screen.press("4", "▀")
        screen.press("\x1b[C\x1b[Cc", "Type to narrow")
        screen.press("\x1b", lambda: "Type to narrow" not in screen.text and "3 of 40" in screen.text)
        screen.quit()
    assert "\x1bP" not in screen.received
    assert screen.received.count("\x1b_G") == screen.received.count(probe.ASK_KITTY) == (answers is SIZED)


@pytest.mark.parametrize("features", ["RGB,sixel", "RGB"])
def test_in_tmux_there_are_pictures_only_if_the_terminal_around_it_has_sixel(terminal, tmp_path, features):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "tmux").write_text(f"#!/bin/sh\necho {features}\n")
    (tmp_path / "bin" / "tmux").chmod(0o755)
    with terminal(SIXEL, TMUX="yes", PATH=str(tmp_path / "bin")) as screen:
        screen.press("4", (lambda: screen.pictures) if "sixel" in features else "▀")
        screen.press("2", lambda: "--method" in screen.text and "? help" in screen.text and not screen.pictures)
        screen.quit()
    assert bool(screen.sizes) == ("sixel" in features)
    assert screen.received.rfind(probe.CLEAR_SCREEN) >= screen.received.rfind("\x1bP")


def test_a_grainy_picture_is_kept_under_the_size_at_which_tmux_drops_it():
    noise = Image.frombytes("RGB", (720, 540), random.Random(0).randbytes(720 * 540 * 3))
    direct, through = (
        encoded(noise, Size(200, 60), Size(8, 18), replace(probe.TMUX, through_tmux=tmux)) for tmux in (False, True)
    )
    assert len(through.draw) < 1 << 20 < len(direct.draw)
    assert through.box == direct.box


def test_an_answer_that_comes_late_is_no_keys_and_still_brings_pictures(terminal):
    with terminal({}) as screen:
        screen.press("4", "▀")
        screen.answers = SIXEL
        screen.press(SIXEL["\x1b[16t"] + "\x1b[C" + SIXEL["\x1b[c"], lambda: screen.pictures)
        screen.press("", "2 of 40")


@pytest.mark.parametrize("piece", [1, 2, 3, 7, 1000])
def test_keys_among_the_answers_are_kept_however_the_input_is_cut(piece):
    found = []
    asking = probe.Probe(lambda question: None, found.append)
    typed = ["4", "\x1b[6~", "é\x1b[A", "\x1b[200~1;2c\x1b[201~", "q"]
    answers = [KITTY["\x1b[16t"], KITTY["\x1b[c"], KITTY["a=q"], KITTY["\x1b[c"], ""]
    received = "".join(key + answer for key, answer in zip(typed, answers, strict=True))
    keys = [asking.keys_in(received[start : start + piece]) for start in range(0, len(received), piece)]
    assert "".join(keys) == "".join(typed)
    assert [(each.protocol, each.cell) for each in found] == [("kitty", (CELL_WIDTH, CELL_HEIGHT))]
