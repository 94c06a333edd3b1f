"""VGG-16 (Simonyan and Zisserman, 2015) with torchvision's ImageNet weights: fc7, the second linear layer."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL.Image import Image

from scenecli.config.hardware import NumberFormat, torch_device
from scenecli.config.settings import setting
from scenecli.features.backbones.base import IMAGENET_MEAN, IMAGENET_STD, Backbone, Network, standardise
from scenecli.features.base import Arrays
from scenecli.features.engines import numpy_layers
from scenecli.features.resize import squash
from scenecli.progress import Progress

SIDE = 224
_CONVOLUTIONS_PER_STAGE = (2, 2, 3, 3, 3)
_LINEAR_NAMES = {"pre_logits.fc1": "classifier.0", "pre_logits.fc2": "classifier.3"}


@dataclass(frozen=True)
class Vgg16Settings:
    relu: bool = setting(True, "Take fc7 after its ReLU")
    engine: Literal["torch", "numpy"] = setting("torch", "torchvision's model, or the same layers written in NumPy")


class Vgg16(Backbone[Vgg16Settings]):
    """The descriptor is fc7 before its ReLU, so that changing `relu` recomputes nothing."""

    Settings = Vgg16Settings
    repository = "timm/vgg16.tv_in1k"
    least_side = SIDE
    batch_size = 4

    @property
    def precision(self) -> NumberFormat:
        return "float32" if self.settings.engine == "numpy" else super().precision

    def length(self) -> int:
        return 4096

    def network_key(self) -> dict[str, Any]:
        return {"engine": self.settings.engine}

    def pixels(self, image: Image) -> np.ndarray:
        return standardise(squash(image, SIDE), IMAGENET_MEAN, IMAGENET_STD)

    def build(self, tensors: Path, progress: Progress) -> Network:
        parameters = read_parameters(tensors)
        if self.settings.engine == "numpy":
            layers = numpy_network(parameters).values()
            return lambda pixels: functools.reduce(lambda values, layer: layer(values), layers, pixels)
        from scenecli.features.engines.torch_network import TorchNetwork

        module = torch_module(parameters)
        return TorchNetwork(module, module, torch_device(self.runtime), self.precision)

    def fit(self, descriptors: np.ndarray) -> Arrays:
        return super().fit(self._fc7(descriptors))

    def transform(self, descriptors: np.ndarray, fitted: Arrays) -> np.ndarray:
        return super().transform(self._fc7(descriptors), fitted)

    def _fc7(self, descriptors: np.ndarray) -> np.ndarray:
        return numpy_layers.relu(descriptors) if self.settings.relu else descriptors


def read_parameters(tensors: Path) -> Arrays:
    """Up to fc7, under torchvision's names. The hub's file holds the linear layers as convolutions."""
    from safetensors.numpy import load_file

    stored = load_file(tensors)
    parameters = {name: values for name, values in stored.items() if name.startswith("features.")}
    for theirs, ours in _LINEAR_NAMES.items():
        parameters[f"{ours}.bias"] = bias = stored[f"{theirs}.bias"]
        parameters[f"{ours}.weight"] = stored[f"{theirs}.weight"].reshape(len(bias), -1)
    return parameters


def torch_module(parameters: Arrays) -> Any:
    """torchvision's model, cut after fc7."""
    import torch
    import torchvision

    with torch.device("meta"):
        module = torchvision.models.vgg16()
    del module.classifier[4:]
    module.load_state_dict({name: torch.from_numpy(values) for name, values in parameters.items()}, assign=True)
    return module.eval()


def numpy_network(parameters: Arrays) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    """The layers up to fc7, in order and without dropout, in the parameters' precision."""
    layers: dict[str, Callable[[np.ndarray], np.ndarray]] = {}

    def linear(name: str) -> Callable[[np.ndarray], np.ndarray]:
        weight, bias = parameters[f"{name}.weight"], parameters[f"{name}.bias"]
        return functools.partial(numpy_layers.linear, weight=weight, bias=bias)

    for stage, convolutions in enumerate(_CONVOLUTIONS_PER_STAGE, 1):
        for step in range(1, convolutions + 1):
            name = f"features.{len(layers)}"
            kernels = np.ascontiguousarray(parameters[f"{name}.weight"].transpose(2, 3, 1, 0))
            bias = parameters[f"{name}.bias"]
            layers[f"conv{stage}_{step}"] = functools.partial(numpy_layers.convolve, kernels=kernels, bias=bias)
            layers[f"relu{stage}_{step}"] = numpy_layers.relu
        layers[f"pool{stage}"] = numpy_layers.max_pool
    return layers | {
        "flatten": numpy_layers.flatten,
        "fc6": linear("classifier.0"),
        "relu6": numpy_layers.relu,
        "fc7": linear("classifier.3"),
    }
