"""sRGB to CIE Lab under D65, with the constants of `skimage.color.rgb2lab`."""

import numpy as np

from scenecli.features.compiled import kernel

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92).astype(np.float32)
_XYZ = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
_RELATIVE_XYZ = (_XYZ / np.array([[0.95047], [1.0], [1.08883]])).astype(np.float32)
f32 = np.float32


@kernel
def to_lab(rgb: np.ndarray) -> np.ndarray:
    """Float32 planes (3, height, width), from uint8 (height, width, 3)."""
    height, width, _ = rgb.shape
    lab = np.empty((3, height, width), f32)
    linear = np.empty((3, width), f32)
    curved = np.empty((3, width), f32)
    for y in range(height):
        for x in range(width):
            for c in range(3):
                linear[c, x] = _LINEAR[rgb[y, x, c]]
        for c in range(3):
            red, green, blue = _RELATIVE_XYZ[c, 0], _RELATIVE_XYZ[c, 1], _RELATIVE_XYZ[c, 2]
            for x in range(width):
                t = red * linear[0, x] + green * linear[1, x] + blue * linear[2, x]
                root = _cube_root(t)
                curved[c, x] = root if t > f32(0.008856) else f32(7.787) * t + f32(16 / 116)
        for x in range(width):
            lab[0, y, x] = f32(116) * curved[1, x] - f32(16)
        for x in range(width):
            lab[1, y, x] = f32(500) * (curved[0, x] - curved[1, x])
        for x in range(width):
            lab[2, y, x] = f32(200) * (curved[1, x] - curved[2, x])
    return lab


@kernel
def _cube_root(t: np.float32) -> np.float32:
    """Exact to float32 from 0.008 to 1.1: a rough guess and two of Halley's steps. Unlike `cbrt`, it vectorises."""
    root = f32(0.13) + f32(0.92) * np.sqrt(t)
    for _ in range(2):
        cube = root * root * root
        root += root * (t - cube) / (cube + cube + t)
    return root
