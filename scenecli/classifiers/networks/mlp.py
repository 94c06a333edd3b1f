"""A network of fully connected layers only.

From m pixel values, through d hidden layers of w units, to c classes, it has
(m + 1)·w + (d − 1)·(w + 1)·w + (w + 1)·c parameters.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scenecli.classifiers.base import Layer
from scenecli.classifiers.networks.base import Network, fully_connected_layers
from scenecli.classifiers.networks.settings import MOST_HIDDEN_LAYERS, NetworkSettings
from scenecli.config.settings import setting

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class MlpSettings(NetworkSettings):
    depth: int = setting(2, "Hidden layers; 0 is softmax regression on the pixels.", least=0, most=MOST_HIDDEN_LAYERS)
    width: int = setting(256, "Units in each hidden layer.", least=1, most=65_536)
    dropout: float = setting(0.2, "Share of the hidden units silenced in each step.", least=0, most=0.95)


class Mlp(Network[MlpSettings]):
    Settings = MlpSettings

    def layers(self) -> list[Layer]:
        hidden = [self.settings.width] * self.settings.depth
        dense = fully_connected_layers(math.prod(self.task.shape), hidden, len(self.task.classes))
        return [Layer("pixels", "input", self.task.shape, 0), *dense]

    def build(self) -> "torch.nn.Sequential":
        from torch import nn

        from scenecli.classifiers.networks.training import fully_connected

        hidden = [self.settings.width] * self.settings.depth
        inputs = math.prod(self.task.shape)
        return nn.Sequential(*fully_connected(inputs, hidden, len(self.task.classes), self.settings.dropout))
