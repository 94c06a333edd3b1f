"""The one way in which results, notes and errors reach the terminal or a pipe."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment

from scenecli import command_line
from scenecli.views.hints import is_program
from scenecli.wording import printable


def print_view(console: Console, view: RenderableType, store: str | None = None) -> None:
    """Long lines are left to the terminal to wrap, so a path or a command can always be copied whole.

    `store` is the one that was named with --store. Suggested commands name it too.
    """
    console.print(_Finished(view, store), soft_wrap=True)


@dataclass(frozen=True)
class _Finished:
    view: RenderableType
    store: str | None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        segments = console.render(self.view, options)
        if self.store is not None:
            segments = _naming_store(segments, self.store)
        for line in Segment.split_lines(segments):
            yield from _without_padding(line, console.color_system is not None)
            yield Segment.line()


def _naming_store(segments: Iterable[Segment], store: str) -> Iterator[Segment]:
    program = printable(command_line.join(["scene", "--store", store]))
    for segment in segments:
        yield segment._replace(text=program) if segment.text == "scene" and is_program(segment.style) else segment


def _without_padding(line: list[Segment], in_colour: bool) -> list[Segment]:
    """Spaces on a coloured ground are part of a picture, and stay."""
    while line and not (in_colour and line[-1].style and line[-1].style.bgcolor):
        last = line.pop()
        if text := last.text.rstrip(" "):
            return [*line, last._replace(text=text)]
    return line
