"""The pixel loops of `color`. Each returns float32 (blocks, bins), for cells of dw × dh pixels."""

import numpy as np

from scenecli.features.compiled import kernel

u16 = np.uint16


@kernel
def block_colours(rgb: np.ndarray, blocks_x: int, blocks_y: int, dw: int, dh: int, bins: int) -> np.ndarray:
    cells = np.zeros((blocks_y + 1, blocks_x + 1, bins**3), np.int32)
    levels = np.empty(3 * dw * (blocks_x + 1), u16)
    colours = np.empty(dw * (blocks_x + 1), u16)
    n = u16(bins)
    for y in range(dh * (blocks_y + 1)):
        row = rgb[y].ravel()
        for i in range(len(levels)):
            levels[i] = u16(row[i] * n) >> 8
        for x in range(len(colours)):
            colours[x] = (levels[3 * x] * n + levels[3 * x + 1]) * n + levels[3 * x + 2]
        for m in range(blocks_x + 1):
            counts = cells[y // dh, m]
            for colour in colours[m * dw : (m + 1) * dw]:
                counts[colour] += 1
    return _blocks(cells)


@kernel
def block_orientations(
    grey: np.ndarray, blocks_x: int, blocks_y: int, dw: int, dh: int, bin_of: np.ndarray
) -> np.ndarray:
    """Sum the lengths of the central-difference gradients by orientation. `grey` has a border of one pixel."""
    cells = np.zeros((blocks_y + 1, blocks_x + 1, bin_of.max() + 1))
    for y in range(dh * (blocks_y + 1)):
        for m in range(blocks_x + 1):
            sums = cells[y // dh, m]
            for x in range(m * dw, (m + 1) * dw):
                dx = np.int64(grey[y + 1, x + 2]) - np.int64(grey[y + 1, x])
                dy = np.int64(grey[y + 2, x + 1]) - np.int64(grey[y, x + 1])
                sums[bin_of[dy + 255, dx + 255]] += np.sqrt(np.float32(dx * dx + dy * dy))
    return _blocks(cells)


@kernel
def _blocks(cells: np.ndarray) -> np.ndarray:
    down, across, bins = cells.shape[0] - 1, cells.shape[1] - 1, cells.shape[2]
    blocks = np.empty((down * across, bins), np.float32)
    for n in range(down):
        for m in range(across):
            for i in range(bins):
                blocks[n * across + m, i] = (
                    cells[n, m, i] + cells[n, m + 1, i] + cells[n + 1, m, i] + cells[n + 1, m + 1, i]
                )
    return blocks
