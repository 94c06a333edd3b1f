"""DINOv2-small (Oquab et al., 2023): the class token joined with the mean patch token, after the final norm."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image, Resampling

from scenecli.errors import UsageError
from scenecli.features.backbone import IMAGENET_MEAN, IMAGENET_STD, Backbone, Network, standardise
from scenecli.features.resize import squash
from scenecli.hardware import torch_device
from scenecli.progress import Progress
from scenecli.runtime import Runtime
from scenecli.settings import setting

MODEL = "vit_small_patch14_dinov2.lvd142m"
PATCH = 14
WIDTH = 384


@dataclass(frozen=True)
class Dinov2Settings:
    size: int = setting(168, "Side of the square that a photo is squashed to, a multiple of 14", least=28, most=1036)


class Dinov2(Backbone[Dinov2Settings]):
    Settings = Dinov2Settings
    repository = f"timm/{MODEL}"

    def __init__(self, settings: Dinov2Settings, runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        if settings.size % PATCH:
            nearest = round(settings.size / PATCH) * PATCH
            raise UsageError(f"size must be a multiple of {PATCH}, such as {nearest}, not {settings.size}.")

    @property
    def least_side(self) -> int:
        return self.settings.size

    def length(self) -> int:
        return 2 * WIDTH

    def network_key(self) -> dict[str, Any]:
        return {"size": self.settings.size}

    def pixels(self, image: Image) -> np.ndarray:
        return standardise(squash(image, self.settings.size, Resampling.BICUBIC), IMAGENET_MEAN, IMAGENET_STD)

    def build(self, tensors: Path, progress: Progress) -> Network:
        import torch

        from scenecli.features.torch_network import TorchNetwork, timm_module

        module = timm_module(MODEL, tensors, img_size=self.settings.size)

        def forward(batch: torch.Tensor) -> torch.Tensor:
            tokens = module.forward_features(batch).float()
            return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)

        return TorchNetwork(module, forward, torch_device(self.runtime), self.precision)
