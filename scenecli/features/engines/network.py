"""What a backbone tells an engine about its network."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL.Image import Resampling

from scenecli.features.engines.transformer import Tensors, VisionTransformer

# Standardised float32 pixels, shaped (photos, height, width, 3), in; one float32 row per photo out.
Runner = Callable[[np.ndarray], np.ndarray]
Layer = Callable[[np.ndarray], np.ndarray]

# Past this ratio of sides, a centre crop keeps the middle first: resizing all of a 1×5000 strip takes gigabytes.
LONGEST_STRIP = 16


class WrongWeights(Exception):
    """A file does not hold what the network needs."""


@dataclass(frozen=True)
class Framing:
    """A photo is resized to a frame of `size` / `kept`, cut to the middle `size`, and standardised."""

    # Height and width.
    size: tuple[int, int]
    resampling: Resampling
    mean: Sequence[float]
    std: Sequence[float]
    # In timm's words: the photo is squashed to the frame, covers it, or fits within it on the mean colour.
    fit: Literal["squash", "center", "border"] = "squash"
    kept: float = 1.0


@dataclass(frozen=True)
class Network:
    """The forms that one network comes in, each read from the weights on demand. They decide which engines suit it."""

    # For torch: a stock module, and how it maps a batch shaped (photos, 3, height, width) to descriptors.
    module: Callable[[Path], Any] | None = None
    forward: Callable[[Any, Any], Any] = lambda module, batch: module(batch)
    # For int8.
    transformer: Callable[[Tensors], VisionTransformer] | None = None
    # For NumPy, in order.
    layers: Callable[[Tensors], Iterable[Layer]] | None = None
    # The hash of what fine-tuning changed. Each form is read with those changes made.
    tuning: str | None = None


def open_tensors(path: Path) -> Tensors:
    from safetensors import safe_open

    file = safe_open(path, "numpy")
    return lambda name: file.get_tensor(name).astype(np.float32, copy=False)
