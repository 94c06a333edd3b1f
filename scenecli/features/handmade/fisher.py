"""Improved Fisher vectors of multi-scale RootSIFT and, on colour photos, of local colour statistics.

Each of the two channels has its own PCA and mixture, and gives a vector of unit length. The colour channel is zero for
a grey photo, and for every photo if the training photos had too little colour to learn from.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from PIL.Image import Image, Resampling

from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.errors import UnreadableImage, UsageError
from scenecli.features.base import Arrays, LearnedFeature
from scenecli.features.handmade import mixture
from scenecli.features.handmade.length import check_length
from scenecli.features.handmade.mixture import Mixture, fisher_vector, improve, learn_mixture
from scenecli.features.handmade.patches import (
    COLOR_CONTEXT,
    COLOR_LENGTH,
    SHAPE_CONTEXT,
    Patches,
    color_statistics,
    root_sift,
)
from scenecli.features.handmade.sift_grid import CELLS, LENGTH, frame_centres
from scenecli.features.resize import fit_within, size_within
from scenecli.features.unit import unit_rows
from scenecli.progress import Progress

# Per channel, over all the training photos.
SAMPLE_LIMIT = 150_000
COLOR_DIMENSIONS = 32


@dataclass(frozen=True)
class FisherSettings:
    components: int = setting(128, "Gaussians in the mixture of RootSIFT", least=1, most=2048)
    dimensions: int = setting(80, "Principal components of RootSIFT that are kept", least=1, most=LENGTH)
    scales: int = setting(6, "Sizes at which the photo is read, each √2 smaller than the last", least=1, most=12)
    zoom: float = setting(1.4, "The first size enlarges a small photo this much, within max_side", least=1, most=8)
    bin_size: int = setting(4, "Side of each of a patch's 4×4 cells, in pixels", least=1, most=64)
    step: int = setting(4, "Pixels from one RootSIFT patch to the next", least=2, most=256)
    max_side: int = setting(500, "Larger photos are reduced to this many pixels a side", least=16, most=1500)
    color_components: int = setting(32, "Gaussians in the mixture of colour; 0 leaves colour out", least=0, most=2048)
    color_weight: float = setting(0.5, "Length of the colour part, where RootSIFT's is 1", least=0, most=100)


class Channel(NamedTuple):
    name: str
    components: int
    # The values of a patch's appearance, how many PCA keeps, and the values of its context.
    appearance: int
    dimensions: int
    context: int

    @property
    def length(self) -> int:
        return self.components * (1 + 2 * (self.dimensions + self.context))


class Fisher(LearnedFeature[FisherSettings]):
    """For each channel that was learned, the codebook holds NAME_centre and NAME_axes of its PCA, and NAME_weights,
    NAME_means and NAME_variances of its mixture.

    A sample row is the channel's number, then a patch's appearance and context, padded with zeros.
    """

    Settings = FisherSettings
    kind = "signed"
    batch_size = 4

    def __init__(self, settings: FisherSettings, runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        self.shape = Channel("sift", settings.components, LENGTH, settings.dimensions, SHAPE_CONTEXT)
        self.color = Channel("color", settings.color_components, COLOR_LENGTH, COLOR_DIMENSIONS, COLOR_CONTEXT)
        check_length(self.length(), "components, dimensions or color_components")
        if not self._sizes(settings.max_side, settings.max_side):
            raise UsageError(
                f"bin_size={settings.bin_size} makes a patch larger than max_side={settings.max_side}. Lower it."
            )

    @property
    def least_side(self) -> int:
        return self.settings.max_side

    def length(self) -> int:
        return self.shape.length + self.color.length

    def codebook_key(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self.settings).items() if key != "color_weight"}

    def descriptor_key(self) -> dict[str, Any]:
        return self.codebook_key()

    def check_size(self, width: int, height: int) -> None:
        if not self._sizes(width, height):
            side = CELLS * self.settings.bin_size
            raise UnreadableImage(
                f"{width}×{height} pixels hold no patch of {side}×{side} within max_side={self.settings.max_side}"
            )

    def check_training(self, sizes: Sequence[tuple[int, int]]) -> None:
        s = self.settings
        share = max(1, SAMPLE_LIMIT // len(sizes))
        samples = 0
        for size in sizes:
            grids = ([len(frame_centres(side, s.step, s.bin_size)) for side in scaled] for scaled in self._sizes(*size))
            samples += min(share, sum(map(math.prod, grids)))
        if samples < s.components:
            raise UsageError(
                f"components={s.components} is more than the {samples:,} patches that the training photos give. "
                "Lower components, or add photos."
            )

    def sample(self, image: Image, photos: int, rng: np.random.Generator) -> np.ndarray:
        # Past SAMPLE_LIMIT photos, only some of them give a row.
        share = SAMPLE_LIMIT // photos or int(rng.random() < SAMPLE_LIMIT / photos)
        parts = []
        for number, channel in enumerate((self.shape, self.color)):
            if scales := list(self.patches(image, channel)):
                appearance, context = map(np.concatenate, zip(*scales, strict=True))
                chosen = rng.choice(len(context), min(share, len(context)), replace=False)
                rows = np.zeros((len(chosen), 1 + LENGTH + SHAPE_CONTEXT), np.float32)
                rows[:, 0] = number
                rows[:, 1 : 1 + channel.appearance + channel.context] = np.hstack([appearance[chosen], context[chosen]])
                parts.append(rows)
        return np.concatenate(parts)

    def learn(self, samples: np.ndarray, seed: int, progress: Progress) -> Arrays:
        codebook: Arrays = {}
        for number, channel in enumerate((self.shape, self.color)):
            rows = samples[samples[:, 0] == number, 1 : 1 + channel.appearance + channel.context]
            if not 0 < channel.components <= len(rows):
                continue
            progress.stage(f"Learning the {channel.name} mixture", mixture.ITERATIONS)
            patches = Patches(*np.hsplit(rows, [channel.appearance]))
            centre, axes = principal_axes(patches.appearance, channel.dimensions)
            learned = learn_mixture(project(patches, centre, axes), channel.components, seed, progress)
            arrays = {"centre": centre, "axes": axes} | learned._asdict()
            codebook |= {f"{channel.name}_{key}": np.ascontiguousarray(array) for key, array in arrays.items()}
        return codebook

    def describe(self, images: Sequence[Image], codebook: Arrays) -> np.ndarray:
        vectors = [[self._encode(image, part, codebook) for part in (self.shape, self.color)] for image in images]
        return np.block(vectors).astype(np.float16)

    def transform(self, descriptors: np.ndarray, fitted: Arrays) -> np.ndarray:
        vectors = descriptors.astype(np.float32)
        vectors[:, self.shape.length :] *= self.settings.color_weight
        return unit_rows(vectors)

    def patches(self, image: Image, channel: Channel) -> Iterator[Patches]:
        """One scale at a time."""
        s = self.settings
        sizes, image = self._sizes(*image.size), fit_within(image, s.max_side)
        if channel is self.shape:
            grey = image.convert("F")
            for size in sizes:
                yield root_sift(np.asarray(_resize(grey, size)) / 255, s.step, s.bin_size)
        elif channel.components and _has_color(image):
            for size in sizes[::2]:
                yield color_statistics(_resize(image, size), s.bin_size, stride=2)

    def _sizes(self, width: int, height: int) -> list[tuple[int, int]]:
        """The photo's size at each scale that holds a patch."""
        s = self.settings
        width, height = size_within(round(width * s.zoom), round(height * s.zoom), s.max_side)
        sizes = [(round(width / 2 ** (k / 2)), round(height / 2 ** (k / 2))) for k in range(s.scales)]
        return [size for size in sizes if min(size) >= CELLS * s.bin_size]

    def _encode(self, image: Image, channel: Channel, codebook: Arrays) -> np.ndarray:
        if f"{channel.name}_axes" not in codebook:
            return np.zeros(channel.length)
        centre, axes, *parameters = (codebook[f"{channel.name}_{key}"] for key in ("centre", "axes", *Mixture._fields))
        scales = [project(patches, centre, axes) for patches in self.patches(image, channel)]
        return (
            improve(fisher_vector(Mixture(*parameters), np.concatenate(scales))) if scales else np.zeros(channel.length)
        )


def principal_axes(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the `count` directions of most variance as columns."""
    centre = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = rows - centre
    axes = np.linalg.eigh((centred.T @ centred).astype(np.float64)).eigenvectors
    return centre, np.ascontiguousarray(axes[:, ::-1][:, :count], np.float32)


def project(patches: Patches, centre: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return np.hstack([patches.appearance @ axes - centre @ axes, patches.context])


def _resize(image: Image, size: tuple[int, int]) -> Image:
    # Bilinear enlargement would blur the fine detail that the first scale is there to see.
    return image.resize(size, Resampling.BICUBIC if size > image.size else Resampling.BILINEAR)


def _has_color(image: Image) -> bool:
    red, green, blue = (band.tobytes() for band in image.split())
    return not red == green == blue
