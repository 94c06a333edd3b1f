"""The pieces that every terminal view is made of. Users' text goes through `plain`, and so is never markup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from scenecli.documents.captions import answer_text
from scenecli.wording import ABSENT, duration, printable

NARROWEST_TEXT = 12
_EIGHTHS = " ▏▎▍▌▋▊▉"
STATUS_STYLES = {"running": "cyan", "finished": "green", "failed": "red", "interrupted": "yellow"}


def plain(value: object, style: str = "") -> Text:
    return Text(ABSENT if value is None else printable(str(value)), style)


def counts_line(done: int, total: float | None, seconds: float) -> str:
    """Count, rate and time left."""
    if not total:
        return duration(seconds)
    if not done or not seconds:
        return f"{done:,}/{total:,.0f}"
    rate = done / seconds
    return f"{done:,}/{total:,.0f}  {rate:,.{0 if rate >= 10 else 1}f}/s  {duration(max(0, total - done) / rate)} left"


def bar(fraction: float | None, width: int, style: str | None = None) -> Text:
    """Unless a style is given, it is coloured as an accuracy."""
    fraction = fraction or 0.0
    full, part = divmod(round(fraction * width * 8), 8)
    colour = style or ("green" if fraction >= 0.8 else "yellow" if fraction >= 0.5 else "red")
    return Text(("█" * full + _EIGHTHS[part].strip()).ljust(width), colour, no_wrap=True, overflow="crop")


def table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> RenderableType:
    """A header that starts with `>` aligns its column right, and such a column is never wrapped. Where room is short,
    a column with no header goes first, and then those whose header ends with `?`."""
    return _FittedTable(headers, [list(map(_cell, row)) for row in rows])


@dataclass(frozen=True)
class _FittedTable:
    headers: Sequence[str]
    rows: Sequence[Sequence[Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        titles = [header.removesuffix("?") for header in self.headers]
        widths = {
            place: 2 + max([cell_len(title.removeprefix(">")), *(row[place].cell_len for row in self.rows)])
            for place, title in enumerate(titles)
        }
        spare = [place for place in widths if not titles[place]]
        for place in spare + [place for place in reversed(widths) if self.headers[place].endswith("?")]:
            if sum(widths.values()) - 2 > options.max_width:
                del widths[place]
        headers, rows = [titles[place] for place in widths], [[row[place] for place in widths] for row in self.rows]
        least = [own if titles[place].startswith(">") else min(own, NARROWEST_TEXT) for place, own in widths.items()]
        if sum(least) - 2 > options.max_width:
            # Rich would fold names to a letter a line, or drop them.
            yield Lines(headers, rows)
            return
        made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style="bold")
        for header in headers:
            right = header.startswith(">")
            title = plain(header.removeprefix(">"))
            made.add_column(title, justify="right" if right else "left", no_wrap=right, overflow="fold")
        for row in rows:
            made.add_row(*row)
        yield made


@dataclass(frozen=True)
class Lines:
    """A table for listings of any length: one unbroken line a row, at a fraction of the cost of laying out a Table.

    Headers are as in `table`. The last column is not padded, so a long path there stays whole.
    """

    headers: Sequence[str]
    rows: Sequence[Sequence[Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rows = [[Text(header.removeprefix(">"), "bold") for header in self.headers], *self.rows]
        widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
        for row in rows:
            for place, (cell, width, header) in enumerate(zip(row, widths, self.headers, strict=True), 1):
                text = Segment(cell.plain, console.get_style(cell.style) if cell.style else None)
                gap = " " * (width - cell.cell_len)
                yield from (Segment(gap), text) if header.startswith(">") else (text,)
                yield Segment("\n" if place == len(row) else "  " if header.startswith(">") else gap + "  ")


@dataclass(frozen=True)
class Unbroken:
    """A line that is left to the terminal to wrap, so that it can be copied whole."""

    text: Text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield from self.text.render(console, end="\n")


def facts(rows: Iterable[tuple[str, Any]]) -> Table:
    """Names and values, one pair a line."""
    made = Table.grid(padding=(0, 2))
    made.add_column(style="dim", overflow="fold")
    made.add_column(overflow="fold")
    for name, value in rows:
        made.add_row(plain(name), _cell(value))
    return made


def _cell(value: Any) -> Text:
    if isinstance(value, Text):
        return value
    return plain(f"{value:,}" if isinstance(value, int) and not isinstance(value, bool) else value)


def label_text(label: str, unfamiliar: bool | None) -> Text:
    return plain(answer_text(label, unfamiliar), "yellow" if unfamiliar else "bold")
