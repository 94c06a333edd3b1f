"""Spatial pyramid matching over a filter bank: every pixel's colour and texture becomes a visual word."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from PIL.Image import Image

from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.errors import UsageError
from scenecli.features.base import Arrays
from scenecli.features.handmade.visual_words import LocalDescriptors, VisualWords, VisualWordSettings
from scenecli.progress import Progress

if TYPE_CHECKING:
    from scenecli.features.handmade.kernels.filterbank import FilterBank

FILTERS = ("Gaussian", "Laplacian", "x derivative", "y derivative")
CHANNELS = ("L", "a", "b")
MOST_SCALES = 10
# Soft votes hold all of a photo's responses at once.
_MOST_SOFT_RESPONSES = 64_000_000


@dataclass(frozen=True)
class SpmSettings(VisualWordSettings):
    scales: tuple[float, ...] = setting(
        (1.0, 2.0, 4.0, 8.0, 8 * math.sqrt(2)), "The filters' widths σ, in pixels", least=0.5, most=64
    )
    alpha: int = setting(250, "Points per training photo that the vocabulary is learned from", least=1, most=20_000)
    sampler: Literal["harris", "random"] = setting("harris", "Take the strongest corners, or points at random")
    harris_k: float = setting(0.05, "How much edges count against a corner", least=0, most=0.25)
    harris_window: Literal[3, 5] = setting(3, "Side of the window that a corner's gradients are summed over")
    standardize: bool = setting(True, "Divide each response by its spread, so that texture counts as much as colour")
    stride: int = setting(1, "Give a word to every n-th pixel, across and down", least=1, most=64)


class Spm(VisualWords[SpmSettings]):
    """The codebook holds `spread`, which divides the responses, and the `vocabulary` in those divided units.

    `responses`, `points` and `word_map` take an RGB image as it is: reduce it to `max_side` first.
    """

    Settings = SpmSettings
    batch_size = 4

    def __init__(self, settings: SpmSettings, runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        if len(settings.scales) > MOST_SCALES:
            raise UsageError(f"scales lists {len(settings.scales)} widths, and the limit is {MOST_SCALES}. Drop some.")
        held = len(self.response_names()) * settings.max_side**2 / settings.stride
        if settings.assign == "soft" and held > _MOST_SOFT_RESPONSES:
            raise UsageError(
                f"assign=soft at max_side={settings.max_side} needs too much memory. Lower max_side, or raise stride."
            )

    def codebook_key(self) -> dict[str, Any]:
        s = self.settings
        key = {"scales": list(s.scales), "alpha": s.alpha, "sampler": s.sampler, "standardize": s.standardize}
        harris = {"harris_k": s.harris_k, "harris_window": s.harris_window} if s.sampler == "harris" else {}
        return super().codebook_key() | key | harris

    def descriptor_key(self) -> dict[str, Any]:
        return super().descriptor_key() | {"scales": list(self.settings.scales), "stride": self.settings.stride}

    def response_names(self) -> list[tuple[float, str, str]]:
        """The scale, filter and channel of each response, in order."""
        return [(scale, name, channel) for scale in self.settings.scales for name in FILTERS for channel in CHANNELS]

    def responses(self, image: Image) -> np.ndarray:
        """Float32 (responses, height, width), in Lab units."""
        from scenecli.features.handmade.kernels.filterbank import responses

        return responses(self._bank(image))

    def points(self, image: Image, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of the pixels that the vocabulary is learned from."""
        from scenecli.features.handmade.harris import strongest_corners

        s, count = self.settings, self.candidate_count(*image.size)
        if s.sampler == "harris":
            pixels = strongest_corners(np.asarray(image.convert("L")), count, s.harris_k, s.harris_window)
        else:
            pixels = rng.choice(image.width * image.height, count, replace=False)
        return pixels % image.width, pixels // image.width

    def word_map(self, image: Image, codebook: Arrays) -> np.ndarray:
        """The nearest word (rows, columns) of every `stride`-th pixel."""
        from scenecli.features.handmade.kernels.word_map import word_map

        return word_map(self._bank(image, codebook["spread"]), codebook["vocabulary"], self.settings.stride)

    def grid_size(self, width: int, height: int) -> tuple[int, int]:
        return math.ceil(width / self.settings.stride), math.ceil(height / self.settings.stride)

    def candidate_count(self, width: int, height: int) -> int:
        return min(self.settings.alpha, width * height)

    def candidates(self, image: Image, rng: np.random.Generator) -> np.ndarray:
        from scenecli.features.handmade.kernels.filterbank import responses_at

        return responses_at(self._bank(image), *self.points(image, rng))

    def learn(self, samples: np.ndarray, seed: int, progress: Progress) -> Arrays:
        spread = response_spread(samples) if self.settings.standardize else np.ones(samples.shape[1], np.float32)
        return super().learn(samples / spread, seed, progress) | {"spread": spread}

    def local_descriptors(self, image: Image) -> LocalDescriptors:
        from scenecli.features.handmade.kernels.filterbank import responses

        planes = responses(self._bank(image), self.settings.stride)
        return LocalDescriptors(planes.reshape(len(planes), -1).T, *self._positions(image))

    def _descriptors_for(self, image: Image, codebook: Arrays) -> LocalDescriptors:
        local = self.local_descriptors(image)
        np.divide(local.values, codebook["spread"], out=local.values)
        return local

    def _nearest(self, image: Image, codebook: Arrays) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.word_map(image, codebook).ravel(), *self._positions(image)

    def _positions(self, image: Image) -> tuple[np.ndarray, np.ndarray]:
        stride = self.settings.stride
        return np.arange(0, image.width, stride), np.arange(0, image.height, stride)[:, None]

    def _bank(self, image: Image, spread: np.ndarray | float = 1.0) -> "FilterBank":
        from scenecli.features.handmade.kernels.filterbank import filter_bank

        return filter_bank(np.asarray(image), self.settings.scales, spread)


def response_spread(samples: np.ndarray) -> np.ndarray:
    """Each response's standard deviation, but at least a tenth of that filter's largest over the three channels.

    Without the floors, the rounding errors in a and b of grey photos, or in flat ones, would be magnified into words.
    """
    deviations = samples.std(axis=0, dtype=np.float64).reshape(-1, len(CHANNELS))
    return np.maximum(deviations, deviations.max(axis=1, keepdims=True) / 10).clip(min=1e-3).ravel().astype(np.float32)
