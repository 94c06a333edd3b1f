"""How a widget says where it has drawn photos in blocks."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from textual.geometry import Region, Size
from textual.screen import Screen

if TYPE_CHECKING:
    from PIL import Image


@dataclass(frozen=True)
class Slot:
    # On the screen.
    room: Region
    # Equal for equal pictures.
    key: Hashable
    # Given the room's size in pixels, off the screen's thread.
    read: Callable[[Size], "Image.Image"]


class ShowsPhotos:
    def slots(self) -> list[Slot]:
        raise NotImplementedError


def slots_in_sight(screen: Screen[Any]) -> Iterator[tuple[Slot, Region]]:
    """Each with the part of its room that lies above whatever covers it. Messages come up from the screen's foot."""
    in_front: list[Region] = []
    for widget, (region, clip) in screen._compositor.visible_widgets.items():
        for slot in widget.slots() if isinstance(widget, ShowsPhotos) else []:
            room = slot.room
            bottom = min([room.bottom, *(cover.y for cover in in_front if cover.overlaps(room))])
            if room and bottom > room.y and room in widget.content_region.intersection(clip):
                yield slot, Region(room.x, room.y, room.width, bottom - room.y)
        if widget.visible:
            in_front.append(region.intersection(clip))
