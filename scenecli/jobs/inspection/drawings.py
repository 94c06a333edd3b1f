"""What a feature makes of a photo, as panels and numbers."""

import itertools
import os
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from scenecli.features.base import Arrays
from scenecli.features.handmade.color import Color
from scenecli.features.handmade.spm import CHANNELS, FILTERS, Spm
from scenecli.features.handmade.tiny import Tiny
from scenecli.features.handmade.visual_words import VisualWords
from scenecli.features.resize import fit_within
from scenecli.results.inspection import Bars, Panel
from scenecli.wording import counted, printable

# A block's colours are shown as this many stripes, shared out by their counts.
STRIPES = 100
# With several photos. It is a multiple of the panels that any one photo has in a row.
PANELS_ACROSS = 4
LONGEST_NAME = 24


class Drawing(NamedTuple):
    caption: str
    data: dict[str, Any]
    panels: list[list[Panel]]
    bars: list[Bars]


def filters(feature: Spm, image: Image.Image, codebook: Arrays, seed: int) -> Drawing:
    image, scales = fit_within(image, feature.settings.max_side), feature.settings.scales
    responses = feature.responses(image).reshape(len(scales), len(FILTERS), len(CHANNELS), image.height, image.width)
    panels = [
        [_response(f"{name}, σ={scale:.3g}", lab, name != FILTERS[0]) for name, lab in zip(FILTERS, row, strict=True)]
        for scale, row in zip(scales, responses, strict=True)
    ]
    caption = f"{len(scales) * len(FILTERS)} filters on L, a and b. In the Laplacian and the derivatives, grey is zero."
    return Drawing(caption, {"scales": list(scales), "filters": list(FILTERS)}, panels, [])


def kernels(feature: Spm) -> Drawing:
    from scenecli.features.handmade.kernels.filterbank import filter_kernels

    scales = feature.settings.scales
    weights = [filter_kernels(scale) for scale in scales]
    panels = [
        [_kernel(f"{name}, σ={scale:.3g}", own) for name, own in zip(FILTERS, row, strict=True)]
        for scale, row in zip(scales, weights, strict=True)
    ]
    sides = ", ".join(str(row.shape[1]) for row in weights)
    caption = (
        f"{len(scales) * len(FILTERS)} kernels, all drawn at one size; their sides are {sides} pixels. "
        "White is positive, black is negative, and grey is zero."
    )
    data = {"scales": list(scales), "filters": list(FILTERS), "kernels": [row.tolist() for row in weights]}
    return Drawing(caption, data, panels, [])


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
    cells = feature.cell_histograms(feature.describe([image], codebook))[0]
    whole = (cells[0] / cells[0].sum()).tolist()
    bars = [Bars("Word histogram", "word", {"": whole})]
    if levels:
        edges = itertools.pairwise(itertools.accumulate((4**level for level in range(levels + 1)), initial=0))
        parts = {f"level {level}": cells[start:end].ravel().tolist() for level, (start, end) in enumerate(edges)}
        bars.append(Bars("Pyramid histogram", "word, cell by cell", parts))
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
    ends = np.cumsum(counts[:, by_lightness], axis=1) / counts.sum(axis=1, keepdims=True)
    stripes = [colours[by_lightness[np.searchsorted(own, (np.arange(STRIPES) + 0.5) / STRIPES)]] for own in ends]
    sheet = Image.fromarray(np.reshape(stripes, (s.blocks_y, -1, 3))).resize(image.size, Image.Resampling.NEAREST)
    xs, ys = (
        [side * n // count for n in range(count + 1)]
        for side, count in zip(image.size, (s.blocks_x, s.blocks_y), strict=True)
    )
    tiles = [
        (left, top, right, bottom) for top, bottom in itertools.pairwise(ys) for left, right in itertools.pairwise(xs)
    ]
    panels = [
        Panel("Blocks; the first is marked", image, boxes=boxes),
        Panel("The colours of each block", sheet, True, boxes=tiles),
    ]
    caption = f"{s.blocks_x}×{s.blocks_y} blocks that overlap by half, each counted in {s.bins**3:,} colours."
    return Drawing(caption, {"size": image.size, "blocks": boxes, "counts": counts.tolist()}, [panels], [])


def tiny(feature: Tiny, image: Image.Image, codebook: Arrays, seed: int) -> Drawing:
    side = feature.settings.size
    pixels = feature.describe([image], codebook).reshape(side, side)
    panels = [Panel("Photo", image), Panel(f"{side}×{side}", Image.fromarray(pixels), True)]
    return Drawing(
        f"The {side * side:,} grey values that are the photo's features.", {"pixels": pixels.tolist()}, [panels], []
    )


DRAWERS: dict[str, Callable[[Any, Image.Image, Arrays, int], Drawing]] = {
    each.__name__: each for each in (filters, corners, words, histogram, blocks, tiny)
}


def together(photos: Sequence[str], drawings: Sequence[Drawing]) -> Drawing:
    """One drawing, in which every title names its photo."""
    shared = [each for each in _sentences(drawings[0]) if all(each in _sentences(other) for other in drawings)]
    panels, bars, captions = [], [], []
    for photo, drawing in zip(photos, drawings, strict=True):
        name = printable(os.path.basename(photo))
        name = name if len(name) <= LONGEST_NAME else "…" + name[1 - LONGEST_NAME :]
        panels += [replace(panel, title=f"{name}\n{panel.title}") for row in drawing.panels for panel in row]
        bars += [replace(each, title=f"{each.title} of {name}") for each in drawing.bars]
        captions += [f"{name}: {each}" for each in _sentences(drawing) if each not in shared]
    rows = [panels[start : start + PANELS_ACROSS] for start in range(0, len(panels), PANELS_ACROSS)]
    data = {"photos": [drawing.data for drawing in drawings]}
    return Drawing(" ".join(captions + shared), data, rows, bars)


def _sentences(drawing: Drawing) -> list[str]:
    return re.split(r"(?<=\.) ", drawing.caption)


def word_colours(vocabulary: np.ndarray) -> np.ndarray:
    """Uint8 (words, 3). The vocabulary's three main axes become L, a and b, by rank so that all colours get used."""
    centred = vocabulary - vocabulary.mean(axis=0)
    along = np.zeros((len(centred), 3))
    axes = np.linalg.svd(centred, full_matrices=False)[2][:3]
    along[:, : len(axes)] = centred @ axes.T
    ranks = (along.argsort(axis=0).argsort(axis=0) + 0.5) / len(along)
    return _rgb(ranks * (70, 130, 130) + (22, -65, -65))


def _response(title: str, planes: np.ndarray, signed: bool) -> Panel:
    """Signed responses are stretched about middle grey, all three alike, so that a grey photo stays grey."""
    lab = planes.transpose(1, 2, 0)
    if signed:
        lab = (lab * 50 / max(float(np.percentile(np.abs(lab), 99.8)), 1e-2)).clip(-50, 50) + np.array([50, 0, 0])
    return Panel(title, Image.fromarray(_rgb(lab)), signed=signed)


def _kernel(title: str, weights: np.ndarray) -> Panel:
    levels = np.rint(127.5 * (1 + weights / np.abs(weights).max()))
    return Panel(title, Image.fromarray(levels.astype(np.uint8)), crisp=True)


def _rgb(lab: np.ndarray) -> np.ndarray:
    from skimage.color import lab2rgb

    # It warns of colours outside sRGB, and clipping those is what a picture needs.
    with warnings.catch_warnings(action="ignore"):
        return np.rint(255 * lab2rgb(lab)).astype(np.uint8)
