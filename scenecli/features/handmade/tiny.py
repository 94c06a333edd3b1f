"""Tiny images (Torralba, Fergus and Freeman, 2008): the photo itself, grey and very small."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL.Image import Image

from scenecli.config.settings import setting
from scenecli.features.base import Arrays, Feature
from scenecli.features.resize import squash
from scenecli.features.unit import unit_rows


@dataclass(frozen=True)
class TinySettings:
    size: int = setting(16, "Side of the grey square, in pixels", least=2, most=256)
    normalize: bool = setting(True, "Give each vector zero mean and unit length")


class Tiny(Feature[TinySettings]):
    Settings = TinySettings
    kind = "signed"
    batch_size = 32

    @property
    def least_side(self) -> int:
        return max(256, 2 * self.settings.size)

    def length(self) -> int:
        return self.settings.size**2

    def descriptor_key(self) -> dict[str, Any]:
        return {"size": self.settings.size}

    def describe(self, images: Sequence[Image], codebook: Arrays) -> np.ndarray:
        return np.stack([np.asarray(squash(image.convert("L"), self.settings.size)).ravel() for image in images])

    def transform(self, descriptors: np.ndarray, fitted: Arrays) -> np.ndarray:
        vectors = descriptors.astype(np.float32)
        if not self.settings.normalize:
            return vectors / 255
        # Whole grey levels have an exact mean, so a flat image comes out as zeros and not as amplified rounding.
        return unit_rows(vectors - vectors.mean(axis=1, keepdims=True))
