"""Stages of convolution and 2×2 max-pooling, then fully connected layers.

Stage i of d has w·2^(i−1) channels and halves the side, rounding down. A k×k convolution from m channels to n has
(k²·m + 1)·n parameters, whatever the size of the photo.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scenecli.classifiers.base import Layer
from scenecli.classifiers.networks.base import Network, fully_connected_layers
from scenecli.classifiers.networks.settings import NetworkSettings
from scenecli.config.settings import setting
from scenecli.errors import UsageError

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class CnnSettings(NetworkSettings):
    epochs: int = setting(20, "Passes over the training photos.", least=1, most=100_000)
    depth: int = setting(4, "Stages of convolution and pooling.", least=1, most=8)
    width: int = setting(16, "Channels in the first stage; each later stage has twice as many.", least=1, most=4096)
    kernel: int = setting(3, "Side of the convolution kernels, an odd number.", least=1, most=31)
    hidden: int = setting(128, "Units in the hidden fully connected layer.", least=1, most=65_536)
    dropout: float = setting(0.2, "Share of the hidden units silenced in each step.", least=0, most=0.95)

    def __post_init__(self) -> None:
        if self.kernel % 2 == 0:
            raise UsageError(f"kernel must be odd, so that it has a centre. Use {self.kernel + 1}.")


class Cnn(Network[CnnSettings]):
    Settings = CnnSettings

    def layers(self) -> list[Layer]:
        height, width, channels = self.task.shape
        depth = self.settings.depth
        if min(height, width) < 2**depth:
            raise UsageError(f"depth={depth} needs size={2**depth} or more, not {height}. Lower depth or raise size.")
        layers = [Layer("pixels", "input", self.task.shape, 0)]
        for stage in range(1, depth + 1):
            filters = self.settings.width * 2 ** (stage - 1)
            parameters = (self.settings.kernel**2 * channels + 1) * filters
            layers.append(Layer(f"convolution {stage}", "convolution", (height, width, filters), parameters))
            height, width, channels = height // 2, width // 2, filters
            layers.append(Layer(f"pool {stage}", "max-pool", (height, width, channels), 0))
        dense = fully_connected_layers(height * width * channels, [self.settings.hidden], len(self.task.classes))
        return layers + dense

    def build(self) -> "torch.nn.Sequential":
        from torch import nn

        from scenecli.classifiers.networks.training import fully_connected

        settings = self.settings
        stages: list[nn.Module] = []
        channels = self.task.shape[2]
        for stage in range(settings.depth):
            filters = settings.width * 2**stage
            convolution = nn.Conv2d(channels, filters, settings.kernel, padding=settings.kernel // 2)
            # ReLU and the maximum commute, and after pooling there is a quarter as much to do.
            stages += [convolution, nn.MaxPool2d(2), nn.ReLU(), nn.BatchNorm2d(filters, affine=False)]
            channels = filters
        inputs = channels * math.prod(side >> settings.depth for side in self.task.shape[:2])
        dense = fully_connected(inputs, [settings.hidden], len(self.task.classes), settings.dropout)
        return nn.Sequential(*stages, *dense)
