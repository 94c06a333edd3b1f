"""A confusion matrix, shaded by each cell's count, that fits the width it is given."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.color import Color
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from scenecli.documents.confusion import most_confused
from scenecli.views.text import prose
from scenecli.wording import printable

# From the smallest count to the largest, by whether the background is dark and whether the answers are right.
RAMPS = {
    (True, True): ((18, 36, 28), (80, 205, 125)),
    (True, False): ((44, 24, 24), (255, 125, 85)),
    (False, True): ((232, 247, 236), (20, 125, 60)),
    (False, False): ((255, 240, 232), (205, 45, 25)),
}
# The same in a terminal of 256 colours, where the nearest to a blend can have another hue.
STEPS = {
    (True, True): (22, 28, 34, 41, 78),
    (True, False): (52, 88, 124, 160, 203, 209),
    (False, True): (194, 157, 114, 71, 28),
    (False, False): (224, 217, 210, 203, 160),
}
SHORTEST_NAME = 10
LONGEST_NAME = 20
# Of the name over a column.
FEWEST_LETTERS = 3
MOST_HEADING_LINES = 5


def shade(count: int, largest: int, right: bool, dark: bool = True, colours: str | None = None) -> str:
    """A cell's style: the larger its count, the more it stands out. The square root spreads the small counts."""
    if not count:
        return "dim"
    strength = (count / largest) ** 0.5
    if colours == "256":
        steps = STEPS[dark, right]
        red, green, blue = Color.from_ansi(steps[math.ceil(strength * len(steps)) - 1]).get_truecolor()
    else:
        faint, strong = RAMPS[dark, right]
        red, green, blue = (round(start + (end - start) * strength) for start, end in zip(faint, strong, strict=True))
    bright = 0.3 * red + 0.59 * green + 0.11 * blue > 128
    return f"{'#000000' if bright else '#ffffff'} on #{red:02x}{green:02x}{blue:02x}"


@dataclass(frozen=True)
class ConfusionMatrix:
    classes: Sequence[str]
    counts: Sequence[Sequence[int]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        largest = max(map(max, self.counts))
        narrowest = 1 + max(FEWEST_LETTERS, len(str(largest)))
        room = options.max_width - 1
        shown = most_confused(self.counts, max(2, (room - SHORTEST_NAME) // narrowest))
        names = [printable(self.classes[place]) for place in shown]
        longest = max(map(cell_len, names))
        margin = max(1, min(max(longest, len("true")), LONGEST_NAME, room - narrowest * len(shown)))
        width = max(narrowest, min(longest + 1, (room - margin) // len(shown))) - 1
        if (headings := _headings(names, width)) is None:
            headings = [[str(place + 1) for place in shown]]
            names = [f"{place + 1} {name}" for place, name in zip(shown, names, strict=True)]
            width = narrowest - 1
            margin = max(1, min(max(map(cell_len, names)), room - narrowest * len(shown)))

        some = f"  the {len(shown)} most confused of {len(self.classes)} classes" * (len(shown) < len(self.classes))
        yield prose("").append("Confusion", "bold").append(some, "dim")
        yield Text(" predicted".rjust(min(margin + len(" predicted"), options.max_width)), "dim")
        for pieces in headings:
            corner = set_cell_size("true" if pieces is headings[-1] else "", margin)
            yield Text.assemble((corner, "dim"), *(" " * (1 + width - cell_len(piece)) + piece for piece in pieces))
        for true, name in zip(shown, names, strict=True):
            line = Text(_fitted(name, margin) + " ", no_wrap=True, overflow="crop")
            row = self.counts[true]
            for predicted in shown:
                style = shade(row[predicted], largest, true == predicted, colours=console.color_system)
                line.append(f"{row[predicted] or '·':>{width}} ", style)
            yield line


def _headings(names: Sequence[str], width: int) -> list[list[str]] | None:
    """The names written down columns of this width, in as few lines as tell them apart. None if that takes too many."""
    pieces = [chop_cells(name, width) for name in names]
    for depth in range(1, MOST_HEADING_LINES + 1):
        if len({"".join(own[:depth]).strip() for own in pieces}) == len(names):
            lines = itertools.zip_longest(*(own[:depth] for own in pieces), fillvalue="")
            return [[set_cell_size(piece, width) if depth > 1 else piece for piece in line] for line in lines]
    return None


def _fitted(name: str, width: int) -> str:
    """A long name loses its middle, since names of one family differ at one end or the other."""
    if cell_len(name) <= width:
        return set_cell_size(name, width)
    end = set_cell_size(name[::-1], (width - 1) // 2)[::-1]
    return set_cell_size(name, width // 2) + "…" + end
