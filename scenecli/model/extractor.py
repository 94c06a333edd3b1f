"""The one path from a file to its descriptor, which training, evaluating and classifying all take."""

import contextlib
import hashlib
import json
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL.Image import Image

from scenecli.errors import UnreadableImage
from scenecli.features.base import Arrays, Feature
from scenecli.images.arrays import picture_of
from scenecli.images.augment import view_of
from scenecli.images.decode import DECODER_VERSION, content_hash, decoded, file_behind, kept_side, normalise, read_file
from scenecli.images.rendering import Rendering
from scenecli.model.shared_pixels import SharedPixels
from scenecli.parallel import batched, cores, parallel_map
from scenecli.progress import Progress

# A batch is cut short once its decoded photos hold this many pixels.
BATCH_PIXELS = 12_000_000
# And a window, once the photos in it that a generator gave hold this many bytes.
WINDOW_BYTES = 200_000_000


class File(NamedTuple):
    """A path, and the content that it is known to hold."""

    path: str
    hash: str


# An error stands for a photo that was found unreadable as it was taken.
Input = File | str | os.PathLike[str] | bytes | Image | np.ndarray | UnreadableImage


def digest(description: Any) -> str:
    """The hash of a JSON value."""
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()


def identity(feature: Feature[Any]) -> dict[str, Any]:
    """What every cache key says about the code that made the entry."""
    return {"decoder": DECODER_VERSION, "feature": type(feature).__name__, "version": feature.version}


def content_of(source: Input) -> bytes | Image | np.ndarray:
    if isinstance(source, UnreadableImage):
        raise source
    if isinstance(source, bytes | Image | np.ndarray):
        return source
    data = read_file(source.path if isinstance(source, File) else os.fspath(source))
    if isinstance(source, File) and content_hash(data) != source.hash:
        raise UnreadableImage("it changed while the command ran")
    return data


def opened(source: Input, least_side: int, rendering: Rendering | None) -> contextlib.AbstractContextManager[Image]:
    """Upright sRGB pixels, counted against the threads' memory until the block ends. Open no other inside it."""
    content = content_of(source)
    content = content if isinstance(content, bytes) else _copy_of(content, rendering)
    return decoded(content, least_side, rendering) if isinstance(content, bytes) else contextlib.nullcontext(content)


def _copy_of(pixels: Image | np.ndarray, rendering: Rendering | None) -> bytes | Image:
    """A caller's pixels as upright sRGB, or else the file that they must be read from."""
    if isinstance(pixels, np.ndarray):
        return normalise(picture_of(pixels, rendering or Rendering()))
    return (rendering and file_behind(pixels, rendering)) or normalise(pixels, rendering)


def _bytes_held(photo: Input) -> int:
    return 4 * photo.width * photo.height if isinstance(photo, Image) else len(photo) if isinstance(photo, bytes) else 0


def open_image(source: Input, least_side: int, rendering: Rendering | None = None) -> Image:
    """One photo, to look at. With a model's `rendering`, it is as that model sees it."""
    with opened(source, least_side, rendering) as image:
        return image


@dataclass(frozen=True)
class Extractor:
    """A feature, with all that it needs to describe a photo."""

    method: str
    feature: Feature[Any]
    codebook: Arrays
    weights: str | None
    rendering: Rendering = field(default=Rendering(), kw_only=True)
    shared: SharedPixels | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "feature", self.feature.using(self.codebook))

    @cached_property
    def description(self) -> dict[str, Any]:
        """All that shapes an ordinary photo's descriptor, other than the photo and the view of it."""
        codebook = {name: hashlib.sha256(array.tobytes()).hexdigest() for name, array in self.codebook.items()}
        shaping = {"settings": self.feature.descriptor_key(), "codebook": codebook, "weights": self.weights}
        # Keys that name no engine version are those of the first.
        engine = {"engine": self.feature.engine_version} if self.feature.engine_version > 1 else {}
        return identity(self.feature) | shaping | engine

    @property
    def weight_hashes(self) -> dict[str, str]:
        """The SHA-256 of its pretrained weights, if it has any, by their name on the hub."""
        return {self.feature.repository: self.weights} if self.weights and self.feature.repository else {}

    def load(self, progress: Progress) -> None:
        self.feature.load(progress)

    def device_note(self) -> str | None:
        return self.feature.device_note()

    def window(self) -> int:
        """How many photos to have in hand at once, when they are streamed."""
        return 48 * cores()

    def windows(self, photos: Iterable[Input]) -> Iterator[list[Input]]:
        """A generator may reuse its buffer or close its file before the next photo, so each is copied as it comes."""
        if isinstance(photos, Sequence):
            yield from batched(photos, self.window())
            return
        window: list[Input] = []
        held, most = 0, self.window()
        for photo in photos:
            try:
                window.append(_copy_of(photo, self.rendering) if isinstance(photo, Image | np.ndarray) else photo)
            except UnreadableImage as error:
                window.append(error)
            held += _bytes_held(window[-1])
            if len(window) == most or held >= WINDOW_BYTES:
                yield window
                window, held = [], 0
        if window:
            yield window

    def describe_batch(self, sources: Sequence[Input], view: int = 0) -> list[np.ndarray | str]:
        """For each source, its descriptor or the reason why it has none."""
        images: list[Image] = []
        descriptors: list[np.ndarray] = []
        reasons = {}

        def describe_images() -> None:
            descriptors.extend(self.feature.describe(images, self.codebook) if images else ())
            images.clear()

        def take(source: Input) -> None:
            with self._opened(source) as image:
                image = view_of(image, view)
                self.feature.check_size(*image.size)
                images.append(image)
                if sum(each.width * each.height for each in images) >= BATCH_PIXELS:
                    describe_images()

        for place, source in enumerate(sources):
            try:
                take(source)
            except UnreadableImage as error:
                reasons[place] = str(error)
        describe_images()
        described = iter(descriptors)
        return [reasons[place] if place in reasons else next(described) for place in range(len(sources))]

    def _opened(self, source: Input) -> contextlib.AbstractContextManager[Image]:
        decode = partial(opened, source, self.feature.least_side, self.rendering)
        if self.shared is None or not isinstance(source, File | str | Path):
            return decode()
        return self.shared.opened((source, kept_side(self.feature.least_side), self.rendering), decode)

    def describe_all(self, sources: Sequence[Input], progress: Progress, view: int = 0) -> Iterator[np.ndarray | str]:
        """`describe_batch` on every core."""
        if not sources:
            return
        self.load(progress)
        size = min(self.feature.batch_size, math.ceil(len(sources) / cores()))
        for described in parallel_map(lambda batch: self.describe_batch(batch, view), batched(sources, size)):
            yield from described


def sharing(extractors: Sequence[Extractor], shared: SharedPixels) -> Sequence[Extractor]:
    """The same extractors, decoding each photo once between them. Clear `shared` after each window of photos."""
    return [replace(each, shared=shared) for each in extractors] if len(extractors) > 1 else extractors
