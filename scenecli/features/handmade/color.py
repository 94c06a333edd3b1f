"""Joint RGB histograms of overlapping blocks, with optional histograms of gradient orientation.

With Δw = ⌊W/(blocks_x+1)⌋ and Δh = ⌊H/(blocks_y+1)⌋, block (m, n) starts at (mΔw, nΔh) and spans 2Δw × 2Δh. A block
is thus four cells of Δw × Δh, and each pixel is counted once, in its cell. Blocks are listed row by row.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from PIL.Image import Image

from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.errors import UnreadableImage
from scenecli.features.base import Arrays, Feature, Kind
from scenecli.features.handmade.length import check_length

ORIENTATIONS = 8
# The part of the vector's sum that goes to the gradients.
GRADIENT_SHARE = 0.5


@dataclass(frozen=True)
class ColorSettings:
    blocks_x: int = setting(4, "Blocks across; neighbours overlap by half", least=1, most=64)
    blocks_y: int = setting(4, "Blocks down", least=1, most=64)
    bins: int = setting(4, "Bins per channel of the joint RGB histogram", least=1, most=32)
    gradients: bool = setting(False, "Add a histogram of edge orientations per block")
    normalize: bool = setting(True, "Scale the vector to sum to 1; false keeps the raw counts", neutral=True)


class Color(Feature[ColorSettings]):
    """The descriptor has one row per block: its bins³ pixel counts, then its orientation sums if there are any."""

    Settings = ColorSettings
    kind: Kind = "histogram"
    batch_size = 16

    def __init__(self, settings: ColorSettings, runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        check_length(self.length(), "bins, blocks_x or blocks_y")
        if not settings.normalize:
            self.kind = "counts"

    @property
    def least_side(self) -> int:
        return 1024

    def length(self) -> int:
        s = self.settings
        return s.blocks_x * s.blocks_y * (s.bins**3 + ORIENTATIONS * s.gradients)

    def descriptor_key(self) -> dict[str, Any]:
        s = self.settings
        return {"blocks_x": s.blocks_x, "blocks_y": s.blocks_y, "bins": s.bins, "gradients": s.gradients}

    def check_size(self, width: int, height: int) -> None:
        s = self.settings
        if 0 in self._cell_size(width, height):
            raise UnreadableImage(
                f"{width}×{height} pixels are too few for {s.blocks_x}×{s.blocks_y} blocks, "
                f"which need {s.blocks_x + 1}×{s.blocks_y + 1}"
            )

    def blocks(self, width: int, height: int) -> list[tuple[int, int, int, int]]:
        """Each block's left, top, right and bottom, as `Image.crop` takes them, in the descriptor's order."""
        dw, dh = self._cell_size(width, height)
        across, down = range(self.settings.blocks_x), range(self.settings.blocks_y)
        return [(m * dw, n * dh, (m + 2) * dw, (n + 2) * dh) for n in down for m in across]

    def describe(self, images: Sequence[Image], codebook: Arrays) -> np.ndarray:
        return np.stack([self._histograms(image) for image in images])

    def colour_counts(self, rgb: np.ndarray) -> np.ndarray:
        """Counts (blocks, bins³) of uint8 (height, width, 3). Red varies slowest, as in `np.histogramdd`."""
        from scenecli.features.handmade.kernels.color import block_colours

        s = self.settings
        return block_colours(rgb, s.blocks_x, s.blocks_y, *self._cell_size(rgb.shape[1], len(rgb)), s.bins)

    def transform(self, descriptors: np.ndarray, fitted: Arrays) -> np.ndarray:
        colours, edges = np.split(descriptors, [self.settings.bins**3], axis=2)
        if not self.settings.normalize:
            return np.hstack([part.reshape(len(part), -1) for part in (colours, edges)])
        if not self.settings.gradients:
            return _equal_blocks(colours)
        return np.hstack([(1 - GRADIENT_SHARE) * _equal_blocks(colours), GRADIENT_SHARE * _equal_blocks(edges)])

    def _cell_size(self, width: int, height: int) -> tuple[int, int]:
        return width // (self.settings.blocks_x + 1), height // (self.settings.blocks_y + 1)

    def _histograms(self, image: Image) -> np.ndarray:
        from scenecli.features.handmade.kernels.color import block_orientations

        s, counts = self.settings, self.colour_counts(np.asarray(image))
        if not s.gradients:
            return counts
        grey = np.pad(np.asarray(image.convert("L")), 1, "edge")
        edges = block_orientations(grey, s.blocks_x, s.blocks_y, *self._cell_size(*image.size), _orientation_bins())
        return np.hstack([counts, edges])


@cache
def _orientation_bins() -> np.ndarray:
    """The bin of every gradient, at [dy + 255, dx + 255]. Bin i is centred on i·180°/ORIENTATIONS, of either sign."""
    dy, dx = np.ogrid[-255:256, -255:256]
    return (np.rint(np.arctan2(dy, dx) * ORIENTATIONS / np.pi) % ORIENTATIONS).astype(np.uint8)


def _equal_blocks(histograms: np.ndarray) -> np.ndarray:
    """Flatten (images, blocks, bins) so that each block sums to 1/blocks. An empty block is spread evenly."""
    images, blocks, bins = histograms.shape
    totals = histograms.sum(axis=2, keepdims=True) * blocks
    even = np.full(histograms.shape, 1 / (blocks * bins), np.float32)
    return np.divide(histograms, totals, out=even, where=totals > 0).reshape(images, blocks * bins)
