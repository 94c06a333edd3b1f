"""An explanation as a picture: the photo, its heat map, and the nearest training photos."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps, UnidentifiedImageError

from scenecli.analysis.occlusion import box_of
from scenecli.errors import UnreadableImage
from scenecli.files import replacing
from scenecli.images.decode import decode, read_file
from scenecli.results.explaining import Explanation, Match
from scenecli.views.classifications import label_text
from scenecli.views.text import percent, printable

SOFTWARE = "scene explain"
HOT = np.array([255, 70, 0])
NEIGHBOURS_DRAWN = 5


def photo_at(path: str, side: int) -> Image.Image:
    """At most `side` long. A photo that is gone shows as a grey square."""
    try:
        photo = decode(read_file(path), side)
    except UnreadableImage:
        return Image.new("RGB", (side, side), "grey")
    photo.thumbnail((side, side))
    return photo


def heat_overlay(photo: Image.Image, explanation: Explanation, outline: int = 0) -> Image.Image:
    """The photo in grey, dimmed where hiding it changes little, and lit orange where that hurts the class most."""
    heat = np.maximum(np.array(explanation.heat, np.float32), 0)
    cells = Image.fromarray(heat / max(float(heat.max()), 1e-4))
    weight = np.clip(np.asarray(cells.resize(photo.size, Image.Resampling.BICUBIC)), 0, 1)[..., None]
    grey = np.asarray(photo.convert("L"))[..., None]
    overlay = Image.fromarray((grey * (0.4 + 0.05 * weight) + 0.55 * weight * HOT).astype(np.uint8))
    if explanation.region and outline:
        left, top, right, bottom = box_of(explanation.region, photo)
        corners = (left, top, max(left, right - 1), max(top, bottom - 1))
        ImageDraw.Draw(overlay).rectangle(corners, outline="white", width=outline)
    return overlay


def strip(matches: Sequence[Match], side: int, gap: int) -> Image.Image:
    """The photos as squares in a row."""
    row = Image.new("RGB", (len(matches) * (side + gap) - gap, side))
    for place, match in enumerate(matches):
        row.paste(ImageOps.fit(photo_at(match.path, 4 * side), (side, side)), (place * (side + gap), 0))
    return row


def write_picture(explanation: Explanation, path: Path) -> None:
    from matplotlib.figure import Figure

    photo, nearest = photo_at(explanation.path, 640), explanation.nearest[:NEIGHBOURS_DRAWN]
    height = float(np.clip(5 * photo.height / photo.width, 2, 6)) + 0.4
    figure = Figure((10, height + (2.5 if nearest else 0)), layout="constrained")
    grid = figure.add_gridspec(
        2 if nearest else 1, 2 * NEIGHBOURS_DRAWN, height_ratios=[height, 2.5] if nearest else None
    )

    def draw(row: int, columns: slice, image: Image.Image, title: str, size: int) -> None:
        axes = figure.add_subplot(grid[row, columns])
        axes.imshow(image)
        axes.set_title(
            "\n".join(printable(line)[: 300 // size * (2 - row)] for line in title.split("\n")),
            fontsize=size,
            parse_math=False,
        )
        axes.set_axis_off()

    verdict = label_text(explanation.label, explanation.unfamiliar).plain
    sure = "" if explanation.confidence is None else f", {percent(explanation.confidence)}"
    draw(0, slice(NEIGHBOURS_DRAWN), photo, verdict + sure, 12)
    overlay = heat_overlay(photo, explanation, outline=1 + photo.width // 300)
    draw(0, slice(NEIGHBOURS_DRAWN, None), overlay, f"What speaks for {explanation.explained}", 12)
    for place, match in enumerate(nearest):
        title = f"{match.label}, {match.similarity:.2f}\n{Path(match.path).name}"
        draw(1, slice(2 * place, 2 * place + 2), photo_at(match.path, 256), title, 9)
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=110, metadata={"Software": SOFTWARE})


def is_explanation(path: Path) -> bool:
    """Whether `write_picture` made this file. Any other .png may be somebody's photo."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get("Software") == SOFTWARE
    except UnidentifiedImageError:
        return False
