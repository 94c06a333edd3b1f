"""Which parts of a photo decide its label (Zeiler and Fergus, 2014). It needs only scores, so it serves every method.

The photo is cut into GRID × GRID cells, and each PATCH × PATCH block of them is painted over in turn with the photo's
mean colour. A patch's drop is the fall in the class's log-odds, s[c] − log Σ_{k≠c} exp s[k], which unlike a
confidence does not level off near 1. A cell's heat is the mean drop of the patches that cover it.
"""

import numpy as np
from PIL import Image, ImageStat

from scenecli.results.inspection import Region

GRID = 8
PATCH = 3
_CORNERS = [(row, column) for row in range(GRID - PATCH + 1) for column in range(GRID - PATCH + 1)]
PATCHES = [Region(left / GRID, top / GRID, (left + PATCH) / GRID, (top + PATCH) / GRID) for top, left in _CORNERS]


def box_of(region: Region, image: Image.Image) -> tuple[int, int, int, int]:
    left, right = (round(share * image.width) for share in (region.left, region.right))
    top, bottom = (round(share * image.height) for share in (region.top, region.bottom))
    return left, top, right, bottom


def occluded(image: Image.Image) -> list[Image.Image]:
    """One copy for each of PATCHES."""
    colour = tuple(round(level) for level in ImageStat.Stat(image).mean)
    copies = [image.copy() for _ in PATCHES]
    for copy, patch in zip(copies, PATCHES, strict=True):
        copy.paste(colour, box_of(patch, image))
    return copies


def log_odds(logits: np.ndarray, class_number: int) -> np.ndarray:
    return logits[:, class_number] - np.logaddexp.reduce(np.delete(logits, class_number, axis=1), axis=1)


def heat_map(drops: np.ndarray) -> np.ndarray:
    """Shape (GRID, GRID), from the drop of each of PATCHES."""
    total, covered = np.zeros((2, GRID, GRID))
    for (row, column), drop in zip(_CORNERS, drops, strict=True):
        total[row : row + PATCH, column : column + PATCH] += drop
        covered[row : row + PATCH, column : column + PATCH] += 1
    return total / covered
