"""A backbone cut in two: the frozen blocks, which run once for each photo, and the blocks that are trained."""

import copy
from typing import Any

import torch

from scenecli.config.hardware import device_name, float_format
from scenecli.features.backbones.tunable import Tunable
from scenecli.features.base import TextFeature
from scenecli.features.engines.network import Runner
from scenecli.features.engines.torch_network import TorchNetwork
from scenecli.progress import Progress


def frozen_half(backbone: Tunable[Any], blocks: int) -> Runner:
    """From pixels to the tokens that the last `blocks` read, the class token first."""
    module = _module(backbone)
    module.blocks, module.norm = module.blocks[:-blocks], torch.nn.Identity()
    runtime = backbone.runtime
    return TorchNetwork(module, type(module).forward_features, device_name(runtime), float_format(runtime))


class TrainedHalf(torch.nn.Module):
    """From tokens to descriptors. The patch tokens may be any few of a photo's, since each carries its position."""

    def __init__(self, backbone: Tunable[Any], blocks: int) -> None:
        super().__init__()
        self.module = _module(backbone).requires_grad_(False)
        # A slice keeps the blocks' numbers, and so their tensors' names.
        self.module.blocks = self.module.blocks[-blocks:].requires_grad_(True)
        self.module.forward_features = lambda tokens, **_: self.module.norm(self.module.blocks(tokens))
        self._pool = backbone.pretrained().forward
        self._unit = isinstance(backbone, TextFeature)
        self._pretrained = copy.deepcopy(self.trained())

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        descriptors = self._pool(self.module, tokens).float()
        return torch.nn.functional.normalize(descriptors) if self._unit else descriptors

    def trained(self) -> dict[str, torch.nn.Parameter]:
        return {name: tensor for name, tensor in self.module.named_parameters() if tensor.requires_grad}

    def changes(self) -> dict[str, Any]:
        """They are small beside the weights, so 16 bits hold them closely."""
        now = self.trained()
        return {name: (now[name].cpu() - before).detach().half().numpy() for name, before in self._pretrained.items()}


def _module(backbone: Tunable[Any]) -> Any:
    make, path = backbone.pretrained().module, backbone.weights.file(Progress())
    assert make
    with backbone.reading(path):
        return make(path)
