"""Suggested commands. They are marked, so that whoever prints them can add the --store that is in use."""

import re
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.style import Style
from rich.text import Text

from scenecli import command_line
from scenecli.views.layout import Whole
from scenecli.views.text import plain
from scenecli.wording import printable

_MARK = Style(meta={"program": True})
# `demo` takes no store, and the message of a job names its own.
_IN_A_SENTENCE = re.compile(r"(?<=`)scene(?= (?!demo|--store)[^`]+`)")
_ON_ITS_OWN = re.compile(r"(?:^|(?<= && ))scene(?= )")


def hint(sentence: str, style: str = "") -> Text:
    """A sentence whose commands stand between backquotes."""
    return _marked(plain(sentence, style), _IN_A_SENTENCE)


def command_text(line: str, style: str = "", indent: str = "") -> Text:
    """A command on a line of its own, to be copied."""
    return Whole.assemble(indent, _marked(plain(line, style), _ON_ITS_OWN))


def next_step(purpose: str, *arguments: object) -> RenderableType:
    line = command_line.join(["scene", *map(str, arguments)])
    return Group(plain(f"Next, {purpose}:"), command_text(line, "bold cyan", indent="  "))


def classify_next(run: int) -> RenderableType:
    return next_step("label new photos, with your own folder for PHOTOS", "classify", "PHOTOS", "--run", run)


@dataclass(frozen=True)
class ForStore:
    """A view whose suggested commands name `store`, if that is given."""

    view: RenderableType
    store: str | None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for segment in console.render(self.view, options):
            marked = segment.text == "scene" and segment.style is not None and "program" in segment.style.meta
            yield segment._replace(text=_program(self.store)) if marked else segment


def sentence_for_store(sentence: str, store: str | None) -> str:
    return _IN_A_SENTENCE.sub(lambda _: _program(store), sentence)


def command_for_store(line: str, store: str | None) -> str:
    return _ON_ITS_OWN.sub(lambda _: _program(store), line)


def _program(store: str | None) -> str:
    return "scene" if store is None else printable(command_line.join(["scene", "--store", store]))


def _marked(text: Text, program: re.Pattern[str]) -> Text:
    for found in program.finditer(text.plain):
        text.stylize(_MARK, *found.span())
    return text
