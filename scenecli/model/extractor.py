"""The one path from a file to its descriptor, which training, evaluating and classifying all take."""

import hashlib
import json
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from PIL.Image import Image

from scenecli.errors import UnreadableImage
from scenecli.features.base import Arrays, Feature
from scenecli.images.augment import view_of
from scenecli.images.decode import DECODER_VERSION, content_hash, decode, normalise, read_file
from scenecli.parallel import batched, cores, parallel_map
from scenecli.progress import Progress


class File(NamedTuple):
    """A path, and the content that it is known to hold."""

    path: str
    hash: str


Input = File | str | os.PathLike[str] | bytes | Image


def digest(description: Any) -> str:
    """The hash of a JSON value."""
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()


def identity(feature: Feature[Any]) -> dict[str, Any]:
    """What every cache key says about the code that made the entry."""
    return {"decoder": DECODER_VERSION, "feature": type(feature).__name__, "version": feature.version}


def content_of(source: Input) -> bytes | Image:
    if isinstance(source, bytes | Image):
        return source
    data = read_file(source.path if isinstance(source, File) else os.fspath(source))
    if isinstance(source, File) and content_hash(data) != source.hash:
        raise UnreadableImage("it changed while the command ran")
    return data


def open_image(source: Input, least_side: int) -> Image:
    """Upright sRGB pixels."""
    content = content_of(source)
    return normalise(content) if isinstance(content, Image) else decode(content, least_side)


@dataclass(frozen=True)
class Extractor:
    """A feature, with all that it needs to describe a photo."""

    method: str
    feature: Feature[Any]
    codebook: Arrays
    weights: str | None

    @cached_property
    def description(self) -> dict[str, Any]:
        """All that shapes a descriptor, other than the photo and the view of it."""
        codebook = {name: hashlib.sha256(array.tobytes()).hexdigest() for name, array in self.codebook.items()}
        shaping = {"settings": self.feature.descriptor_key(), "codebook": codebook, "weights": self.weights}
        # Keys that name no engine version are those of the first.
        engine = {"engine": self.feature.engine_version} if self.feature.engine_version > 1 else {}
        return identity(self.feature) | shaping | engine

    def load(self, progress: Progress) -> None:
        self.feature.load(progress)

    def window(self) -> int:
        """How many photos to have in hand at once, when they are streamed."""
        return 48 * cores()

    def describe_batch(self, sources: Sequence[Input], view: int = 0) -> list[np.ndarray | str]:
        """For each source, its descriptor or the reason why it has none."""
        images, reasons = [], {}
        for place, source in enumerate(sources):
            try:
                image = view_of(open_image(source, self.feature.least_side), view)
                self.feature.check_size(*image.size)
                images.append(image)
            except UnreadableImage as error:
                reasons[place] = str(error)
        described = iter(self.feature.describe(images, self.codebook) if images else ())
        return [reasons[place] if place in reasons else next(described) for place in range(len(sources))]

    def describe_all(self, sources: Sequence[Input], progress: Progress, view: int = 0) -> Iterator[np.ndarray | str]:
        """`describe_batch` on every core."""
        if not sources:
            return
        self.load(progress)
        size = min(self.feature.batch_size, math.ceil(len(sources) / cores()))
        for described in parallel_map(lambda batch: self.describe_batch(batch, view), batched(sources, size)):
            yield from described
