"""Suggested commands. They are marked, so that whoever prints them can add the --store that is in use."""

import re

from rich.style import Style
from rich.text import Text

from scenecli import command_line
from scenecli.views.text import plain

_MARK = Style(meta={"program": True})
# `demo` takes no store.
_IN_A_SENTENCE = re.compile(r"(?<=`)scene(?= (?!demo)[^`]+`)")
_ON_ITS_OWN = re.compile(r"(?:^|(?<= && ))scene(?= )")


def hint(sentence: str, style: str = "") -> Text:
    """A sentence whose commands stand between backquotes."""
    return _marked(plain(sentence, style), _IN_A_SENTENCE)


def command_text(line: str, style: str = "") -> Text:
    return _marked(plain(line, style), _ON_ITS_OWN)


def next_step(purpose: str, *arguments: object) -> Text:
    """The command has a line to itself, to be copied."""
    line = command_line.join(["scene", *map(str, arguments)])
    return Text.assemble(f"Next, {purpose}:\n  ", command_text(line, "bold cyan"))


def classify_next(run: int) -> Text:
    return next_step("label new photos, with your own folder for PHOTOS", "classify", "PHOTOS", "--run", run)


def is_program(style: Style | None) -> bool:
    """Whether this is the style of the word `scene` in a suggested command."""
    return style is not None and "program" in style.meta


def _marked(text: Text, program: re.Pattern[str]) -> Text:
    for found in program.finditer(text.plain):
        text.stylize(_MARK, *found.span())
    return text
