"""Writes a screen's text around its pictures.

Textual knows nothing of pictures, and writes a whole panel again when its title changes. That would wipe out Sixel
pictures at every key. So while there are pictures, each frame is compared with the last, and only what differs is sent.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.control import Control
from rich.style import Style
from textual.geometry import Offset, Region
from textual.strip import Strip

from scenecli.tui.graphics.probe import CLEAR_SCREEN

if TYPE_CHECKING:
    from scenecli.tui.graphics.protocols import Picture


class Painter:
    def __init__(self) -> None:
        # What the terminal now shows: pictures by the room that each has, and text by where each piece begins.
        self.pictures: Mapping[Region, Picture] = {}
        self._text: dict[Offset, str] = {}
        self._ground = Style()

    def frame(
        self, lines: Sequence[Strip], pictures: Mapping[Region, "Picture"], ground: Style, console: Console
    ) -> str:
        """What turns the last frame into this one."""
        kept = {room for room, old in self.pictures.items() if pictures.get(room) is old and ground == self._ground}
        written = [old.erase for room, old in self.pictures.items() if room not in kept]
        if CLEAR_SCREEN in written:
            written, kept, self._text = [CLEAR_SCREEN], set(), {}
        text = {corner: piece.render(console) for corner, piece in _around(lines, list(pictures))}
        written += [_at(corner) + piece for corner, piece in text.items() if self._text.get(corner) != piece]
        for room, picture in pictures.items():
            if room not in kept:
                blank = Strip.blank(room.width, ground).render(console)
                written += [_at(Offset(room.x, y)) + blank for y in room.line_range]
                written.append(_at(room.offset + picture.box.offset) + picture.draw)
        # Without pictures, Textual writes the next frames itself.
        self.pictures, self._text, self._ground = pictures, text if pictures else {}, ground
        return "".join(written)

    def clear(self) -> str:
        """Takes the pictures away. The next frame is written whole."""
        erased = "".join(picture.erase for picture in self.pictures.values())
        self.pictures, self._text = {}, {}
        return erased


def _around(lines: Sequence[Strip], rooms: Sequence[Region]) -> Iterator[tuple[Offset, Strip]]:
    for y, line in enumerate(lines):
        x = 0
        for left, right in sorted(room.column_span for room in rooms if y in room.line_range):
            yield Offset(x, y), line.crop(x, left)
            x = right
        yield Offset(x, y), line.crop(x)


def _at(corner: Offset) -> str:
    return Control.move_to(corner.x, corner.y).segment.text
