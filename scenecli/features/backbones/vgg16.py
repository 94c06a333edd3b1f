"""VGG-16 (Simonyan and Zisserman, 2015) with torchvision's ImageNet weights: fc7, the second linear layer."""

import functools
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from PIL.Image import Resampling

from scenecli.config.settings import setting
from scenecli.features.backbones.base import IMAGENET_MEAN, IMAGENET_STD, Backbone
from scenecli.features.base import Arrays
from scenecli.features.engines import numpy_layers
from scenecli.features.engines.network import Framing, Layer, Network, open_tensors
from scenecli.features.engines.transformer import Tensors

SIDE = 224
_CONVOLUTIONS_PER_STAGE = (2, 2, 3, 3, 3)
_CONVOLUTION_PLACES = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
_LINEAR_NAMES = {"pre_logits.fc1": "classifier.0", "pre_logits.fc2": "classifier.3"}


@dataclass(frozen=True)
class Vgg16Settings:
    relu: bool = setting(True, "Take fc7 after its ReLU")
    engine: Literal["torch", "numpy"] = setting("torch", "torchvision's model, or the same layers written in NumPy")
    normalize: bool = setting(True, "Centre fc7 and give it unit length; false leaves it as it comes", neutral=True)


class Vgg16(Backbone[Vgg16Settings]):
    """The descriptor is fc7 before its ReLU, so that changing `relu` or `normalize` recomputes nothing."""

    Settings = Vgg16Settings
    repository = "timm/vgg16.tv_in1k"
    least_side = SIDE
    batch_size = 4

    def length(self) -> int:
        return 4096

    def network_key(self) -> dict[str, Any]:
        return {"engine": self.settings.engine}

    @property
    def framing(self) -> Framing:
        return Framing((SIDE, SIDE), Resampling.BILINEAR, IMAGENET_MEAN, IMAGENET_STD)

    def network(self) -> Network:
        stock = Network(module=lambda weights: torch_module(read_parameters(open_tensors(weights))))
        if self.settings.engine == "numpy":
            return replace(stock, layers=lambda tensors: numpy_network(read_parameters(tensors)).values())
        return stock

    def fit(self, descriptors: np.ndarray) -> Arrays:
        return super().fit(self._fc7(descriptors))

    def transform(self, descriptors: np.ndarray, fitted: Arrays) -> np.ndarray:
        fc7 = self._fc7(descriptors)
        return super().transform(fc7, fitted) if self.settings.normalize else fc7

    def _fc7(self, descriptors: np.ndarray) -> np.ndarray:
        return numpy_layers.relu(descriptors) if self.settings.relu else descriptors


def read_parameters(tensors: Tensors) -> Arrays:
    """Up to fc7, under torchvision's names. The hub's file holds the linear layers as convolutions."""
    names = [f"features.{place}.{kind}" for place in _CONVOLUTION_PLACES for kind in ("weight", "bias")]
    parameters = {name: tensors(name) for name in names}
    for theirs, ours in _LINEAR_NAMES.items():
        parameters[f"{ours}.bias"] = bias = tensors(f"{theirs}.bias")
        parameters[f"{ours}.weight"] = tensors(f"{theirs}.weight").reshape(len(bias), -1)
    return parameters


def torch_module(parameters: Arrays) -> Any:
    """torchvision's model, cut after fc7."""
    import torchvision

    from scenecli.features.engines.torch_network import filled_module

    def make() -> Any:
        module = torchvision.models.vgg16()
        del module.classifier[4:]
        return module

    return filled_module(make, parameters)


def numpy_network(parameters: Arrays) -> dict[str, Layer]:
    """The layers up to fc7, in order and without dropout, in the parameters' precision."""
    layers: dict[str, Layer] = {}

    def linear(name: str) -> Layer:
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
