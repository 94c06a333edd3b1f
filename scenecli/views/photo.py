"""A photo in the terminal. Each character is a half block, whose two colours are two square pixels."""

from dataclasses import dataclass

from PIL import Image
from rich.color import Color
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.segment import Segment
from rich.style import Style

from scenecli.views.palette import in_256_colours

# From dark to light, for output that has no colour.
SHADES = " .:-=+*#%@"


@dataclass(frozen=True)
class PhotoView:
    """As large as fits in `width` columns and `height` lines, and in the room that it is given."""

    image: Image.Image
    width: int | None = None
    height: int | None = None
    # For maps and mosaics, whose colours must not be blended.
    crisp: bool = False

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(1, self._size(options)[0])

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        columns, lines = self._size(options)
        resample = Image.Resampling.NEAREST if self.crisp else Image.Resampling.LANCZOS
        if console.no_color or console.color_system is None:
            grey = self.image.convert("L").resize((columns, lines), resample).tobytes()
            text = "".join(SHADES[level * len(SHADES) // 256] for level in grey)
            yield from (Segment(text[start : start + columns] + "\n") for start in range(0, len(text), columns))
            return
        small = self.image.convert("RGB").resize((columns, 2 * lines), resample)
        data = (in_256_colours(small).convert("RGB") if console.color_system == "256" else small).tobytes()
        colours = [Color.from_rgb(*data[start : start + 3]) for start in range(0, len(data), 3)]
        for line in range(lines):
            for upper in range(2 * line * columns, (2 * line + 1) * columns):
                yield Segment("▀", Style.from_color(colours[upper], colours[upper + columns]))
            yield Segment.line()

    def _size(self, options: ConsoleOptions) -> tuple[int, int]:
        scale = min(self.width or options.max_width, options.max_width) / self.image.width
        if lines := self.height or options.height:
            scale = min(scale, 2 * lines / self.image.height)
        return max(1, round(self.image.width * scale)), max(1, round(self.image.height * scale / 2))


def has_colour(console: Console) -> bool:
    return console.color_system is not None and not console.no_color
