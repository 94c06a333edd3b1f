"""A confusion matrix, shaded by each cell's share of its row, that fits the width it is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from scenecli.documents.confusion import most_confused
from scenecli.views.text import plain, prose

RIGHT = ((22, 70, 48), (30, 150, 85))
WRONG = ((250, 225, 170), (215, 48, 39))
SHORTEST_NAME = 10
LONGEST_NAME = 20


def shade(count: int, row_total: int, right: bool) -> str:
    """A cell's style. Mistakes are mostly small shares, so the square root spreads them over the scale."""
    if not count:
        return "dim"
    share = count / row_total if right else min(1.0, 2 * count / row_total) ** 0.5
    low, high = RIGHT if right else WRONG
    red, green, blue = (round(start + (end - start) * share) for start, end in zip(low, high, strict=True))
    return f"{'bold #ffffff' if right or share > 0.75 else '#000000'} on #{red:02x}{green:02x}{blue:02x}"


@dataclass(frozen=True)
class ConfusionMatrix:
    classes: Sequence[str]
    counts: Sequence[Sequence[int]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        digits = len(str(len(self.classes)))
        cell = 1 + max(2, digits, len(str(max(map(max, self.counts)))))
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
                line.append(f"{row[predicted] or '·':>{cell - 1}} ", shade(row[predicted], sum(row), true == predicted))
            yield line
