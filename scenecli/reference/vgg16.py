"""The NumPy VGG-16 against torchvision's, in float64 on the real weights. Each runs from the pixels on its own."""

import numpy as np
from PIL.Image import Image

from scenecli.config.runtime import Runtime
from scenecli.features.backbones.vgg16 import Vgg16, Vgg16Settings, numpy_network, read_parameters, torch_module
from scenecli.features.base import Arrays
from scenecli.features.engines import numpy_layers
from scenecli.features.engines.network import open_tensors
from scenecli.progress import Progress
from scenecli.reference.difference import Difference

TOLERANCE = 1e-8


def check(image: Image, runtime: Runtime) -> list[Difference]:
    feature = Vgg16(Vgg16Settings(), runtime)
    path = feature.weights.file(Progress())
    with feature.reading(path):
        parameters = {name: values.astype(np.float64) for name, values in read_parameters(open_tensors(path)).items()}
        return compare_layers(feature.pixels(image)[None].astype(np.float64), parameters)


def compare_layers(pixels: np.ndarray, parameters: Arrays) -> list[Difference]:
    import torch

    module = torch_module(parameters)
    fc6, relu, _dropout, fc7 = module.classifier
    torch_layers = [*module.features, torch.nn.Flatten(), fc6, relu, fc7, relu]
    our_layers = numpy_network(parameters) | {"relu7": numpy_layers.relu}
    ours, theirs = pixels, torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous()
    differences = []
    with torch.inference_mode():
        for (name, our_layer), torch_layer in zip(our_layers.items(), torch_layers, strict=True):
            ours, theirs = our_layer(ours), torch_layer(theirs)
            gap = float(np.abs(np.moveaxis(ours, -1, 1) - theirs.numpy()).max())
            differences.append(Difference(f"vgg16 {name}", "largest difference", gap, TOLERANCE))
    return differences
