"""What every feature offers. A photo passes up to three stages, and the first two are cached:

1. `sample` and `learn` make a codebook from the training photos (only a `LearnedFeature`). A fine-tuned backbone's
   codebook is the changes to its weights.
2. `describe` turns pixels into a descriptor: the dear step.
3. `fit` and `transform` turn descriptors into the classifier's vectors: the cheap step, saved with the model.

A module that defines a feature imports nothing heavier than NumPy and Pillow until work starts.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np
from PIL.Image import Image

from scenecli.config.runtime import Runtime
from scenecli.progress import Progress

Arrays = dict[str, np.ndarray]
# A histogram is never negative and sums to 1; counts are not scaled at all. Pixels stay uint8, (height, width, 3).
Kind = Literal["histogram", "counts", "signed", "pixels"]
S = TypeVar("S")


class Feature(ABC, Generic[S]):
    Settings: ClassVar[type]
    kind: Kind
    # What the numbers mean. Raising it makes every stored model of this feature refuse to load.
    version: ClassVar[int] = 1
    batch_size: int = 8
    # The hash of the changes that fine-tuning made to its weights.
    tuning: str | None = None

    def __init__(self, settings: S, runtime: Runtime) -> None:
        """Cheap: loads nothing. Raises UsageError for settings that contradict each other."""
        self.settings = settings
        self.runtime = runtime

    @property
    def engine_version(self) -> int:
        """How descriptors are computed. Raising it renews the cached ones, and stored models load as before."""
        return 1

    @property
    @abstractmethod
    def least_side(self) -> int:
        """The decoder may shrink a large photo, so long as its shorter side keeps this many pixels."""

    @abstractmethod
    def length(self) -> int:
        """The number of values in a transformed vector."""

    def vector_shape(self) -> tuple[int, ...]:
        """Of a transformed vector."""
        return (self.length(),)

    @staticmethod
    def lender(settings: S) -> str | None:
        """The run whose codebook these settings ask to reuse."""
        return None

    def using(self, codebook: Arrays) -> Self:
        """The feature to `load` for this codebook. That is another only where the codebook changes a network."""
        return self

    def layout(self) -> Arrays:
        """What another program needs to know, beside the codebook, to read exported vectors."""
        return {}

    @abstractmethod
    def descriptor_key(self) -> dict[str, Any]:
        """As JSON, all that shapes `describe`, apart from the codebook and the weights, and nothing else."""

    def check_size(self, width: int, height: int) -> None:
        """Raise UnreadableImage if these settings cannot describe a photo of this size."""
        return

    @property
    def repository(self) -> str | None:
        """The name of the pretrained weights on the hub, if there are any."""
        return None

    def weights_id(self, progress: Progress) -> str | None:
        """The hash of the pretrained weights, if there are any. Fetches them when they are not on disk."""
        return None

    def weight_files(self) -> dict[str, np.ndarray]:
        """The bytes of the weights that `describe` needs, by their file's place inside a `Runtime.weights` folder."""
        return {}

    def device_note(self) -> str | None:
        """What the user should hear about where `describe` runs."""
        return None

    def for_few_photos(self) -> Self:
        """The same feature, computed in the way that is quickest to start."""
        return self

    def load(self, progress: Progress) -> None:
        """Get ready to describe. Called before each round of `describe` calls, so a second call is free."""
        return

    @abstractmethod
    def describe(self, images: Sequence[Image], codebook: Arrays) -> np.ndarray:
        """One descriptor per upright RGB image that passed `check_size`, stacked; each independent of the others.

        Several threads call this at once, one per core, so it uses one core and releases the GIL.
        """

    def fit(self, descriptors: np.ndarray) -> Arrays:
        """Learn the transform from the training descriptors."""
        return {}

    def transform(self, descriptors: np.ndarray, fitted: Arrays) -> np.ndarray:
        """The classifier's float32 vectors (or pixels), row by row. Leaves `descriptors` unchanged."""
        return descriptors


class TextFeature(Feature[S]):
    """A feature with a text tower. Its descriptors have length 1, and texts are put in the same space."""

    # How texts are embedded. Raising it renews the cached vectors.
    text_version: ClassVar[int] = 1
    # The sentences that a class's name is put in, at {}.
    prompts: ClassVar[Sequence[str]] = ("a photo of a {}.",)

    @abstractmethod
    def embed_text(self, texts: Sequence[str], progress: Progress | None = None) -> np.ndarray:
        """One float32 unit vector per text. Its product with a descriptor is their cosine."""


class LearnedFeature(Feature[S]):
    """A feature that first learns a codebook, such as a vocabulary or a mixture, from the training photos."""

    @abstractmethod
    def codebook_key(self) -> dict[str, Any]:
        """As JSON, all the settings that shape `sample` and `learn`, and no others."""

    @abstractmethod
    def check_training(self, sizes: Sequence[tuple[int, int]]) -> None:
        """Raise UsageError if training photos of these widths and heights give too few samples."""

    @abstractmethod
    def sample(self, image: Image, photos: int, rng: np.random.Generator) -> np.ndarray:
        """This image's rows for `learn`: few enough that those of all the `photos` fit in memory. As `describe`,
        it runs on several threads."""

    @abstractmethod
    def learn(self, samples: np.ndarray, seed: int, progress: Progress) -> Arrays:
        """The codebook."""
