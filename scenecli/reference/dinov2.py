"""DINOv2 as it runs here, against timm's stock model in float32 on the CPU."""

import numpy as np
from PIL.Image import Image, Resampling

from scenecli.config.runtime import Runtime
from scenecli.features.backbones.dinov2 import Dinov2, Dinov2Settings
from scenecli.features.unit import unit_rows
from scenecli.progress import Progress
from scenecli.reference.difference import Difference

TOLERANCES = {"float32": 1e-6, "float16": 1e-3, "bfloat16": 0.02, "int8": 0.02}


def check(image: Image, runtime: Runtime) -> list[Difference]:
    feature = Dinov2(Dinov2Settings(), runtime)
    ours = unit_rows(feature.describe([image], {}))
    gap = float(np.square(ours - unit_rows(stock_descriptors(feature, [image]))).sum() / 2)
    precision = feature.engine.precision
    return [Difference(f"dinov2 in {precision}", "1 − cosine", gap, TOLERANCES[precision])]


def stock_descriptors(feature: Dinov2, images: list[Image]) -> np.ndarray:
    import torch
    from torchvision import transforms

    size = feature.settings.size
    model = feature.module(feature.weights.file(Progress()))
    normalise = transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    batch = torch.stack([transforms.ToTensor()(image.resize((size, size), Resampling.BICUBIC)) for image in images])
    with torch.inference_mode():
        tokens = model.forward_features(normalise(batch))
    return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1).numpy()
