"""Asks the terminal which graphics it has, and picks its answers out from among the typed keys.

Nothing waits for an answer: photos are blocks until one comes. Each round of questions ends with the one for the device
attributes, which every terminal answers, and in its turn. The second round goes only to a terminal that is likely to
understand it, since others would print it.
"""

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from textual.geometry import Size

ASK_ATTRIBUTES = "\x1b[c"
ASK_CELL_SIZE = "\x1b[16t"
ASK_SIXEL_LIMITS = "\x1b[?1;1;0S\x1b[?2;4;0S"
ASK_KITTY = "\x1b_Gi=1,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\"
CLEAR_SCREEN = "\x1b[2J"
SIXEL_ATTRIBUTE = "4"

ANSWER = re.compile(
    r"""\x1b\[\?(?P<attributes>[\d;]*)c
      | \x1b\[6;(?P<cell_height>\d+);(?P<cell_width>\d+)t
      | \x1b\[\?1;0;(?P<colours>\d+)S
      | \x1b\[\?2;0;(?P<widest>\d+);(?P<tallest>\d+)S
      | \x1b\[\?[\d;]*S
      | \x1b_G[^;\x1b]*;(?P<kitty>[^\x1b]*)\x1b\\""",
    re.VERBOSE,
)
UNFINISHED_ANSWER = re.compile(r"\x1b(\[[?\d;]*|_(G[^\x1b]*\x1b?)?)?\Z")
# Escape, Alt-[ and Alt-_ begin as answers do.
WHOLE_KEYS = ("\x1b", "\x1b[", "\x1b_")


@dataclass(frozen=True)
class Graphics:
    protocol: Literal["sixel", "kitty"]
    # In pixels, if the terminal has said.
    cell: Size | None
    colours: int
    largest: Size
    through_tmux: bool = False


# Small enough that few pictures reach the megabyte at which tmux drops one.
TMUX = Graphics("sixel", cell=None, colours=128, largest=Size(720, 540), through_tmux=True)


class Probe:
    def __init__(self, send: Callable[[str], object], found: Callable[[Graphics], object]) -> None:
        self._send, self._found = send, found
        self._asked_about: Literal["sixel", "kitty"] | None = None
        self._held = ""
        self._cell: Size | None = None
        self._colours, self._largest = 256, Size(4096, 4096)
        self._kitty_agreed = False
        self.finished = False

    def start(self) -> None:
        self._send(ASK_CELL_SIZE + ASK_ATTRIBUTES)

    def keys_in(self, received: str) -> str:
        """What is left when the answers are taken out. The start of an answer is held until its end comes."""
        if self.finished:
            return received
        keys, self._held = ANSWER.sub(self._hear, self._held + received), ""
        if not self.finished and (unfinished := UNFINISHED_ANSWER.search(keys)):
            keys, self._held = keys[: unfinished.start()], unfinished.group()
        return keys

    def keys_after_pause(self) -> str:
        if self._held not in WHOLE_KEYS:
            return ""
        key, self._held = self._held, ""
        return key

    def _hear(self, answer: re.Match[str]) -> str:
        if answer["cell_width"]:
            self._cell = Size(int(answer["cell_width"]), int(answer["cell_height"])) or None
        elif answer["colours"]:
            self._colours = max(2, min(self._colours, int(answer["colours"])))
        elif answer["widest"]:
            self._largest = Size(int(answer["widest"]), int(answer["tallest"])) or self._largest
        elif answer["kitty"]:
            self._kitty_agreed = answer["kitty"] == "OK"
        elif answer["attributes"] is not None and not self.finished:
            self._end_round(answer["attributes"].split(";")[1:])
        return ""

    def _end_round(self, attributes: list[str]) -> None:
        if self._asked_about is not None:
            self.finished = True
            if self._asked_about == "sixel" or self._kitty_agreed:
                self._found(Graphics(self._asked_about, self._cell, self._colours, self._largest))
        elif "TMUX" in os.environ or os.environ.get("TERM", "").startswith(("tmux", "screen")):
            self.finished = True
            if SIXEL_ATTRIBUTE in attributes and _passes_pictures_on():
                self._found(TMUX)
        elif SIXEL_ATTRIBUTE in attributes:
            self._asked_about = "sixel"
            self._send(ASK_SIXEL_LIMITS + ASK_ATTRIBUTES)
        elif self._cell:
            self._asked_about = "kitty"
            self._send(ASK_KITTY + ASK_ATTRIBUTES)
        else:
            self.finished = True


def _passes_pictures_on() -> bool:
    """tmux says that it has Sixel even if the terminal around it has none. Only a tmux on this machine can be asked."""
    try:
        asked = ["tmux", "display-message", "-p", "#{client_termfeatures}"]
        return "TMUX" in os.environ and "sixel" in subprocess.check_output(asked, text=True, timeout=1)
    except (OSError, subprocess.SubprocessError):
        return False
