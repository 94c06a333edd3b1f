"""CLIP as it runs here, against timm's model of the image tower and a literal text tower, in float32 on the CPU."""

from collections.abc import Sequence

import numpy as np
from PIL.Image import Image, Resampling

from scenecli.config.runtime import Runtime
from scenecli.features.backbones.clip import MEAN, STD, Clip, ClipSettings
from scenecli.features.engines.network import open_tensors
from scenecli.features.engines.transformer import HEAD_WIDTH
from scenecli.features.unit import unit_rows
from scenecli.progress import Progress
from scenecli.reference.difference import Difference
from scenecli.reference.dinov2 import TOLERANCES

# Two begin alike, since the fast path shares the work of a common beginning.
TEXTS = ("a photo of a beach.", "a photo of a busy street at night.", "kitchen")


def check(image: Image, runtime: Runtime) -> list[Difference]:
    feature = Clip(ClipSettings(), runtime)
    precision = feature.engine.precision
    photo_gap = _gap(feature.describe([image], {}), stock_descriptors(feature, [image]))
    text_gap = _gap(feature.embed_text(TEXTS), literal_text_vectors(feature, TEXTS))
    return [
        Difference(f"clip photo in {precision}", "1 − cosine", photo_gap, TOLERANCES[precision]),
        Difference("clip texts in float32", "1 − cosine", text_gap, TOLERANCES["float32"]),
    ]


def stock_descriptors(feature: Clip, images: list[Image]) -> np.ndarray:
    import torch
    from torchvision import transforms

    size = (feature.architecture.side, feature.architecture.side)
    batch = torch.stack([transforms.ToTensor()(image.resize(size, Resampling.BICUBIC)) for image in images])
    with torch.inference_mode():
        return feature.module(feature.weights.file(Progress()))(transforms.Normalize(MEAN, STD)(batch)).numpy()


def literal_text_vectors(feature: Clip, texts: Sequence[str]) -> np.ndarray:
    """Each text alone, through torch's own layers."""
    import torch
    from torch.nn import functional

    tensors, tokenizer = open_tensors(feature.weights.file(Progress())), feature.tokenizer(Progress())

    def layer(start: str) -> tuple[torch.Tensor, torch.Tensor]:
        return torch.from_numpy(tensors(f"{start}weight")), torch.from_numpy(tensors(f"{start}bias"))

    def norm(rows: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(rows, rows.shape[1:], *layer(f"{name}."))

    table, vectors = tensors("token_embedding.weight"), []
    for text in texts:
        ids = tokenizer.encode(text).ids
        x = torch.from_numpy(table[ids] + tensors("positional_embedding")[: len(ids)])
        for depth in range(feature.architecture.text_depth):
            block = f"transformer.resblocks.{depth}"
            joined = functional.linear(norm(x, f"{block}.ln_1"), *layer(f"{block}.attn.in_proj_"))
            query, key, value = joined.view(len(ids), 3, -1, HEAD_WIDTH).permute(1, 2, 0, 3)
            heads = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
            x = x + functional.linear(heads.transpose(0, 1).flatten(1), *layer(f"{block}.attn.out_proj."))
            hidden = functional.linear(norm(x, f"{block}.ln_2"), *layer(f"{block}.mlp.c_fc."))
            x = x + functional.linear(hidden * torch.sigmoid(1.702 * hidden), *layer(f"{block}.mlp.c_proj."))
        vectors.append(norm(x, "ln_final")[-1].numpy() @ tensors("text_projection"))
    return np.array(vectors)


def _gap(ours: np.ndarray, theirs: np.ndarray) -> float:
    return float(np.square(unit_rows(ours) - unit_rows(theirs)).sum(axis=1).max() / 2)
