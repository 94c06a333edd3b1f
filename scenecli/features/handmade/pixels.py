"""The photo itself, squashed to a small square, for the networks that learn from scratch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL.Image import Image

from scenecli.config.settings import setting
from scenecli.features.base import Arrays, Feature
from scenecli.features.resize import squash


@dataclass(frozen=True)
class PixelsSettings:
    size: int = setting(48, "Side of the square that the photo is resized to, in pixels.", least=1, most=256)


class Pixels(Feature[PixelsSettings]):
    Settings = PixelsSettings
    kind = "pixels"
    batch_size = 64

    @property
    def least_side(self) -> int:
        return 2 * self.settings.size

    def length(self) -> int:
        return 3 * self.settings.size**2

    def vector_shape(self) -> tuple[int, ...]:
        return self.settings.size, self.settings.size, 3

    def descriptor_key(self) -> dict[str, Any]:
        return {"size": self.settings.size}

    def describe(self, images: Sequence[Image], codebook: Arrays) -> np.ndarray:
        return np.stack([np.asarray(squash(image, self.settings.size)) for image in images])
