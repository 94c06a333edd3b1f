"""What the networks trained from scratch share, short of torch: limits and the list of layers."""

import math
import os
from abc import abstractmethod
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from scenecli.classifiers.base import Classifier, Fit, Layer, Task, Training
from scenecli.classifiers.networks.settings import NetworkSettings
from scenecli.classifiers.pairing import need_pixels
from scenecli.classifiers.tuning import stack_scores
from scenecli.config.runtime import Runtime
from scenecli.errors import UsageError
from scenecli.features.base import Arrays
from scenecli.progress import Progress

if TYPE_CHECKING:
    import torch

# Training keeps five float32 values for each parameter, and several for each output of a layer in a batch.
MOST_PARAMETERS = 100_000_000
MOST_BATCH_VALUES = 300_000_000


S = TypeVar("S", bound=NetworkSettings)


def fully_connected_layers(inputs: int, hidden: list[int], classes: int) -> list[Layer]:
    """A layer from m values to n has (m + 1)·n parameters."""
    names = [f"hidden {number}" for number in range(1, len(hidden) + 1)] + ["output"]
    layers = [Layer("flatten", "flatten", (inputs,), 0)]
    for name, before, after in zip(names, [inputs, *hidden], [*hidden, classes], strict=True):
        layers.append(Layer(name, "fully connected", (after,), (before + 1) * after))
    return layers


class Network(Classifier[S]):
    holdout_share = 0.15

    def __init__(self, settings: S, task: Task, runtime: Runtime) -> None:
        super().__init__(settings, task, runtime)
        need_pixels(type(self).__name__.lower(), task)
        layers = self.layers()
        if (parameters := sum(layer.parameters for layer in layers)) > MOST_PARAMETERS:
            raise UsageError(
                f"This network has {parameters:,} parameters; the limit is {MOST_PARAMETERS:,}. "
                "Lower size, width or depth."
            )
        if sum(math.prod(layer.shape) for layer in layers) * min(settings.batch_size, task.images) > MOST_BATCH_VALUES:
            raise UsageError("One batch of this network needs too much memory. Lower batch_size, size or width.")

    @property
    def remedy(self) -> str:
        return "Lower learning_rate, or raise epochs or width."

    @abstractmethod
    def build(self) -> "torch.nn.Sequential":
        """The untrained network, from (photos, 3, height, width) to logits."""

    def fit(self, training: Training, progress: Progress) -> Fit:
        progress.stage("Loading torch")
        # By default torch's threads spin while they wait, and training is ten times slower if a core is in other use.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        from scenecli.classifiers.networks.training import train

        return train(self.build, self.layers(), self.settings, self.runtime, training, progress)

    def scores(self, arrays: Arrays, vectors: np.ndarray) -> np.ndarray:
        from scenecli.classifiers.networks.training import predict

        return stack_scores(predict(self.build, self.settings, self.runtime, arrays, vectors), len(self.task.classes))
