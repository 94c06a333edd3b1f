"""An explanation as a picture: the photo, its heat map, and the nearest training photos."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from scenecli.analysis.occlusion import box_of
from scenecli.documents.captions import answer_confidence, answer_text
from scenecli.errors import UnreadableImage
from scenecli.images.rendering import Rendering
from scenecli.model.extractor import Input, open_image
from scenecli.outputs import writing_output
from scenecli.results.inspection import Explanation, Match
from scenecli.wording import printable

HOT = np.array([255, 70, 0])
NEIGHBOURS_DRAWN = 5


def photo_at(source: Input, side: int, explanation: Explanation | None = None) -> Image.Image:
    """At most `side` long, and as the explanation's model sees it. A photo that is gone shows as a grey square."""
    try:
        photo = open_image(source, side, Rendering.restore(explanation.rendering) if explanation else None)
    except UnreadableImage:
        return Image.new("RGB", (side, side), "grey")
    photo.thumbnail((side, side))
    return photo


def heat_overlay(photo: Image.Image, explanation: Explanation, outline: int = 0) -> Image.Image:
    """The photo in grey, lit orange where hiding it hurts the class most."""
    heat = np.maximum(np.array(explanation.heat, np.float32), 0)
    cells = Image.fromarray(heat / max(float(heat.max()), 1e-4))
    # Squared, because hiding any region hurts a little, and that would tint the whole photo.
    weight = np.clip(np.asarray(cells.resize(photo.size, Image.Resampling.BICUBIC)), 0, 1)[..., None] ** 2
    grey = np.asarray(photo.convert("L"))[..., None]
    overlay = Image.fromarray((grey * (0.6 - 0.15 * weight) + 0.55 * weight * HOT).astype(np.uint8))
    if explanation.region and outline:
        left, top, right, bottom = box_of(explanation.region, photo)
        corners = (left, top, max(left, right - 1), max(top, bottom - 1))
        ImageDraw.Draw(overlay).rectangle(corners, outline="white", width=outline)
    return overlay


def strip(matches: Sequence[Match], side: int, gap: int) -> Image.Image:
    """The photos as squares in a row."""
    row = Image.new("RGB", (len(matches) * (side + gap) - gap, side))
    for place, match in enumerate(matches):
        row.paste(_square(match, side), (place * (side + gap), 0))
    return row


def write_picture(explanation: Explanation, source: Input, path: Path) -> None:
    from matplotlib.figure import Figure

    photo, nearest = photo_at(source, 640, explanation), explanation.nearest[:NEIGHBOURS_DRAWN]
    heights = [float(np.clip(5 * photo.height / photo.width, 2, 6)) + 0.4, *([2.4] if nearest else [])]
    figure = Figure((10, sum(heights)), layout="constrained")
    grid = figure.add_gridspec(len(heights), 2 * NEIGHBOURS_DRAWN, height_ratios=heights)

    def draw(row: int, columns: slice, image: Image.Image, *title: str) -> None:
        size, letters = (9, 26) if row else (12, 50)
        axes = figure.add_subplot(grid[row, columns])
        axes.imshow(image)
        axes.set_title("\n".join(printable(line)[:letters] for line in title), fontsize=size, parse_math=False)
        axes.set_axis_off()

    verdict = answer_text(explanation.label, explanation.unfamiliar)
    sure = answer_confidence(explanation.confidence, explanation.unfamiliar)
    draw(0, slice(NEIGHBOURS_DRAWN), photo, f"{verdict}, {sure}" if sure else verdict)
    overlay = heat_overlay(photo, explanation, outline=1 + photo.width // 300)
    draw(0, slice(NEIGHBOURS_DRAWN, None), overlay, f"What speaks for {explanation.explained}")
    for place, match in enumerate(nearest):
        title = (f"{match.similarity:.2f} {match.label}", Path(match.path).name)
        draw(1, slice(2 * place, 2 * place + 2), _square(match, 200, explanation), *title)
    with writing_output(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(file, format="png", dpi=110)


def _square(match: Match, side: int, explanation: Explanation | None = None) -> Image.Image:
    return ImageOps.fit(photo_at(match.path, 4 * side, explanation), (side, side))
