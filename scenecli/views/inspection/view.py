"""The pictures of `view` in the terminal."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from scenecli.documents.panels import drawn, title_of
from scenecli.results.inspection import Bars, Panel, Picture
from scenecli.views.confusion import ConfusionMatrix
from scenecli.views.photo import PhotoView
from scenecli.views.plot import COLOURS, WIDEST
from scenecli.views.text import plain, sentence
from scenecli.wording import short_path

BAR_LINES = 6
RISING = " ▁▂▃▄▅▆▇█"
# Lines that the titles, the caption and the prompt need; and the fewest in which a photo can be made out.
RESERVED_LINES, FEWEST_LINES = 5, 20


def picture_view(picture: Picture) -> RenderableType:
    caption = [plain(title_of(picture), "bold"), plain(picture.caption)]
    if picture.out:
        return Group(*caption, sentence("Written to", short_path(picture.out)))
    if picture.kind == "confusion":
        return Group(ConfusionMatrix(picture.data["classes"], picture.data["confusion"]), "", *caption)
    return Group(*([_Panels(picture.panels)] if picture.panels else map(_Histogram, picture.bars)), *caption)


@dataclass(frozen=True)
class _Panels:
    rows: Sequence[Sequence[Panel]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        count = len(self.rows[0])
        width = max(1, (options.max_width - count + 1) // count)
        tallest = 2 * max(FEWEST_LINES, console.height - RESERVED_LINES)
        grid = Table.grid(padding=(0, 1))
        for row in self.rows:
            first = row[0].image
            height = max(2, min(tallest, round(width * first.height / first.width / 2) * 2))
            grid.add_row(
                *(
                    Text(panel.title.replace("derivative", "deriv.") if width < 21 else panel.title, "dim")
                    for panel in row
                )
            )
            grid.add_row(*(self._shown(panel, width, height) for panel in row))
        yield grid

    def _shown(self, panel: Panel, width: int, height: int) -> PhotoView:
        shape = panel.image.width / panel.image.height
        width, height = max(1, min(width, round(height * shape))), max(2, min(height, round(width / shape / 2) * 2))
        return PhotoView(drawn(panel, width, height), width, crisp=True)


@dataclass(frozen=True)
class _Histogram:
    """Where values outnumber columns, a column shows the largest of those that it covers."""

    bars: Bars

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        parts = self.bars.parts
        coloured = [(value, colour) for own, colour in zip(parts.values(), itertools.cycle(COLOURS)) for value in own]
        top = max(value for value, _ in coloured) or 1.0
        label = f"{top:.2%}"
        count, columns = len(coloured), max(1, min(options.max_width, WIDEST) - len(label) - 2)
        starts = [count * column // columns for column in range(columns + 1)]
        peaks = [max(coloured[start : max(end, start + 1)]) for start, end in itertools.pairwise(starts)]
        yield plain(self.bars.title, "bold")
        for line in reversed(range(BAR_LINES)):
            eighths = [(math.ceil(value / top * 8 * BAR_LINES) - 8 * line, colour) for value, colour in peaks]
            axis = f"{label} ┤" if line == BAR_LINES - 1 else f"{'':{len(label)}} │"
            yield Text.assemble((axis, "dim"), *((RISING[max(0, min(8, high))], colour) for high, colour in eighths))
        yield Text(f"{0:>{len(label)}} └{'─' * columns}", "dim")
        names = [(f"  ■ {name}", colour) for name, colour in zip(parts, itertools.cycle(COLOURS)) if name]
        yield Text.assemble((f"{'':{len(label)}}  {self.bars.x_label} (1 to {count:,})", "dim"), *names, "\n")
