"""HDR and wide-gamut HEIF and AVIF, brought to sRGB as a viewer on an ordinary screen shows them.

The signal becomes light by the curves of ITU-R BT.2100, on a scale where the 203 cd/m² of diffuse white (BT.2408) is
1. That is turned to sRGB's primaries. Light under the knee is left alone, and all above it is squeezed into the rest.
"""

import re
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image

if TYPE_CHECKING:
    import numpy as np

# Code points of ITU-T H.273.
BT2020, DISPLAY_P3 = 9, 12
LINEAR, PQ, HLG = 8, 16, 18

DIFFUSE_WHITE = 203
HLG_PEAK = 1000
KNEE = 0.75
STRIP_PIXELS = 1 << 16

TO_SRGB = {
    BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}
BT2020_LUMINANCE = [0.2627, 0.6780, 0.0593]

# A colour box, or the tag of an ICC profile, that names BT.2020, PQ or HLG.
_HINT = re.compile(rb"c(?:olrnclx(?:\0\x09|..\0[\x10\x12])|icp\0{4}.[\x10\x12])", re.DOTALL)
_PROFILE_TAG = re.compile(rb"cicp\0{4}(.)([\x10\x12])", re.DOTALL)
_HEADER_BYTES = 1 << 17


class Signal(NamedTuple):
    primaries: int
    transfer: int


def signal_of(data: bytes) -> Signal | None:
    """None for an ordinary picture, such as one whose HDR is only in a gain map beside it."""
    if not _HINT.search(data, 0, _HEADER_BYTES):
        return None
    import pillow_heif

    try:
        # It reads the header of an AVIF too, though it cannot decode one.
        info = pillow_heif.open_heif(data).info
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError):
        return None
    if tag := _PROFILE_TAG.search(info.get("icc_profile") or b""):
        return Signal(ord(tag[1]), ord(tag[2]))
    box = info.get("nclx_profile", {})
    signal = Signal(box.get("color_primaries", 1), box.get("transfer_characteristics", 1))
    wide = signal.primaries == BT2020 and not info.get("icc_profile")
    return signal if wide or signal.transfer in (PQ, HLG) else None


def tone_mapped(image: Image.Image, signal: Signal) -> Image.Image:
    """A new image in mode RGB or RGBA."""
    import numpy as np

    from scenecli.parallel import blocks

    curve = _to_light(np.linspace(0, 1, 256), signal.transfer).astype(np.float32)
    matrix = np.array(TO_SRGB.get(signal.primaries, np.eye(3)), np.float32)
    shown = image.convert("RGBA" if image.mode.endswith("A") else "RGB")
    for rows in blocks(shown.height, shown.width, STRIP_PIXELS):
        strip = np.array(shown.crop((0, rows.start, shown.width, rows.stop)))
        light = curve[strip[..., :3]]
        if signal.transfer == HLG:
            light *= (light @ np.array(BT2020_LUMINANCE, np.float32))[..., None] ** 0.2 * (HLG_PEAK / DIFFUSE_WHITE)
        light = np.maximum(light @ matrix.T, 0)
        light = _rolled_off(light) if signal.transfer in (PQ, HLG) else np.minimum(light, 1)
        strip[..., :3] = np.rint(255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055))
        shown.paste(Image.fromarray(strip), (0, rows.start))
    return shown


def _to_light(signal: "np.ndarray", transfer: int) -> "np.ndarray":
    import numpy as np

    if transfer == PQ:
        root = signal ** (32 / 2523)
        nits = 10_000 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
        return nits / DIFFUSE_WHITE
    if transfer == HLG:
        return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    if transfer == LINEAR:
        return signal
    # Viewers show the other curves of standard range as they show sRGB's.
    return np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _rolled_off(light: "np.ndarray") -> "np.ndarray":
    """A pixel's channels are dimmed together, which keeps its hue."""
    brightest = light.max(axis=-1, keepdims=True).clip(min=KNEE)
    over = (brightest - KNEE) / (1 - KNEE)
    return light * ((KNEE + (1 - KNEE) * over / (1 + over)) / brightest)
