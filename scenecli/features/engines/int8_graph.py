"""Write a vision transformer as an ONNX graph whose large products run in 8-bit integers.

Weights are rounded per column, and activations per photo as it runs, so nothing is calibrated on any photos. Plain
rounding fails because a few channels and a few tokens are hundreds of times larger than the rest. Three cures:

- The tokens are rotated, as `rotation.py` explains.
- The GELU's output cannot be rotated, so each token is divided by its own largest value there.
- The `delicate_blocks` stay in float32, for a model that reads very faint channels at the start.

An exported file is written in standard `Steps`, and the engine's own graph in `FusedSteps`. The engine's graphs are
cached on disk, so after a change to their numbers, raise `OnnxEngine.version`.
"""

from dataclasses import dataclass

import numpy as np
from onnx import helper

from scenecli.features.engines.graph import Graph, floats, integers
from scenecli.features.engines.rotation import rotated
from scenecli.features.engines.transformer import (
    EPSILON,
    HEAD_WIDTH,
    QUICK_GELU_GAIN,
    Activation,
    AttentionPool,
    Block,
    Linear,
    VisionTransformer,
)

_RUNTIME_DOMAIN = "com.microsoft"


@dataclass(frozen=True)
class Steps:
    """A transformer's steps in standard operators, arranged as ONNX Runtime likes to fuse them. Rows are shaped
    (1, tokens, width)."""

    graph: Graph

    def linear(self, rows: str, layer: Linear) -> str:
        return self.graph.add("Add", self.graph.add("MatMul", rows, layer.weight), layer.bias)

    def int8_linear(self, rows: str, layer: Linear) -> str:
        return self.graph.add("Add", self.int8_product(rows, layer.weight), layer.bias)

    def int8_linear_by_token(self, rows: str, layer: Linear) -> str:
        add = self.graph.add
        # A floor of 1 keeps a quiet token's negative values, down to −0.17, from using up the shared range.
        largest = add("Max", add("ReduceMax", rows, integers(-1)), floats(1))
        product = self.int8_product(add("Mul", rows, add("Reciprocal", largest)), layer.weight)
        return add("Add", add("Mul", product, largest), layer.bias)

    def int8_product(self, rows: str, weight: np.ndarray) -> str:
        graph = self.graph
        levels, step, zero = graph.add_with_outputs(3, "DynamicQuantizeLinear", rows)
        rounded, column_steps = round_weights(weight)
        sums = graph.cast(graph.add("MatMulInteger", levels, rounded, zero), np.float32)
        return graph.add("Mul", sums, graph.add("Mul", step, column_steps))

    def normalise(self, rows: str, width: int, epsilon: float = EPSILON) -> str:
        return self.graph.add("LayerNormalization", rows, np.ones(width, np.float32), epsilon=epsilon)

    def attend(self, queries: str, keys: str, values: str, width: int) -> str:
        graph = self.graph

        def by_head(rows: str, order: list[int]) -> str:
            return graph.add("Transpose", graph.reshape(rows, -1, width // HEAD_WIDTH, HEAD_WIDTH), perm=order)

        products = graph.add("MatMul", by_head(queries, [1, 0, 2]), by_head(keys, [1, 2, 0]))
        shares = graph.add("Softmax", graph.add("Mul", products, np.array(HEAD_WIDTH**-0.5, np.float32)))
        attended = graph.add("MatMul", shares, by_head(values, [1, 0, 2]))
        return graph.reshape(graph.add("Transpose", attended, perm=[1, 0, 2]), 1, -1, width)

    def activate(self, rows: str, activation: Activation) -> str:
        add = self.graph.add
        if activation == "quick_gelu":
            return add("Mul", rows, add("Sigmoid", add("Mul", rows, np.array(QUICK_GELU_GAIN, np.float32))))
        # The tanh form is within 0.0005 of the erf form, far below the rounding that follows, and twice as fast.
        return add("Gelu", rows, approximate="tanh")


class FusedSteps(Steps):
    """In ONNX Runtime's own operators, which spares it the search for them at each start."""

    def int8_linear(self, rows: str, layer: Linear) -> str:
        rounded = round_weights(layer.weight)
        return self.graph.add("DynamicQuantizeMatMul", rows, *rounded, "", layer.bias, domain=_RUNTIME_DOMAIN)

    def int8_product(self, rows: str, weight: np.ndarray) -> str:
        return self.graph.add("DynamicQuantizeMatMul", rows, *round_weights(weight), domain=_RUNTIME_DOMAIN)

    def attend(self, queries: str, keys: str, values: str, width: int) -> str:
        heads = width // HEAD_WIDTH
        return self.graph.add("MultiHeadAttention", queries, keys, values, num_heads=heads, domain=_RUNTIME_DOMAIN)

    def activate(self, rows: str, activation: Activation) -> str:
        if activation == "quick_gelu":
            return self.graph.add("QuickGelu", rows, alpha=QUICK_GELU_GAIN, domain=_RUNTIME_DOMAIN)
        return self.graph.add("FastGelu", rows, domain=_RUNTIME_DOMAIN)


def round_weights(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """int8 weights and each column's step.

    Without VNNI, an x86 CPU adds the products of rows 2i and 2i+1 in 16 bits, and clips. Activations reach 255, so
    the step keeps every such pair's sum within ±128. That is finer than the usual 7 bits, and exact on every CPU.
    """
    reach = np.maximum(np.abs(weight).max(axis=0), np.abs(weight[::2] + weight[1::2]).max(axis=0))
    steps = np.maximum(reach / 127, np.finfo(np.float32).tiny)
    return np.rint(weight / steps).astype(np.int8), steps


def fused_steps() -> FusedSteps:
    """With a new graph."""
    graph = Graph()
    graph.model.opset_import.append(helper.make_opsetid(_RUNTIME_DOMAIN, 1))
    return FusedSteps(graph)


def int8_graph(network: VisionTransformer) -> bytes:
    """The engine's graph, from one photo's `patches` to its descriptor."""
    steps = fused_steps()
    shape = [1, len(network.positions) - len(network.prefix), len(network.embed.weight)]
    pooled = add_transformer(steps, steps.graph.take("patches", np.float32, [*shape]), network)
    steps.graph.give("descriptor", pooled, np.float32, None)
    return steps.graph.serialise()


def add_transformer(steps: Steps, patches: str, plain: VisionTransformer) -> str:
    network, graph = rotated(plain), steps.graph
    width, epsilon = len(network.embed.bias), network.blocks[0].epsilon
    tokens = steps.linear(patches, network.embed)
    if len(network.prefix):
        tokens = graph.add("Concat", network.prefix[None], tokens, axis=1)
    tokens = graph.add("Add", tokens, network.positions)
    if network.first_norm:
        tokens = steps.linear(steps.normalise(tokens, width, epsilon), network.first_norm)
    for depth, block in enumerate(network.blocks):
        tokens = _add_block(steps, tokens, block, exact=depth < network.delicate_blocks)
    tokens = steps.linear(steps.normalise(tokens, width, epsilon), network.last_norm)
    if isinstance(network.pool, AttentionPool):
        return _add_attention_pool(steps, tokens, network.pool)
    return graph.add("MatMul", network.pool, tokens)


def _add_block(steps: Steps, tokens: str, block: Block, exact: bool) -> str:
    width = len(block.out.bias)
    linear = steps.linear if exact else steps.int8_linear
    down = steps.linear if exact else steps.int8_linear_by_token
    normal = steps.normalise(tokens, width, block.epsilon)
    queries, keys, values = (linear(normal, layer) for layer in (block.query, block.key, block.value))
    tokens = steps.graph.add("Add", tokens, linear(steps.attend(queries, keys, values, width), block.out))
    hidden = steps.activate(linear(steps.normalise(tokens, width, block.epsilon), block.up), block.activation)
    return steps.graph.add("Add", tokens, down(hidden, block.down))


def _add_attention_pool(steps: Steps, tokens: str, pool: AttentionPool) -> str:
    # The query is constant, so it folds into the keys' weights, and each head may average the tokens before it
    # projects them. Neither keys nor values are then made for each token.
    graph, width = steps.graph, len(pool.query)
    to_scores = (pool.key.weight * (pool.query / HEAD_WIDTH**0.5)).reshape(width, -1, HEAD_WIDTH).sum(axis=2)
    shares = graph.add("Softmax", graph.add("MatMul", tokens, to_scores), axis=1)
    averages = graph.add("MatMul", graph.add("Transpose", shares, perm=[2, 0, 1]), tokens)
    heads = graph.add("MatMul", averages, pool.value.weight.reshape(width, -1, HEAD_WIDTH).swapaxes(0, 1))
    pooled = steps.linear(graph.add("Add", graph.add("Flatten", heads, axis=0), pool.value.bias), pool.out)
    hidden = steps.activate(steps.linear(steps.normalise(pooled, width), pool.up), "gelu")
    return graph.add("Add", pooled, steps.linear(hidden, pool.down))
