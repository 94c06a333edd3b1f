"""Stages of convolution and 2×2 max-pooling, then fully connected layers.

Stage i of d has w·g^(i−1) channels and halves the side, rounding down. A k×k convolution from m channels to n has
(k²·m + 1)·n parameters, whatever the size of the photo.

The ReLU follows the pooling: it commutes with the maximum, and then has a quarter as many values to treat. Batch
normalisation has no learned scale or shift, since the next layer can learn any. At g = 2, every stage after the first
costs about the same arithmetic.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scenecli.classifiers.base import Layer
from scenecli.classifiers.networks.base import Network, fully_connected_layers
from scenecli.classifiers.networks.settings import MOST_HIDDEN_LAYERS, NetworkSettings
from scenecli.config.settings import setting
from scenecli.errors import UsageError

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class CnnSettings(NetworkSettings):
    epochs: int = setting(20, "Passes over the training photos.", least=1, most=100_000)
    depth: int = setting(4, "Stages of convolution and pooling.", least=1, most=8)
    width: int = setting(16, "Channels in the first stage.", least=1, most=4096)
    growth: int = setting(2, "Each later stage has this many times the channels.", least=1, most=4, neutral=True)
    kernel: int = setting(3, "Side of the convolution kernels, an odd number.", least=1, most=31)
    batch_norm: bool = setting(True, "Normalise each stage's output over the batch.", neutral=True)
    hidden: int | tuple[int, ...] = setting(
        128, "Units in the hidden fully connected layer, or in each of several.", least=1, most=65_536
    )
    dropout: float = setting(0.2, "Share of the hidden units silenced in each step.", least=0, most=0.95)

    def __post_init__(self) -> None:
        if self.kernel % 2 == 0:
            raise UsageError(f"kernel must be odd, so that it has a centre. Use {self.kernel + 1}.")
        if len(self.hidden_layers) > MOST_HIDDEN_LAYERS:
            raise UsageError(f"hidden lists {len(self.hidden_layers):,} layers, and the limit is {MOST_HIDDEN_LAYERS}.")

    @property
    def filters(self) -> list[int]:
        """Of each stage."""
        return [self.width * self.growth**stage for stage in range(self.depth)]

    @property
    def hidden_layers(self) -> list[int]:
        return [self.hidden] if isinstance(self.hidden, int) else list(self.hidden)


class Cnn(Network[CnnSettings]):
    Settings = CnnSettings

    def layers(self) -> list[Layer]:
        height, width, channels = self.task.shape
        depth = self.settings.depth
        if min(height, width) < 2**depth:
            raise UsageError(f"depth={depth} needs size={2**depth} or more, not {height}. Lower depth or raise size.")
        layers = [Layer("pixels", "input", self.task.shape, 0)]
        for stage, filters in enumerate(self.settings.filters, 1):
            parameters = (self.settings.kernel**2 * channels + 1) * filters
            layers.append(Layer(f"convolution {stage}", "convolution", (height, width, filters), parameters))
            height, width, channels = height // 2, width // 2, filters
            layers.append(Layer(f"pool {stage}", "max-pool", (height, width, channels), 0))
        dense = fully_connected_layers(height * width * channels, self.settings.hidden_layers, len(self.task.classes))
        return layers + dense

    def build(self) -> "torch.nn.Sequential":
        from torch import nn

        from scenecli.classifiers.networks.training import fully_connected

        settings = self.settings
        stages: list[nn.Module] = []
        channels = self.task.shape[2]
        for filters in settings.filters:
            convolution = nn.Conv2d(channels, filters, settings.kernel, padding=settings.kernel // 2)
            # ReLU and the maximum commute, and after pooling there is a quarter as much to do.
            stages += [convolution, nn.MaxPool2d(2), nn.ReLU()]
            if settings.batch_norm:
                stages.append(nn.BatchNorm2d(filters, affine=False))
            channels = filters
        inputs = channels * math.prod(side >> settings.depth for side in self.task.shape[:2])
        dense = fully_connected(inputs, settings.hidden_layers, len(self.task.classes), settings.dropout)
        return nn.Sequential(*stages, *dense)
