"""What the pretrained networks share: weights, loading, precision, and the transform.

The transform is (d − mean of the training descriptors) / its length.
"""

import contextlib
import json
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from PIL.Image import Image

from scenecli.config.hardware import NumberFormat, device_name, number_format
from scenecli.errors import SceneError
from scenecli.features.backbones.weights import TENSORS, Weights
from scenecli.features.base import Arrays, Feature, S
from scenecli.features.unit import unit_rows
from scenecli.progress import Progress

# A batch of standardised float32 pixels, shaped (photos, height, width, 3), in; one float32 row per photo out.
Network = Callable[[np.ndarray], np.ndarray]

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)

# The latest networks stay loaded, so that a shell's next command starts warm.
_KEPT = 3
_loaded: dict[str, Network] = {}
_loading = threading.Lock()


class Backbone(Feature[S]):
    kind = "signed"
    offers_int8: ClassVar[bool] = False
    _network: Network | None = None

    @property
    @abstractmethod
    def repository(self) -> str:
        """The weights' name on the hub."""

    @abstractmethod
    def network_key(self) -> dict[str, Any]:
        """As JSON, the settings that shape the descriptor."""

    @abstractmethod
    def pixels(self, image: Image) -> np.ndarray:
        """The network's input for one photo."""

    @abstractmethod
    def build(self, tensors: Path, progress: Progress) -> Network:
        """The network in `self.precision`, from a safetensors file."""

    @property
    def precision(self) -> NumberFormat:
        return number_format(self.runtime, self.offers_int8)

    @property
    def weights(self) -> Weights:
        return Weights(self.repository, self.runtime.weights)

    def descriptor_key(self) -> dict[str, Any]:
        return {**self.network_key(), "precision": self.precision}

    def weights_id(self, progress: Progress) -> str:
        return self.weights.sha256(progress)

    def weight_files(self) -> dict[str, Path]:
        return {f"{self.repository}/{TENSORS}": self.weights.file(Progress())}

    def load(self, progress: Progress) -> None:
        if self._network is not None:
            return
        with _loading:
            key = json.dumps([self.weights_id(progress), self.descriptor_key(), device_name(self.runtime)])
            tensors = self.weights.file(progress)
            with self.reading(tensors):
                self._network = _loaded.pop(key, None) or self.build(tensors, progress)
            _loaded[key] = self._network
            if len(_loaded) > _KEPT:
                del _loaded[next(iter(_loaded))]

    def describe(self, images: Sequence[Image], codebook: Arrays) -> np.ndarray:
        self.load(Progress())
        assert self._network is not None
        with self._within_memory():
            descriptors = self._network(np.stack([self.pixels(image) for image in images]))
        if not np.isfinite(descriptors).all():
            raise SceneError(f"{self.repository} overflowed in {self.precision}. Use --precision float32.")
        return descriptors

    def fit(self, descriptors: np.ndarray) -> Arrays:
        return {"mean": descriptors.mean(axis=0, dtype=np.float64).astype(np.float32)}

    def transform(self, descriptors: np.ndarray, fitted: Arrays) -> np.ndarray:
        return unit_rows(descriptors - fitted["mean"])

    @contextlib.contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Explain a failure to make a network of this file."""
        from safetensors import SafetensorError

        try:
            with self._within_memory():
                yield
        except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
            cause = " ".join(str(error).split())[:120]
            raise SceneError(
                f"Could not load {self.repository} from {path.resolve()} ({cause}). "
                "If that file is damaged, delete it and run again."
            ) from error

    @contextlib.contextmanager
    def _within_memory(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # torch and ONNX Runtime report a failed allocation under their general error types.
            signs = ("out of memory", "allocate memory", "bad_alloc", "not enough memory")
            if isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs):
                raise SceneError(
                    f"Too little memory on the {device_name(self.runtime).upper()} for {self.repository}. "
                    "Close other programs, or choose a smaller model or size; finished work is kept."
                ) from error
            raise


def standardise(image: Image | np.ndarray, mean: Sequence[float], std: Sequence[float]) -> np.ndarray:
    """(level/255 − mean) / std per channel, shaped (height, width, 3)."""
    levels = np.asarray(image)
    height, width, _ = levels.shape
    # Whole rows at a time: NumPy broadcasts slowly over an axis of three.
    gain = np.tile(1 / (255 * np.array(std, np.float32)), width)
    offset = np.tile(np.array(mean, np.float32) / np.array(std, np.float32), width)
    return (levels.reshape(height, -1) * gain - offset).reshape(levels.shape)
