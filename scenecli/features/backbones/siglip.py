"""SigLIP 2 base (Tschannen et al., 2025): photos and texts as unit vectors in one space."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Resampling

from scenecli.features.backbones.two_towers import TwoTowers, token_table
from scenecli.features.engines.network import Framing, Network, open_tensors
from scenecli.features.engines.transformer import (
    HEAD_WIDTH,
    AttentionPool,
    Block,
    Linear,
    Tensors,
    VisionTransformer,
    normalise,
)
from scenecli.parallel import parallel_map

SIDE = 224
WIDTH = 768
DEPTH = 12
# timm's name for each layer, and Google's.
_MLP = {"mlp.fc1": "mlp.fc1", "mlp.fc2": "mlp.fc2"}
_LAYERS = {"norm1": "layer_norm1", "attn.proj": "self_attn.out_proj", "norm2": "layer_norm2"} | _MLP
_POOL_LAYERS = {"proj": "attention.out_proj", "norm": "layernorm"} | _MLP


@dataclass(frozen=True)
class SiglipSettings:
    pass


class Siglip(TwoTowers[SiglipSettings]):
    Settings = SiglipSettings
    repository = "google/siglip2-base-patch16-224"
    image_tower = "vision_model."
    least_side = SIDE
    batch_size = 4

    def length(self) -> int:
        return WIDTH

    def network_key(self) -> dict[str, Any]:
        return {}

    @property
    def framing(self) -> Framing:
        return Framing((SIDE, SIDE), Resampling.BILINEAR, mean=(0.5, 0.5, 0.5), std=(0.5, 0.5, 0.5))

    def text_rows(self, texts: Sequence[str], tokenizer: Any, weights: Path) -> np.ndarray:
        """A text is cut after 63 tokens."""
        tensors = open_tensors(weights)
        positions = tensors("text_model.embeddings.position_embedding.weight")
        embedding = token_table(weights, "text_model.embeddings.token_embedding.weight")
        blocks = _read_blocks(tensors, "text_model")
        head = Linear.read(tensors, "text_model.head").after_norm(tensors, "text_model.final_layer_norm")
        tokenizer.enable_truncation(len(positions))
        tokenizer.enable_padding(length=len(positions))

        def embed(text: str) -> np.ndarray:
            # The model was trained on lower case, and on texts padded to full length. It reads the last position.
            tokens = np.stack([embedding(token) for token in tokenizer.encode(text.lower()).ids]) + positions
            for block in blocks:
                tokens = block(tokens)
            return head(normalise(tokens[-1]))

        return np.array(list(parallel_map(embed, texts)), np.float32).reshape(len(texts), len(head.bias))

    def network(self) -> Network:
        return Network(module=_timm_tower, transformer=_transformer)


def _timm_tower(weights: Path) -> Any:
    """timm's model of the image tower, filled from Google's file, which names and splits the tensors otherwise."""
    from timm import create_model

    from scenecli.features.engines.torch_network import filled_module

    tensors = _image_tensors(open_tensors(weights))
    layers = {"patch_embed.proj": "embeddings.patch_embedding", "norm": "post_layernorm"}
    layers |= {f"attn_pool.{ours}": f"head.{theirs}" for ours, theirs in _POOL_LAYERS.items()}
    for depth in range(DEPTH):
        layers |= {f"blocks.{depth}.{ours}": f"encoder.layers.{depth}.{theirs}" for ours, theirs in _LAYERS.items()}
    state = {"pos_embed": tensors("embeddings.position_embedding.weight")[None]}
    state["attn_pool.latent"] = tensors("head.probe")
    for kind in ("weight", "bias"):
        state |= {f"{ours}.{kind}": tensors(f"{theirs}.{kind}") for ours, theirs in layers.items()}
        joined = tensors(f"head.attention.in_proj_{kind}")
        state[f"attn_pool.q.{kind}"], state[f"attn_pool.kv.{kind}"] = joined[:WIDTH], joined[WIDTH:]
        for depth in range(DEPTH):
            parts = [tensors(f"encoder.layers.{depth}.self_attn.{part}_proj.{kind}") for part in "qkv"]
            state[f"blocks.{depth}.attn.qkv.{kind}"] = np.concatenate(parts)
    shape: dict[str, Any] = {"embed_dim": WIDTH, "depth": DEPTH, "num_heads": WIDTH // HEAD_WIDTH, "num_classes": 0}
    return filled_module(lambda: create_model("vit_base_patch16_siglip_224", act_layer="gelu_tanh", **shape), state)


def _transformer(both_towers: Tensors) -> VisionTransformer:
    tensors = _image_tensors(both_towers)
    positions = tensors("embeddings.position_embedding.weight")
    joined = Linear(tensors("head.attention.in_proj_weight").T, tensors("head.attention.in_proj_bias"))
    query, key, value = joined.split(3)
    return VisionTransformer(
        embed=Linear.read(tensors, "embeddings.patch_embedding"),
        prefix=positions[:0],
        positions=positions,
        blocks=_read_blocks(both_towers, "vision_model"),
        last_norm=Linear.read_norm(tensors, "post_layernorm"),
        pool=AttentionPool(
            query=query(tensors("head.probe").ravel()),
            key=key,
            value=value,
            out=Linear.read(tensors, "head.attention.out_proj"),
            up=Linear.read(tensors, "head.mlp.fc1").after_norm(tensors, "head.layernorm"),
            down=Linear.read(tensors, "head.mlp.fc2"),
        ),
        # The first block amplifies channels that are 30 times fainter than the rest.
        delicate_blocks=1,
    )


def _image_tensors(tensors: Tensors) -> Tensors:
    return lambda name: tensors(f"vision_model.{name}")


def _read_blocks(tensors: Tensors, tower: str) -> list[Block]:
    def read(name: str) -> Block:
        def layer(part: str) -> Linear:
            return Linear.read(tensors, f"{name}.{part}")

        first_norm, second_norm = f"{name}.layer_norm1", f"{name}.layer_norm2"
        query, key, value = (layer(f"self_attn.{part}_proj").after_norm(tensors, first_norm) for part in "qkv")
        up = layer("mlp.fc1").after_norm(tensors, second_norm)
        return Block(query, key, value, layer("self_attn.out_proj"), up, layer("mlp.fc2"))

    return [read(f"{tower}.encoder.layers.{depth}") for depth in range(DEPTH)]
