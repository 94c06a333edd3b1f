"""The screen in a terminal of 256 colours."""

import functools

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

from scenecli.views.palette import nearest_of_256


class In256Colours(LineFilter):
    """Draws a theme in the nearest colours that such a terminal has."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style and _reduced(style)) for text, style, _ in segments]


@functools.lru_cache(4096)
def _reduced(style: Style) -> Style:
    colours = (each and each.triplet and nearest_of_256(each.triplet) for each in (style.color, style.bgcolor))
    return style + Style.from_color(*colours)
