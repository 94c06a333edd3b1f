"""DINOv2-small (Oquab et al., 2023): the class token joined with the mean patch token, after the final norm."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Resampling, fromarray

from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.errors import UsageError
from scenecli.features.backbones.base import IMAGENET_MEAN, IMAGENET_STD
from scenecli.features.backbones.tunable import Tunable
from scenecli.features.engines.network import Framing, Network
from scenecli.features.engines.transformer import Block, Linear, Tensors, VisionTransformer
from scenecli.features.resize import squash

MODEL = "vit_small_patch14_dinov2.lvd142m"
PATCH = 14
WIDTH = 384
DEPTH = 12


@dataclass(frozen=True)
class Dinov2Settings:
    size: int = setting(168, "Side of the square that a photo is squashed to, a multiple of 14", least=28, most=1036)


class Dinov2(Tunable[Dinov2Settings]):
    Settings = Dinov2Settings
    repository = f"timm/{MODEL}"
    batch_size = 12
    depth = DEPTH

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

    @property
    def framing(self) -> Framing:
        return Framing((self.settings.size, self.settings.size), Resampling.BICUBIC, IMAGENET_MEAN, IMAGENET_STD)

    def pretrained(self) -> Network:
        return Network(module=self.module, forward=_class_token_and_mean, transformer=self._transformer)

    def module(self, weights: Path) -> Any:
        from scenecli.features.engines.torch_network import timm_module

        return timm_module(MODEL, weights, img_size=self.settings.size)

    def _transformer(self, tensors: Tensors) -> VisionTransformer:
        side = self.settings.size // PATCH
        shares = np.zeros((2, 1 + side**2), np.float32)
        shares[0, 0], shares[1, 1:] = 1, 1 / side**2
        return VisionTransformer(
            embed=Linear.read(tensors, "patch_embed.proj"),
            prefix=tensors("cls_token")[0],
            positions=_resize_positions(tensors("pos_embed")[0], side),
            blocks=[_read_block(tensors, f"blocks.{depth}") for depth in range(DEPTH)],
            last_norm=Linear.read_norm(tensors, "norm"),
            pool=shares,
        )


def _class_token_and_mean(module: Any, batch: Any) -> Any:
    import torch

    tokens = module.forward_features(batch).float()
    return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)


def _read_block(tensors: Tensors, name: str) -> Block:
    query, key, value = Linear.read(tensors, f"{name}.attn.qkv").after_norm(tensors, f"{name}.norm1").split(3)
    return Block(
        query,
        key,
        value,
        out=Linear.read(tensors, f"{name}.attn.proj").scaled(tensors(f"{name}.ls1.gamma")),
        up=Linear.read(tensors, f"{name}.mlp.fc1").after_norm(tensors, f"{name}.norm2"),
        down=Linear.read(tensors, f"{name}.mlp.fc2").scaled(tensors(f"{name}.ls2.gamma")),
    )


def _resize_positions(positions: np.ndarray, side: int) -> np.ndarray:
    """The class token's position, then the grid at another side. Pillow's bicubic is timm's antialiased one."""
    trained = math.isqrt(len(positions) - 1)
    planes = positions[1:].T.reshape(-1, trained, trained)
    resized = [np.asarray(squash(fromarray(plane), side, Resampling.BICUBIC)).ravel() for plane in planes]
    return np.concatenate([positions[:1], np.stack(resized, axis=1)])
