"""A backbone whose transformer blocks can be fine-tuned.

What fine-tuning learned is the backbone's codebook: the change to each tensor, under the name that timm's module gives
it. The pretrained file stays as it is, and every form of the network is read with the changes added.
"""

import copy
import hashlib
from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from scenecli.features.backbones.base import Backbone
from scenecli.features.base import Arrays, S
from scenecli.features.engines.network import Network
from scenecli.features.engines.transformer import Tensors, VisionTransformer


class Tunable(Backbone[S]):
    _changes: Arrays | None = None

    @property
    @abstractmethod
    def depth(self) -> int:
        """The number of blocks."""

    @abstractmethod
    def pretrained(self) -> Network:
        """Cheap: reads nothing."""

    def name_in_file(self, name: str) -> str:
        """What the file of weights calls the tensor of a block that timm calls `name`."""
        return name

    def using(self, codebook: Arrays) -> Self:
        if not codebook or codebook is self._changes:
            return self
        digest = hashlib.sha256()
        for name, change in sorted(codebook.items()):
            digest.update(name.encode() + change.tobytes())
        tuned = copy.copy(self)
        tuned._changes, tuned.tuning, tuned._runner = codebook, digest.hexdigest()[:32], None
        return tuned

    def network(self) -> Network:
        pretrained, changes = self.pretrained(), self._changes
        if not changes:
            return pretrained

        def module(weights: Path) -> Any:
            import torch

            assert pretrained.module
            made = pretrained.module(weights)
            for name, change in changes.items():
                parameter = made.get_parameter(name)
                parameter.data = parameter.data + torch.tensor(change)
            return made

        def transformer(tensors: Tensors) -> VisionTransformer:
            assert pretrained.transformer
            in_file = {self.name_in_file(name): change for name, change in changes.items()}
            return pretrained.transformer(lambda name: tensors(name) + in_file.get(name, 0))

        return replace(pretrained, module=module, transformer=transformer, tuning=self.tuning)
