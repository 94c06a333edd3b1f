"""The one way in which results, notes and errors reach the terminal or a pipe."""

from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment

from scenecli.views.hints import ForStore


def print_view(console: Console, view: RenderableType, store: str | None = None) -> None:
    """Long lines are left to the terminal to wrap, so a path or a command can always be copied whole.

    `store` is the one that was named with --store. Suggested commands name it too.
    """
    console.print(_Finished(ForStore(view, store)), soft_wrap=True)


@dataclass(frozen=True)
class _Finished:
    view: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in Segment.split_lines(console.render(self.view, options)):
            yield from _without_padding(line, console.color_system is not None)
            yield Segment.line()


def _without_padding(line: list[Segment], in_colour: bool) -> list[Segment]:
    """Spaces on a coloured ground are part of a picture, and stay."""
    while line and not (in_colour and line[-1].style and line[-1].style.bgcolor):
        last = line.pop()
        if text := last.text.rstrip(" "):
            return [*line, last._replace(text=text)]
    return line
