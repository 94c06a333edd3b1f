"""Suggested commands. They are marked, so that whoever prints them can add the --store that is in use."""

import re
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.style import Style
from rich.text import Text

from scenecli import command_line
from scenecli.views.layout import Sentence
from scenecli.views.text import plain
from scenecli.wording import printable

_MARK = Style(meta={"program": True})
# `demo` takes no store, and the message of a job names its own.
_IN_A_SENTENCE = re.compile(r"(?<=`)scene(?= (?!demo|--store)[^`]+`)")
_COMMAND_OR_PATH = re.compile(r"(?<= )(?:`[^`]+`|/(?=\S)|[A-Z]:\\)")
_ON_ITS_OWN = re.compile(r"(?:^|(?<= && ))scene(?= )")


def hint(sentence: str, style: str = "") -> Text:
    """A sentence whose commands stand between backquotes."""
    return _marked(plain(sentence, style), _IN_A_SENTENCE)


@dataclass(frozen=True)
class Message:
    """A note or an error. A log gets it on one line. On a terminal, a command or a full path that would cross the edge
    starts a new line."""

    text: Text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        starts = [found.start() for found in _COMMAND_OR_PATH.finditer(self.text.plain)] if console.is_terminal else []
        ends = [start - 1 for start in starts] + [len(self.text)]
        yield Sentence([self.text[start:end] for start, end in zip([0, *starts], ends, strict=True)])


def command_text(line: str, style: str = "") -> Text:
    return _marked(plain(line, style), _ON_ITS_OWN)


def next_step(purpose: str, *arguments: object) -> Text:
    """The command has a line to itself, to be copied."""
    line = command_line.join(["scene", *map(str, arguments)])
    return Text.assemble(f"Next, {purpose}:\n  ", command_text(line, "bold cyan"))


def classify_next(run: int) -> Text:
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
