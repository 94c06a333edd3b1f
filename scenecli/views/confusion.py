"""A confusion matrix, shaded by each cell's count, that fits the width it is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from scenecli.documents.confusion import most_confused
from scenecli.views.text import plain, prose

# From the smallest count to the largest, by whether the background is dark and whether the answers are right.
RAMPS = {
    (True, True): ((18, 36, 28), (80, 205, 125)),
    (True, False): ((44, 24, 24), (255, 125, 85)),
    (False, True): ((232, 247, 236), (20, 125, 60)),
    (False, False): ((255, 240, 232), (205, 45, 25)),
}
SHORTEST_NAME = 10
LONGEST_NAME = 20


def shade(count: int, largest: int, right: bool, dark: bool = True) -> str:
    """A cell's style: the larger its count, the more it stands out. The square root spreads the small counts."""
    if not count:
        return "dim"
    strength = (count / largest) ** 0.5
    faint, strong = RAMPS[dark, right]
    red, green, blue = (round(start + (end - start) * strength) for start, end in zip(faint, strong, strict=True))
    bright = 0.3 * red + 0.59 * green + 0.11 * blue > 128
    return f"{'#000000' if bright else '#ffffff'} on #{red:02x}{green:02x}{blue:02x}"


@dataclass(frozen=True)
class ConfusionMatrix:
    classes: Sequence[str]
    counts: Sequence[Sequence[int]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        digits = len(str(len(self.classes)))
        largest = max(map(max, self.counts))
        cell = 1 + max(2, digits, len(str(largest)))
        room = options.max_width - digits - 2
        shown = most_confused(self.counts, max(2, (room - SHORTEST_NAME) // cell))
        names = [plain(name) for name in self.classes]
        longest = max(cell_len(names[place].plain) for place in shown)
        name_width = max(1, min(longest, LONGEST_NAME, room - cell * len(shown)))

        some = (
            "" if len(shown) == len(self.classes) else f", for the {len(shown)} most confused of {len(names)} classes"
        )
        yield prose("").append("Confusion", "bold").append(f"  true class by row, predicted by column{some}", "dim")
        yield Text(" " * (digits + name_width + 2) + "".join(f"{place + 1:>{cell - 1}} " for place in shown), "dim")
        for true in shown:
            names[true].truncate(name_width, overflow="ellipsis", pad=True)
            line = Text.assemble((f"{true + 1:>{digits}} ", "dim"), names[true], " ", no_wrap=True, overflow="crop")
            row = self.counts[true]
            for predicted in shown:
                line.append(f"{row[predicted] or '·':>{cell - 1}} ", shade(row[predicted], largest, true == predicted))
            yield line
