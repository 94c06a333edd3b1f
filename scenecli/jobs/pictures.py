"""What a feature makes of one photo, as panels and numbers."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from scenecli.features.base import Arrays
from scenecli.features.color import Color
from scenecli.features.pyramid import pyramid_histograms
from scenecli.features.resize import fit_within
from scenecli.features.spm import CHANNELS, FILTERS, Spm
from scenecli.features.tiny import Tiny
from scenecli.features.visual_words import VisualWords
from scenecli.results.pictures import Bars, Panel
from scenecli.wording import counted

# Pixels of a block's tile, and between tiles.
TILE, GAP = 96, 8


class Drawing(NamedTuple):
    caption: str
    data: dict[str, Any]
    panels: list[list[Panel]]
    bars: list[Bars]


def filters(feature: Spm, image: Image.Image, codebook: Arrays, seed: int) -> Drawing:
    image, scales = fit_within(image, feature.settings.max_side), feature.settings.scales
    responses = feature.responses(image).reshape(len(scales), len(FILTERS), len(CHANNELS), image.height, image.width)
    panels = [
        [
            Panel(f"{name}, σ={scale:.3g}", _from_lab(lab, name != FILTERS[0]))
            for name, lab in zip(FILTERS, row, strict=True)
        ]
        for scale, row in zip(scales, responses, strict=True)
    ]
    caption = f"{len(scales) * len(FILTERS)} filters on L, a and b. In the Laplacian and the derivatives, grey is zero."
    return Drawing(caption, {"scales": list(scales), "filters": list(FILTERS)}, panels, [])


def corners(feature: Spm, image: Image.Image, codebook: Arrays, seed: int) -> Drawing:
    s, image = feature.settings, fit_within(image, feature.settings.max_side)
    x, y = feature.points(image, np.random.default_rng(seed))
    points = list(zip(x.tolist(), y.tolist(), strict=True))
    title = f"Harris corners, k={s.harris_k:g}" if s.sampler == "harris" else "Random points"
    caption = f"The {counted(len(points), 'point')} that a vocabulary would learn from."
    return Drawing(caption, {"size": image.size, "points": points}, [[Panel(title, image, points=points)]], [])


def words(feature: VisualWords[Any], image: Image.Image, codebook: Arrays, seed: int) -> Drawing:
    image = fit_within(image, feature.settings.max_side)
    found = feature.word_map(image, codebook)
    painted = Image.fromarray(word_colours(codebook["vocabulary"])[found]).resize(image.size, Image.Resampling.NEAREST)
    used = len(np.unique(found))
    caption = f"The photo uses {used:,} of the {feature.settings.words:,} words. Similar words have similar colours."
    return Drawing(caption, {"word_map": found.tolist()}, [[Panel("Photo", image), Panel("Words", painted, True)]], [])


def histogram(feature: VisualWords[Any], image: Image.Image, codebook: Arrays, seed: int) -> Drawing:
    levels = feature.settings.levels
    cells = pyramid_histograms(feature.describe([image], codebook)[0, : 4**levels], levels)
    whole = (cells[0] / cells[0].sum()).tolist()
    bars = [Bars("Word histogram", "word", {"": whole})]
    if levels:
        edges = itertools.pairwise(itertools.accumulate((4**level for level in range(levels + 1)), initial=0))
        parts = {f"level {level}": cells[start:end].ravel().tolist() for level, (start, end) in enumerate(edges)}
        bars.append(Bars("Pyramid histogram", "the words of each cell in turn", parts))
    caption = (
        f"{counted(cells.shape[1], 'word')} in {counted(len(cells), 'cell')}: {cells.size:,} values that sum to 1."
    )
    return Drawing(caption, {"words": whole, "pyramid": cells.ravel().tolist()}, [], bars)


def blocks(feature: Color, image: Image.Image, codebook: Arrays, seed: int) -> Drawing:
    s, boxes = feature.settings, feature.blocks(*image.size)
    counts = feature.colour_counts(np.asarray(image))
    centres = (np.arange(s.bins) + 0.5) * 256 / s.bins
    colours = np.array(list(itertools.product(centres, repeat=3)), np.uint8)
    by_lightness = np.argsort(-colours.sum(axis=1, dtype=int), kind="stable")
    height = max(1, round(TILE * image.height / image.width * s.blocks_x / s.blocks_y))
    sheet = Image.new("RGB", (s.blocks_x * (TILE + GAP) - GAP, s.blocks_y * (height + GAP) - GAP), "white")
    for number, own in enumerate(counts):
        ends = np.cumsum(own[by_lightness]) / own.sum()
        stripes = colours[by_lightness[np.searchsorted(ends, (np.arange(TILE) + 0.5) / TILE)]]
        row, column = divmod(number, s.blocks_x)
        sheet.paste(
            Image.fromarray(stripes[None]).resize((TILE, height)), (column * (TILE + GAP), row * (height + GAP))
        )
    panels = [Panel("Blocks; the first is marked", image, boxes=boxes), Panel("The colours of each block", sheet, True)]
    caption = f"{s.blocks_x}×{s.blocks_y} blocks that overlap by half, each counted in {s.bins**3:,} colours."
    return Drawing(caption, {"size": image.size, "blocks": boxes, "counts": counts.tolist()}, [panels], [])


def tiny(feature: Tiny, image: Image.Image, codebook: Arrays, seed: int) -> Drawing:
    side = feature.settings.size
    pixels = feature.describe([image], codebook).reshape(side, side)
    panels = [Panel("Photo", image), Panel(f"{side}×{side}", Image.fromarray(pixels), True)]
    return Drawing(
        f"The {side * side:,} grey values that describe the photo.", {"pixels": pixels.tolist()}, [panels], []
    )


DRAWERS: dict[str, Callable[[Any, Image.Image, Arrays, int], Drawing]] = {
    each.__name__: each for each in (filters, corners, words, histogram, blocks, tiny)
}


def word_colours(vocabulary: np.ndarray) -> np.ndarray:
    """Uint8 (words, 3). The vocabulary's three main axes become L, a and b, by rank so that all colours get used."""
    centred = vocabulary - vocabulary.mean(axis=0)
    along = np.zeros((len(centred), 3))
    axes = np.linalg.svd(centred, full_matrices=False)[2][:3]
    along[:, : len(axes)] = centred @ axes.T
    ranks = (along.argsort(axis=0).argsort(axis=0) + 0.5) / len(along)
    return _rgb(ranks * (70, 130, 130) + (22, -65, -65))


def _from_lab(planes: np.ndarray, signed: bool) -> Image.Image:
    """Signed responses are stretched about middle grey, all three alike, so that a grey photo stays grey."""
    lab = planes.transpose(1, 2, 0)
    if signed:
        lab = (lab * 50 / max(float(np.percentile(np.abs(lab), 99.8)), 1e-2)).clip(-50, 50) + np.array([50, 0, 0])
    return Image.fromarray(_rgb(lab))


def _rgb(lab: np.ndarray) -> np.ndarray:
    import warnings

    from skimage.color import lab2rgb

    # It warns of colours outside sRGB, and clipping those is what a picture needs.
    with warnings.catch_warnings(action="ignore"):
        return np.rint(255 * lab2rgb(lab)).astype(np.uint8)
