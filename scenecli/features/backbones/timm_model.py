"""Any pretrained model of timm: its pooled features before the classifier, after its own preprocessing."""

import functools
import json
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image, Resampling

from scenecli.config.settings import setting
from scenecli.errors import UsageError, unknown
from scenecli.features.backbones.base import Backbone, standardise
from scenecli.features.engines.network import LONGEST_STRIP, Framing, Network
from scenecli.user_cache import remembered


@dataclass(frozen=True)
class TimmSettings:
    model: str = setting("resnet18.a1_in1k", "The name of a pretrained model in timm")


@dataclass(frozen=True)
class ModelCard:
    """What timm knows of a model without its weights."""

    name: str
    repository: str
    length: int
    preprocessing: dict[str, Any]


class TimmModel(Backbone[TimmSettings]):
    Settings = TimmSettings
    batch_size = 4

    @functools.cached_property
    def card(self) -> ModelCard:
        """Kept on disk, because importing timm takes longer than training on cached descriptors."""
        name = self.settings.model
        key = [name, metadata.version("timm")]
        return ModelCard(**json.loads(remembered("timm", key, lambda: json.dumps(asdict(_look_up(name))).encode())))

    @property
    def repository(self) -> str:
        return self.card.repository

    @property
    def least_side(self) -> int:
        preprocessing = self.card.preprocessing
        return int(max(preprocessing["input_size"][1:]) / preprocessing["crop_pct"])

    def length(self) -> int:
        return self.card.length

    def network_key(self) -> dict[str, Any]:
        return {"model": self.card.name, **self.card.preprocessing}

    @property
    def framing(self) -> Framing:
        preprocessing = self.card.preprocessing
        _, height, width = preprocessing["input_size"]
        resampling = Resampling[preprocessing["interpolation"].upper()]
        mean, std, fit = preprocessing["mean"], preprocessing["std"], preprocessing["crop_mode"]
        return Framing((height, width), resampling, mean, std, fit, kept=preprocessing["crop_pct"])

    def pixels(self, image: Image) -> np.ndarray:
        preprocessing = self.card.preprocessing
        if preprocessing["crop_mode"] == "center":
            width, height = (min(side, LONGEST_STRIP * min(image.size)) for side in image.size)
            left, top = (image.width - width) // 2, (image.height - height) // 2
            image = image.crop((left, top, left + width, top + height))
        levels = np.asarray(self._resize_and_crop(image)).transpose(1, 2, 0)
        return standardise(levels, preprocessing["mean"], preprocessing["std"])

    def network(self) -> Network:
        return Network(module=self._module, forward=_pooled)

    def _module(self, weights: Path) -> Any:
        from scenecli.features.engines.torch_network import timm_module

        return timm_module(self.card.name, weights)

    @functools.cached_property
    def _resize_and_crop(self) -> Any:
        from timm.data import create_transform

        return create_transform(**self.card.preprocessing, normalize=False)


def _pooled(module: Any, batch: Any) -> Any:
    features = module(batch)
    # Image encoders that were trained with no classifier give a map of features.
    return features.mean(dim=(2, 3)) if features.ndim == 4 else features


def _look_up(name: str) -> ModelCard:
    """Only timm's own list is consulted, so a name cannot point at another's repository or at a file."""
    import timm
    import torch

    wanted = name.removeprefix("timm/")
    known = timm.list_pretrained()
    architectures = sorted({model.partition(".")[0] for model in known})
    if wanted not in known and wanted not in architectures:
        raise unknown("timm model", name, known if "." in wanted else architectures)
    source = timm.get_pretrained_cfg(wanted)
    if source is None or not source.hf_hub_id or source.input_size[0] != 3:
        raise UsageError(f"The hub has no weights of '{name}' for RGB photos. Choose another model.")
    full_name = ".".join(filter(None, [wanted.partition(".")[0], source.tag]))
    preprocessing = timm.data.resolve_data_config(pretrained_cfg=source.to_dict())
    # The meta device works out shapes, and allocates nothing.
    with torch.device("meta"):
        module = timm.create_model(full_name, num_classes=0).eval()
        length = _pooled(module, torch.zeros(1, *preprocessing["input_size"])).shape[1]
    return ModelCard(full_name, source.hf_hub_id, length, preprocessing)
