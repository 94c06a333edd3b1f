"""The one way in which results, notes and errors reach the terminal or a pipe."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.text import Text

from scenecli.views.hints import ForStore
from scenecli.views.layout import UNLIMITED, Whole
from scenecli.views.wrapping import wrapped


def print_view(console: Console, view: RenderableType, store: str | None = None, typed: Sequence[str] = ()) -> None:
    """A sentence is wrapped between its words on a terminal, and is one line in a pipe.

    `store` is the one that was named with --store. Suggested commands name it too. `typed` are the arguments that
    the view may repeat.
    """
    console.print(_Finished(Group(*_parts(console, view, store, typed))), soft_wrap=True)


def _parts(console: Console, view: RenderableType, store: str | None, typed: Sequence[str]) -> Iterator[RenderableType]:
    if isinstance(view, Group):
        for part in view.renderables:
            yield from _parts(console, part, store, typed)
    elif isinstance(view, Text) and not isinstance(view, Whole):
        # The store is named first, since it makes a command longer.
        segments = console.render(ForStore(view, store), console.options.update_width(UNLIMITED))
        sentence = Text.assemble(*((each.text, each.style or "") for each in segments), end="")
        yield wrapped(sentence, console.width, typed) if console.is_terminal else sentence
    else:
        yield ForStore(view, store)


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
