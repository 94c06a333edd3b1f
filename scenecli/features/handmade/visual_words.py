"""Bags of visual words: local descriptors vote for the words of a vocabulary, in the cells of a pyramid.

The cached descriptor has one row of votes per finest cell. With soft votes it has one more row, the image's
hard counts, which IDF needs.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np
from PIL.Image import Image

from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.errors import UnreadableImage, UsageError
from scenecli.features.base import Arrays, LearnedFeature
from scenecli.features.handmade.length import check_length
from scenecli.features.handmade.pyramid import LevelWeights, cell_count, finest_cells, pyramid_histograms
from scenecli.features.handmade.vocabulary import hard_votes, learn_vocabulary, nearest_words, soft_votes
from scenecli.features.resize import fit_within, size_within
from scenecli.progress import Progress

_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class VisualWordSettings:
    words: int = setting(200, "Size of the vocabulary", least=1, most=20_000)
    levels: int = setting(2, "Pyramid depth: 0 is a plain bag, 1 adds quadrants, 2 a 4×4 grid", least=0, most=6)
    level_weights: LevelWeights = setting(
        "pyramid", "Weigh the cells as the spatial pyramid does, or all alike", neutral=True
    )
    max_side: int = setting(500, "Larger photos are reduced to this many pixels a side", least=16, most=2000)
    assign: Literal["hard", "soft"] = setting("hard", "Vote for the nearest word, or share the vote among several")
    neighbours: int | Literal["all"] = setting(3, "Words that share a soft vote", least=1)
    idf: bool = setting(False, "Weigh down the words that most training photos contain")
    vocabulary: str | None = setting(None, "A run whose vocabulary to reuse")

    @property
    def voted_words(self) -> int:
        return self.words if self.neighbours == "all" else self.neighbours


class LocalDescriptors(NamedTuple):
    """`values` is float32 (n, dimensions), in either memory order. `x` and `y` are the centres in pixels: n values
    each, or a row and a column that broadcast to n."""

    values: np.ndarray
    x: np.ndarray
    y: np.ndarray


V = TypeVar("V", bound=VisualWordSettings)


class VisualWords(LearnedFeature[V]):
    """A subclass supplies the four abstract methods, which see images already reduced to `max_side`, and adds its
    own settings to `codebook_key` and `descriptor_key`."""

    kind = "histogram"
    # The most local descriptors that k-means sees, over all the training photos.
    sample_limit: ClassVar[int] = 250_000

    def __init__(self, settings: V, runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        if settings.assign == "soft" and settings.voted_words > settings.words:
            raise UsageError(f"neighbours={settings.neighbours} is more than words={settings.words}. Lower neighbours.")
        check_length(self.length(), "words or levels")

    @abstractmethod
    def local_descriptors(self, image: Image) -> LocalDescriptors:
        """The descriptors that vote."""

    @abstractmethod
    def grid_size(self, width: int, height: int) -> tuple[int, int]:
        """How many columns and rows of descriptors `local_descriptors` gives."""

    @abstractmethod
    def candidates(self, image: Image, rng: np.random.Generator) -> np.ndarray:
        """The float32 descriptors (n, dimensions) that the vocabulary may be learned from."""

    @abstractmethod
    def candidate_count(self, width: int, height: int) -> int:
        """How many rows `candidates` gives."""

    @property
    def least_side(self) -> int:
        return self.settings.max_side

    def length(self) -> int:
        return self.settings.words * cell_count(self.settings.levels)

    @staticmethod
    def lender(settings: V) -> str | None:
        return settings.vocabulary

    def layout(self) -> Arrays:
        return {"levels": np.array(self.settings.levels)}

    def codebook_key(self) -> dict[str, Any]:
        return {"words": self.settings.words, "max_side": self.settings.max_side}

    def descriptor_key(self) -> dict[str, Any]:
        s = self.settings
        key = {"words": s.words, "max_side": s.max_side, "levels": s.levels, "assign": s.assign}
        return key | ({"neighbours": s.voted_words} if s.assign == "soft" else {})

    def check_size(self, width: int, height: int) -> None:
        columns, rows = self.grid_size(*size_within(width, height, self.settings.max_side))
        side = 2**self.settings.levels
        if min(columns, rows) < side:
            raise UnreadableImage(
                f"{width}×{height} pixels give {columns}×{rows} local descriptors, "
                f"and levels={self.settings.levels} needs {side}×{side}"
            )

    def check_training(self, sizes: Sequence[tuple[int, int]]) -> None:
        counts = [self.candidate_count(*size_within(*size, self.settings.max_side)) for size in sizes]
        samples = sum(min(count, max(1, self.sample_limit // len(sizes))) for count in counts)
        if samples < self.settings.words:
            raise UsageError(
                f"words={self.settings.words} is more than the {samples:,} samples that the training photos give. "
                "Lower words, or add photos."
            )

    def sample(self, image: Image, photos: int, rng: np.random.Generator) -> np.ndarray:
        rows = self.candidates(fit_within(image, self.settings.max_side), rng)
        # Past `sample_limit` photos, only some of them give a row.
        share = self.sample_limit // photos or int(rng.random() < self.sample_limit / photos)
        return rows if len(rows) <= share else rows[rng.choice(len(rows), share, replace=False)]

    def learn(self, samples: np.ndarray, seed: int, progress: Progress) -> Arrays:
        return {"vocabulary": learn_vocabulary(samples, self.settings.words, seed, progress)}

    def describe(self, images: Sequence[Image], codebook: Arrays) -> np.ndarray:
        return np.stack([self._votes(fit_within(image, self.settings.max_side), codebook) for image in images])

    def word_map(self, image: Image, codebook: Arrays) -> np.ndarray:
        """The nearest word (rows, columns) of each local descriptor, in an image already reduced to `max_side`."""
        return self._nearest(image, codebook)[0].reshape(self.grid_size(*image.size)[::-1])

    def _descriptors_for(self, image: Image, codebook: Arrays) -> LocalDescriptors:
        """The local descriptors in the units of the codebook's vocabulary."""
        return self.local_descriptors(image)

    def _nearest(self, image: Image, codebook: Arrays) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each local descriptor's word, x and y."""
        values, x, y = self._descriptors_for(image, codebook)
        return nearest_words(values, codebook["vocabulary"]), x, y

    def _votes(self, image: Image, codebook: Arrays) -> np.ndarray:
        s = self.settings
        found, x, y = (self._nearest if s.assign == "hard" else self._descriptors_for)(image, codebook)
        cells = finest_cells(x, y, *image.size, s.levels).ravel()
        if s.assign == "hard":
            return hard_votes(found, cells, 4**s.levels, s.words)
        return np.vstack(soft_votes(found, codebook["vocabulary"], s.voted_words, cells, 4**s.levels))

    def fit(self, descriptors: np.ndarray) -> Arrays:
        if not self.settings.idf:
            return {}
        hard = descriptors[:, -1:] if self.settings.assign == "soft" else descriptors
        return {"idf": inverse_document_frequency(hard.max(axis=1) > 0)}

    def cell_histograms(self, descriptors: np.ndarray) -> np.ndarray:
        """Weighted (images, cells, words), before IDF."""
        s = self.settings
        return pyramid_histograms(descriptors[:, : 4**s.levels], s.levels, s.level_weights)

    def transform(self, descriptors: np.ndarray, fitted: Arrays) -> np.ndarray:
        vectors = np.empty((len(descriptors), self.length()), np.float32)
        for start in range(0, len(descriptors), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            histograms = self.cell_histograms(descriptors[rows])
            if self.settings.idf:
                histograms = reweigh(histograms, fitted["idf"])
            vectors[rows] = histograms.reshape(len(histograms), -1)
        return vectors


def inverse_document_frequency(contains: np.ndarray) -> np.ndarray:
    """log(images / images that contain the word), from booleans (images, words). A word in no image weighs 0."""
    frequency = contains.sum(axis=0)
    return np.where(frequency > 0, np.log(len(contains) / np.maximum(frequency, 1)), 0).astype(np.float32)


def reweigh(histograms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weigh the words of (images, cells, words) and renormalise. An image whose words all weigh 0 stays as it is."""
    weighed = histograms * weights
    totals = weighed.sum(axis=(1, 2), keepdims=True)
    return np.divide(weighed, totals, out=histograms.copy(), where=totals > 0)
