"""What the pretrained networks share: weights, loading, and the transform.

The transform is (d − mean of the training descriptors) / its length.
"""

import contextlib
import copy
import json
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from cachetools import LRUCache
from PIL.Image import Image

from scenecli.config.hardware import fallback_note, may_have_gpu
from scenecli.errors import SceneError
from scenecli.features.backbones.weights import TENSORS, Weights
from scenecli.features.base import Arrays, Feature, S
from scenecli.features.engines.device_faults import explained
from scenecli.features.engines.engine import Engine, choose_engine
from scenecli.features.engines.network import Framing, Network, Runner, WrongWeights
from scenecli.features.unit import unit_rows
from scenecli.progress import Progress

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
_LESS_MEMORY = "choose a smaller model or size"

# The latest networks stay loaded, so that a shell's next command starts warm.
_loaded: LRUCache[str, Runner] = LRUCache(maxsize=3)
_loading = threading.Lock()


class Backbone(Feature[S]):
    kind = "signed"
    tensors_name: ClassVar[str] = TENSORS
    _runner: Runner | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's workers pass features to each other. Each loads its own network, which cannot be sent."""
        return vars(self) | {"_runner": None}

    @property
    @abstractmethod
    def repository(self) -> str:
        """The weights' name on the hub."""

    @abstractmethod
    def network_key(self) -> dict[str, Any]:
        """As JSON, the settings that shape the descriptor."""

    @property
    @abstractmethod
    def framing(self) -> Framing:
        """How a photo becomes the network's input."""

    def pixels(self, image: Image) -> np.ndarray:
        """The network's input for one photo. This is for a `framing` that only squashes."""
        framing = self.framing
        return standardise(image.resize(framing.size[::-1], framing.resampling), framing.mean, framing.std)

    def descriptors_from(self, outputs: np.ndarray) -> np.ndarray:
        """What is left to do to the network's rows."""
        return outputs

    @abstractmethod
    def network(self) -> Network:
        """Cheap: reads nothing."""

    @property
    def engine(self) -> Engine:
        return choose_engine(self.network(), self.runtime)

    @property
    def engine_version(self) -> int:
        return self.engine.version

    @property
    def weights(self) -> Weights:
        wanted = dict(self.runtime.needed_weights).get(self.repository)
        return Weights(self.repository, self.runtime.weights, self.tensors_name, wanted)

    def descriptor_key(self) -> dict[str, Any]:
        return {**self.network_key(), "precision": self.engine.precision}

    def weights_id(self, progress: Progress) -> str:
        return self.weights.sha256(progress)

    def weight_files(self) -> dict[str, np.ndarray]:
        return {f"{self.repository}/{self.weights.tensors}": np.memmap(self.weights.file(Progress()), np.uint8, "r")}

    def device_note(self) -> str | None:
        return None if self.network().layers else fallback_note(self.runtime)

    def for_few_photos(self) -> Self:
        """int8 on the CPU has finished before torch is imported. Its descriptors are cached under their own key."""
        runtime = self.runtime
        # A model from before the kernels stays where it always ran, and so keeps its answers and its caches.
        free_to_choose = (runtime.device, runtime.precision) == ("auto", "auto") and runtime.own_kernels
        if not (free_to_choose and may_have_gpu() and self.network().transformer):
            return self
        on_cpu = copy.copy(self)
        on_cpu.runtime, on_cpu._runner = replace(runtime, device="cpu"), None
        return on_cpu

    def load(self, progress: Progress) -> None:
        if self._runner is not None:
            return
        engine = self.engine
        with _loading:
            key = [self.weights_id(progress), self.descriptor_key(), self.version]
            if engine.version > 1:
                key.append(engine.version)
            if engine.network.tuning:
                key.append(engine.network.tuning)
            name, path = json.dumps([key, engine.device]), self.weights.file(progress)
            if name not in _loaded:
                with self.reading(path, engine.device):
                    _loaded[name] = engine.start(path, key, progress)
            self._runner = _loaded[name]

    def describe(self, images: Sequence[Image], codebook: Arrays) -> np.ndarray:
        self.load(Progress())
        assert self._runner is not None
        with explained(self.engine.device, self.repository, _LESS_MEMORY):
            descriptors = self._runner(np.stack([self.pixels(image) for image in images]))
        if not np.isfinite(descriptors).all():
            raise SceneError(f"{self.repository} overflowed in {self.engine.precision}. Use --precision float32.")
        return self.descriptors_from(descriptors)

    def fit(self, descriptors: np.ndarray) -> Arrays:
        return {"mean": descriptors.mean(axis=0, dtype=np.float64).astype(np.float32)}

    def transform(self, descriptors: np.ndarray, fitted: Arrays) -> np.ndarray:
        return unit_rows(descriptors - fitted["mean"])

    @contextlib.contextmanager
    def reading(self, path: Path, device: str = "cpu") -> Iterator[None]:
        """Explain a file that is unreadable, or holds another network. Any other error is a bug, and passes."""
        from safetensors import SafetensorError

        try:
            with explained(device, self.repository, _LESS_MEMORY):
                yield
        except (SafetensorError, WrongWeights) as error:
            cause = " ".join(str(error).split())[:120]
            raise SceneError(
                f"Could not load {self.repository} from {path.resolve()} ({cause}). "
                "If that file is damaged, delete it and run again."
            ) from error


def standardise(image: Image | np.ndarray, mean: Sequence[float], std: Sequence[float]) -> np.ndarray:
    """(level/255 − mean) / std per channel, shaped (height, width, 3)."""
    levels = np.asarray(image)
    height, width, _ = levels.shape
    # Whole rows at a time: NumPy broadcasts slowly over an axis of three.
    gain = np.tile(1 / (255 * np.array(std, np.float32)), width)
    offset = np.tile(np.array(mean, np.float32) / np.array(std, np.float32), width)
    return (levels.reshape(height, -1) * gain - offset).reshape(levels.shape)
