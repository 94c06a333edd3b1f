"""CLIP (Radford et al., 2021), from open_clip's checkpoints: photos and texts as unit vectors in one space."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from PIL.Image import Resampling

from scenecli.config.runtime import Runtime
from scenecli.config.settings import setting
from scenecli.errors import unknown
from scenecli.features.backbones.tunable import Tunable
from scenecli.features.backbones.two_towers import TwoTowers, token_table
from scenecli.features.engines.causal_text import CausalText
from scenecli.features.engines.network import Framing, Network, open_tensors
from scenecli.features.engines.transformer import HEAD_WIDTH, Activation, Block, Linear, Tensors, VisionTransformer
from scenecli.progress import Progress

MEAN = (0.48145466, 0.4578275, 0.40821073)
STD = (0.26862954, 0.26130258, 0.27577711)
EPSILON = 1e-5
# timm's name for each layer of a block, and open_clip's.
_LAYERS = {
    "norm1": "ln_1",
    "attn.proj": "attn.out_proj",
    "norm2": "ln_2",
    "mlp.fc1": "mlp.c_fc",
    "mlp.fc2": "mlp.c_proj",
}


@dataclass(frozen=True)
class Architecture:
    """What must be known of a model before its weights are at hand."""

    activation: Activation
    side: int = 224
    depth: int = 12
    text_depth: int = 12
    length: int = 512


DEFAULT_MODEL = "timm/vit_base_patch32_clip_224.openai"
MODELS = {
    DEFAULT_MODEL: Architecture("quick_gelu"),
    "timm/vit_base_patch16_clip_224.openai": Architecture("quick_gelu"),
    "timm/vit_large_patch14_clip_224.openai": Architecture("quick_gelu", depth=24, length=768),
    "timm/vit_base_patch32_clip_256.datacompxl": Architecture("gelu", side=256),
}


@dataclass(frozen=True)
class ClipSettings:
    model: str = setting(DEFAULT_MODEL, "The weights' name on the hub; docs/backbones.md lists them")


class Clip(TwoTowers[ClipSettings], Tunable[ClipSettings]):
    Settings = ClipSettings
    tensors_name = "open_clip_model.safetensors"
    image_tower = "visual."
    batch_size = 12
    prompts = (
        "a photo of a {}.",
        "a low resolution photo of a {}.",
        "a photo taken in a {}.",
        "a scene of a {}.",
        "a picture of a {}, a type of place.",
        "an aerial view of a {}.",
    )

    def __init__(self, settings: ClipSettings, runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        if settings.model not in MODELS:
            raise unknown("CLIP model", settings.model, MODELS)
        self.architecture = MODELS[settings.model]

    @property
    def repository(self) -> str:
        return self.settings.model

    @property
    def least_side(self) -> int:
        return self.architecture.side

    @property
    def depth(self) -> int:
        return self.architecture.depth

    def length(self) -> int:
        return self.architecture.length

    def network_key(self) -> dict[str, Any]:
        return {"model": self.settings.model}

    @property
    def framing(self) -> Framing:
        return Framing((self.architecture.side, self.architecture.side), Resampling.BICUBIC, MEAN, STD)

    def pretrained(self) -> Network:
        return Network(module=self.module, transformer=self._transformer)

    def name_in_file(self, name: str) -> str:
        return _names_in_file(self.depth)[name]

    def text_rows(self, texts: Sequence[str], tokenizer: Any, weights: Path) -> np.ndarray:
        """A text is cut after 75 tokens."""
        tower = self._text_tower(weights)
        tokenizer.enable_truncation(len(tower.positions))
        return tower([tokenizer.encode(text).ids for text in texts])

    # The latest stays loaded, so that a shell's next search starts warm.
    @cached(LRUCache(1), key=lambda self, _: (self.repository, self.weights_id(Progress())), lock=threading.Lock())
    def _text_tower(self, weights: Path) -> CausalText:
        tensors = open_tensors(weights)
        return CausalText(
            embedding=token_table(weights, "token_embedding.weight"),
            positions=tensors("positional_embedding"),
            blocks=self._blocks(tensors, "transformer", self.architecture.text_depth),
            head=_unbiased(tensors("text_projection")).after_norm(tensors, "ln_final"),
        )

    def module(self, weights: Path) -> Any:
        """timm's model of the image tower."""
        import torch
        from timm.models import VisionTransformer as TimmTransformer

        from scenecli.features.engines.torch_network import filled_module

        state = _timm_state(open_tensors(weights), self.architecture.depth)
        width, _, patch, _ = state["patch_embed.proj.weight"].shape
        make = functools.partial(
            TimmTransformer,
            img_size=self.architecture.side,
            patch_size=patch,
            embed_dim=width,
            depth=self.architecture.depth,
            num_heads=width // HEAD_WIDTH,
            num_classes=self.architecture.length,
            pre_norm=True,
            norm_layer=functools.partial(torch.nn.LayerNorm, eps=EPSILON),
            act_layer=self.architecture.activation,
        )
        return filled_module(make, state)

    def _transformer(self, tensors: Tensors) -> VisionTransformer:
        kernels, positions = tensors("visual.conv1.weight"), tensors("visual.positional_embedding")
        return VisionTransformer(
            embed=_unbiased(np.moveaxis(kernels, 1, -1).reshape(len(kernels), -1).T),
            prefix=tensors("visual.class_embedding")[None],
            positions=positions,
            first_norm=Linear.read_norm(tensors, "visual.ln_pre"),
            blocks=self._blocks(tensors, "visual.transformer", self.architecture.depth),
            last_norm=_unbiased(tensors("visual.proj")).after_norm(tensors, "visual.ln_post"),
            pool=np.eye(1, len(positions), dtype=np.float32),
        )

    def _blocks(self, tensors: Tensors, tower: str, depth: int) -> list[Block]:
        def read(name: str) -> Block:
            joined = Linear(tensors(f"{name}.attn.in_proj_weight").T, tensors(f"{name}.attn.in_proj_bias"))
            query, key, value = joined.after_norm(tensors, f"{name}.ln_1").split(3)
            return Block(
                query,
                key,
                value,
                out=Linear.read(tensors, f"{name}.attn.out_proj"),
                up=Linear.read(tensors, f"{name}.mlp.c_fc").after_norm(tensors, f"{name}.ln_2"),
                down=Linear.read(tensors, f"{name}.mlp.c_proj"),
                activation=self.architecture.activation,
                epsilon=EPSILON,
            )

        return [read(f"{tower}.resblocks.{place}") for place in range(depth)]


def _unbiased(weight: np.ndarray) -> Linear:
    return Linear(weight, np.zeros(weight.shape[1], np.float32))


def _timm_state(tensors: Tensors, depth: int) -> dict[str, np.ndarray]:
    head = _unbiased(tensors("visual.proj"))
    state = {
        "cls_token": tensors("visual.class_embedding")[None, None],
        "pos_embed": tensors("visual.positional_embedding")[None],
        "patch_embed.proj.weight": tensors("visual.conv1.weight"),
        "head.weight": head.weight.T,
        "head.bias": head.bias,
    }
    return state | {ours: tensors(theirs) for ours, theirs in _names_in_file(depth).items()}


def _names_in_file(depth: int) -> dict[str, str]:
    """open_clip's name for each of timm's tensors, in the blocks and the layer norms around them."""
    starts = {"norm_pre.": "ln_pre.", "norm.": "ln_post."}
    for place in range(depth):
        block = f"transformer.resblocks.{place}"
        starts |= {f"blocks.{place}.{ours}.": f"{block}.{theirs}." for ours, theirs in _LAYERS.items()}
        starts[f"blocks.{place}.attn.qkv."] = f"{block}.attn.in_proj_"
    return {ours + kind: f"visual.{theirs}{kind}" for ours, theirs in starts.items() for kind in ("weight", "bias")}
