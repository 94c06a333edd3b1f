"""SigLIP 2 base (Tschannen et al., 2025): photos and texts as unit vectors in one space."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL.Image import Image

from scenecli.config.hardware import torch_device
from scenecli.features.backbones.base import Network, standardise
from scenecli.features.backbones.vision_backbone import VisionBackbone, open_tensors
from scenecli.features.base import Arrays
from scenecli.features.engines.transformer import HEAD_WIDTH, Block, Linear, Tensors, VisionTransformer, normalise
from scenecli.features.resize import squash
from scenecli.features.unit import unit_rows
from scenecli.parallel import parallel_map
from scenecli.progress import Progress

if TYPE_CHECKING:
    from scenecli.features.engines.int8_graph import Graph

SIDE = 224
WIDTH = 768
DEPTH = 12
TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class SiglipSettings:
    pass


class Siglip(VisionBackbone[SiglipSettings]):
    Settings = SiglipSettings
    repository = "google/siglip2-base-patch16-224"
    least_side = SIDE
    patch_side = 16
    batch_size = 4

    def length(self) -> int:
        return WIDTH

    def network_key(self) -> dict[str, Any]:
        return {}

    def weight_files(self) -> dict[str, Path]:
        files = super().weight_files()
        # Only texts need the tokenizer, so a model that reads none is exported without fetching it.
        if tokenizer := self.weights.on_disk(TOKENIZER):
            files[f"{self.repository}/{TOKENIZER}"] = tokenizer
        return files

    def pixels(self, image: Image) -> np.ndarray:
        return standardise(squash(image, SIDE), (0.5, 0.5, 0.5), (0.5, 0.5, 0.5))

    def describe(self, images: Sequence[Image], codebook: Arrays) -> np.ndarray:
        return unit_rows(super().describe(images, codebook))

    def embed_text(self, texts: Sequence[str], progress: Progress | None = None) -> np.ndarray:
        """One unit vector per text, to compare with `describe`'s. A text is cut after 63 tokens."""
        from safetensors import safe_open
        from tokenizers import Tokenizer

        progress = progress or Progress()
        path, tokenizer_path = self.weights.file(progress), self.weights.file(progress, TOKENIZER)
        with self.reading(tokenizer_path):
            try:
                tokenizer = Tokenizer.from_file(str(tokenizer_path))
            except Exception as error:  # It raises nothing narrower.
                raise ValueError(error) from error
        with self.reading(path):
            tensors = open_tensors(path)
            positions = tensors("text_model.embeddings.position_embedding.weight")
            # The table of tokens is half of the file, so only the rows in use are read.
            table = safe_open(path, "numpy").get_slice("text_model.embeddings.token_embedding.weight")
            blocks = _read_blocks(tensors, "text_model")
            head = Linear.read(tensors, "text_model.head").after_norm(tensors, "text_model.final_layer_norm")
        tokenizer.enable_truncation(len(positions))
        tokenizer.enable_padding(length=len(positions))

        def embed(text: str) -> np.ndarray:
            # The model was trained on lower case, and on texts padded to full length. It reads the last position.
            ids = tokenizer.encode(text.lower().encode(errors="replace").decode()).ids
            tokens = np.concatenate([table[token : token + 1] for token in ids]) + positions
            for block in blocks:
                tokens = block(tokens)
            return head(normalise(tokens[-1]))

        return unit_rows(np.array(list(parallel_map(embed, texts)), np.float32).reshape(len(texts), len(head.bias)))

    def build_torch(self, tensors: Path) -> Network:
        import torch
        from transformers import SiglipVisionConfig, SiglipVisionModel

        from scenecli.features.engines.torch_network import TorchNetwork

        config = SiglipVisionConfig(
            hidden_size=WIDTH,
            intermediate_size=4 * WIDTH,
            num_hidden_layers=DEPTH,
            num_attention_heads=WIDTH // HEAD_WIDTH,
        )
        with torch.device("meta"):
            module = SiglipVisionModel(config)
        # Older releases of transformers wrap the tower in one more module.
        module = getattr(module, "vision_model", module)
        read = open_tensors(tensors)
        state = {name: torch.from_numpy(read(f"vision_model.{name}")) for name in module.state_dict()}
        module.load_state_dict(state, assign=True)
        module.embeddings.position_ids = torch.arange(module.embeddings.num_positions)[None]
        device = torch_device(self.runtime)
        return TorchNetwork(module, lambda batch: module(batch).pooler_output, device, self.precision)

    def convert(self, tensors: Tensors) -> bytes:
        from scenecli.features.engines.int8_graph import int8_graph

        positions = tensors("vision_model.embeddings.position_embedding.weight")
        network = VisionTransformer(
            embed=Linear.read(tensors, "vision_model.embeddings.patch_embedding"),
            prefix=positions[:0],
            positions=positions,
            blocks=_read_blocks(tensors, "vision_model"),
            last_norm=Linear.read_norm(tensors, "vision_model.post_layernorm"),
        )
        # The first block amplifies channels that are 30 times fainter than the rest, which 8 bits would lose.
        return int8_graph(network, lambda graph, tokens: _attention_pool(graph, tokens, tensors), exact_blocks=1)


def _read_blocks(tensors: Tensors, tower: str) -> list[Block]:
    def read(name: str) -> Block:
        def layer(part: str) -> Linear:
            return Linear.read(tensors, f"{name}.{part}")

        first_norm, second_norm = f"{name}.layer_norm1", f"{name}.layer_norm2"
        query, key, value = (layer(f"self_attn.{part}_proj").after_norm(tensors, first_norm) for part in "qkv")
        up = layer("mlp.fc1").after_norm(tensors, second_norm)
        return Block(query, key, value, layer("self_attn.out_proj"), up, layer("mlp.fc2"))

    return [read(f"{tower}.encoder.layers.{depth}") for depth in range(DEPTH)]


def _attention_pool(graph: "Graph", tokens: str, tensors: Tensors) -> str:
    """One learned query attends to the tokens, and an MLP follows.

    The query is constant, so it folds into the keys' weights, and each head may average the tokens before it
    projects them. Neither keys nor values are then made for each token.
    """
    name = "vision_model.head"
    joined = Linear(tensors(f"{name}.attention.in_proj_weight").T, tensors(f"{name}.attention.in_proj_bias"))
    query, key, value = joined.split(3)
    width = len(value.bias)
    probe = query(tensors(f"{name}.probe").ravel()) / HEAD_WIDTH**0.5
    to_scores = (key.weight * probe).reshape(width, -1, HEAD_WIDTH).sum(axis=2)
    shares = graph.add("Softmax", graph.add("MatMul", tokens, to_scores), axis=1)
    averages = graph.add("MatMul", graph.add("Transpose", shares, perm=[2, 0, 1]), tokens)
    heads = graph.add("MatMul", averages, value.weight.reshape(width, -1, HEAD_WIDTH).swapaxes(0, 1))
    attended = graph.add("Add", graph.add("Flatten", heads, axis=0), value.bias)
    pooled = graph.linear(attended, Linear.read(tensors, f"{name}.attention.out_proj"))
    up = Linear.read(tensors, f"{name}.mlp.fc1").after_norm(tensors, f"{name}.layernorm")
    hidden = graph.add("FastGelu", graph.linear(graph.normalise(pooled, width), up))
    return graph.add("Add", pooled, graph.linear(hidden, Linear.read(tensors, f"{name}.mlp.fc2")))
