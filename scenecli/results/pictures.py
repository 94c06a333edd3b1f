"""The result of `view`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from PIL.Image import Image

KINDS = ("filters", "corners", "words", "histogram", "blocks", "tiny", "confusion")


@dataclass(frozen=True)
class Panel:
    """An image, and marks that are drawn on it at whatever size it is shown. Places are in the image's pixels."""

    title: str
    image: "Image"
    # Whether its pixels are values, which must not be blended.
    crisp: bool = False
    points: list[tuple[int, int]] = field(default_factory=list)
    # Left, top, right and bottom. The first stands out.
    boxes: list[tuple[int, int, int, int]] = field(default_factory=list)
    # Whether middle grey is zero.
    signed: bool = False


@dataclass(frozen=True)
class Bars:
    """A histogram, in named parts that follow each other."""

    title: str
    x_label: str
    parts: dict[str, list[float]]


@dataclass(frozen=True)
class Picture:
    kind: str
    photo: str | None
    # The run whose settings or vocabulary it shows, if any.
    run: int | None
    dataset: str | None
    caption: str
    # The numbers behind it, as JSON.
    data: dict[str, Any]
    # Row by row. These two are for drawing, and are not in the JSON.
    panels: list[list[Panel]] = field(default_factory=list)
    bars: list[Bars] = field(default_factory=list)
    out: str | None = None
