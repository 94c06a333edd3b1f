"""The pieces that every terminal view is made of. Users' text goes through `plain`, and so is never markup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text

from scenecli.documents.captions import answer_text
from scenecli.views.layout import NARROWEST_TEXT, ROOMY_TEXT, Lines, Sentence, Whole, indent_of, room_in
from scenecli.views.wrapping import wrapped
from scenecli.wording import ABSENT, duration, interval, printable, short_path

STATUS_STYLES = {"running": "cyan", "finished": "green", "failed": "red", "interrupted": "yellow"}


def plain(value: object, style: str = "") -> Text:
    """The style is parsed here, since Textual would take a colour's name for CSS's, and not for the theme's."""
    return Text(ABSENT if value is None else printable(str(value)), style and Style.parse(style))


def whole(text: str, style: str = "") -> Whole:
    return Whole(printable(text), style)


def path_text(path: str | None) -> Whole:
    return whole(short_path(path))


def sentence(*parts: str, style: str = "") -> RenderableType:
    """A sentence that holds a path, cut into parts that must each stay on one line."""
    return Sentence([plain(part, style) for part in parts])


def prose(words: str, style: str = "") -> Text:
    """Text that holds no path and no command, and so may be folded wherever it must."""
    return Text(printable(words), style, no_wrap=False, overflow="fold")


def with_interval(figure: str, bounds: Sequence[float] | None = None) -> Text:
    return Text.assemble((figure, "bold"), f"  ({interval(bounds)})" if bounds else "")


def counts_line(done: int, total: float | None, seconds: float) -> str:
    """Count, rate and time left."""
    if not total:
        return duration(seconds)
    if not done or not seconds:
        return f"{done:,}/{total:,.0f}"
    rate = done / seconds
    return f"{done:,}/{total:,.0f}  {rate:,.{0 if rate >= 10 else 1}f}/s  {duration(max(0, total - done) / rate)} left"


def bar(fraction: float | None, width: int, style: str | None = None) -> Text:
    """Unless a style is given, it is coloured as an accuracy. It is thinner than a line, to stand clear of the next."""
    fraction = fraction or 0.0
    full, half = divmod(max(fraction > 0, round(fraction * width * 2)), 2)
    colour = style or ("green" if fraction >= 0.8 else "yellow" if fraction >= 0.5 else "red")
    return Text(("━" * full + "╸" * half).ljust(width), colour, no_wrap=True, overflow="crop")


def table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> RenderableType:
    """A header that starts with `>` aligns its column right, and such a column is never wrapped. Where room is short,
    a column with no header goes first, and then those whose header ends with `?`."""
    return _FittedTable(headers, [list(map(_cell, row)) for row in rows])


@dataclass(frozen=True)
class _FittedTable:
    headers: Sequence[str]
    rows: Sequence[Sequence[Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = room_in(console, options)
        titles = [header.removesuffix("?") for header in self.headers]
        widths = {
            place: 2 + max([cell_len(title.removeprefix(">")), *(row[place].cell_len for row in self.rows)])
            for place, title in enumerate(titles)
        }
        spare = [place for place in widths if not titles[place]]
        for place in spare + [place for place in reversed(widths) if self.headers[place].endswith("?")]:
            if sum(widths.values()) - 2 > room:
                del widths[place]
        headers, rows = [titles[place] for place in widths], [[row[place] for place in widths] for row in self.rows]
        least = [own if titles[place].startswith(">") else min(own, NARROWEST_TEXT) for place, own in widths.items()]
        has_path = any(isinstance(cell, Whole) for row in rows for cell in row)
        if sum(widths.values() if has_path else least) - 2 > room:
            # Rich would fold paths, and fold names to a letter a line or drop them.
            yield Lines(headers, rows)
            return
        made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style="bold")
        for header in headers:
            right = header.startswith(">")
            title = plain(header.removeprefix(">"))
            made.add_column(title, justify="right" if right else "left", no_wrap=right, overflow="fold")
        for row in rows:
            made.add_row(*row)
        yield from console.render(made, options.update_width(room))


def facts(rows: Iterable[tuple[str, Any]]) -> RenderableType:
    """Names and values, one pair a line."""
    return _Facts([(plain(name, "dim"), _cell(value)) for name, value in rows])


@dataclass(frozen=True)
class _Facts:
    rows: Sequence[tuple[Text, Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = room_in(console, options)
        # In a narrow panel, a long name stands above its value so as not to squeeze all the others.
        indent = 2 + max((name.cell_len for name, _ in self.rows if name.cell_len + 2 + ROOMY_TEXT <= room), default=0)
        beside = options.update_width(max(NARROWEST_TEXT, room - indent))
        for name, value in self.rows:
            if isinstance(value, Whole) and indent + value.cell_len > room:
                yield from (name, Text.assemble(" " * indent_of(value.cell_len, room), value))
                continue
            if console.is_terminal:
                value = wrapped(value, beside.max_width)
            if name.cell_len + 2 > indent:
                yield name
                name = Text()
            margin = Segment(name.plain.ljust(indent), console.get_style(name.style))
            for line in Segment.split_lines(console.render(value, beside)):
                yield from (margin, *line, Segment.line())
                margin = Segment(" " * indent)


def _cell(value: Any) -> Text:
    if isinstance(value, Text):
        return value
    return plain(f"{value:,}" if isinstance(value, int) and not isinstance(value, bool) else value)


def label_text(label: str, unfamiliar: bool | None) -> Text:
    return plain(answer_text(label, unfamiliar), "yellow" if unfamiliar else "bold")
