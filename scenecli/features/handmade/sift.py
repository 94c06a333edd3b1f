"""Visual words over dense SIFT: the shapes of small patches, whatever their brightness and colour.

Photos are not blurred first, since fine detail carries much of the signal.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL.Image import Image

from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.errors import UsageError
from scenecli.features.handmade.dense_sift import dense_sift
from scenecli.features.handmade.sift_grid import LENGTH, frame_centres
from scenecli.features.handmade.visual_words import LocalDescriptors, VisualWords, VisualWordSettings

# 512 MB of descriptors for one photo.
MOST_FRAMES = 1_000_000


@dataclass(frozen=True)
class SiftSettings(VisualWordSettings):
    words: int = setting(1000, "Size of the vocabulary", least=1, most=20_000)
    bin_size: int = setting(5, "Side of each of a descriptor's 4×4 cells, in pixels", least=1, most=64)
    step: int = setting(4, "Pixels from one descriptor to the next", least=1, most=256)
    vocabulary_step: int = setting(
        8, "The step of the descriptors that the vocabulary is drawn from", least=1, most=256
    )
    fast: bool = setting(True, "VLFeat's flat window in place of the Gaussian one")
    min_contrast: float = setting(
        0.003, "A patch whose mean gradient is below this counts as blank; black to white is 1", least=0, most=1
    )


class Sift(VisualWords[SiftSettings]):
    Settings = SiftSettings
    sample_limit = 100_000

    def __init__(self, settings: SiftSettings, runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        s = settings
        if len(frame_centres(s.max_side, s.step, s.bin_size)) < 2**s.levels:
            raise UsageError(
                f"No photo within max_side={s.max_side} has room for levels={s.levels} with step={s.step} and "
                f"bin_size={s.bin_size}. Raise max_side, or lower one of the others."
            )
        if (s.max_side / min(s.step, s.vocabulary_step)) ** 2 > MOST_FRAMES:
            raise UsageError(f"A step of 1 at max_side={s.max_side} needs too much memory. Lower max_side to 1000.")

    def codebook_key(self) -> dict[str, Any]:
        return super().codebook_key() | self._shape_key() | {"vocabulary_step": self.settings.vocabulary_step}

    def descriptor_key(self) -> dict[str, Any]:
        return super().descriptor_key() | self._shape_key() | {"step": self.settings.step}

    def grid_size(self, width: int, height: int) -> tuple[int, int]:
        x, y = self._centres(width, height, self.settings.step)
        return len(x), len(y)

    def local_descriptors(self, image: Image) -> LocalDescriptors:
        x, y = self._centres(*image.size, self.settings.step)
        return LocalDescriptors(self._descriptors(image, self.settings.step), x, y[:, None])

    def candidate_count(self, width: int, height: int) -> int:
        x, y = self._centres(width, height, self.settings.vocabulary_step)
        return len(x) * len(y)

    def candidates(self, image: Image, rng: np.random.Generator) -> np.ndarray:
        return self._descriptors(image, self.settings.vocabulary_step)

    def _shape_key(self) -> dict[str, Any]:
        s = self.settings
        return {"bin_size": s.bin_size, "fast": s.fast, "min_contrast": s.min_contrast}

    def _centres(self, width: int, height: int, step: int) -> tuple[np.ndarray, np.ndarray]:
        return frame_centres(width, step, self.settings.bin_size), frame_centres(height, step, self.settings.bin_size)

    def _descriptors(self, image: Image, step: int) -> np.ndarray:
        s = self.settings
        descriptors, contrast = dense_sift(np.asarray(image.convert("L"), np.float32) / 255, step, s.bin_size, s.fast)
        # Normalising would blow the noise of blank sky up into shapes.
        descriptors[contrast < s.min_contrast] = 0
        return descriptors.reshape(-1, LENGTH)
