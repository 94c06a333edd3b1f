"""Write a vision transformer as an ONNX graph whose large products run in 8-bit integers.

Weights are rounded per column, and activations per photo as it runs, so nothing is calibrated on any photos. Plain
rounding fails because a few channels and a few tokens are hundreds of times larger than the rest. Three cures:

- The tokens are rotated, as `rotation.py` explains.
- The GELU's output cannot be rotated, so each token is divided by its own largest value there.
- The `delicate_blocks` stay in float32, for a model that reads very faint channels at the start.

Graphs are cached on disk. After a change here, raise `OnnxEngine.version`.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from scenecli.features.engines.rotation import rotated
from scenecli.features.engines.transformer import (
    EPSILON,
    HEAD_WIDTH,
    QUICK_GELU_GAIN,
    AttentionPool,
    Block,
    Linear,
    VisionTransformer,
)

_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "MultiHeadAttention", "QuickGelu"}


class Graph:
    """Collects ONNX nodes. A value is known by its name, and an array given as an input becomes a constant."""

    def __init__(self) -> None:
        self.model = helper.make_model(
            helper.make_graph([], "network", [], []),
            ir_version=8,
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)],
        )

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"value{len(self.model.graph.node)}"
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        self.model.graph.node.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def linear(self, rows: str, layer: Linear) -> str:
        return self.add("Add", self.add("MatMul", rows, layer.weight), layer.bias)

    def int8_linear(self, rows: str, layer: Linear) -> str:
        return self.add("DynamicQuantizeMatMul", rows, *round_weights(layer.weight), "", layer.bias)

    def int8_linear_by_token(self, rows: str, layer: Linear) -> str:
        # A floor of 1 keeps a quiet token's negative values, down to −0.17, from using up the shared range.
        largest = self.add("Max", self.add("ReduceMax", rows, axes=[-1]), np.ones(1, np.float32))
        even = self.add("Mul", rows, self.add("Reciprocal", largest))
        product = self.add("DynamicQuantizeMatMul", even, *round_weights(layer.weight))
        return self.add("Add", self.add("Mul", product, largest), layer.bias)

    def normalise(self, rows: str, width: int, epsilon: float = EPSILON) -> str:
        return self.add("LayerNormalization", rows, np.ones(width, np.float32), epsilon=epsilon)

    def serialise(self, source: str, shape: list[int], result: str) -> bytes:
        self.model.graph.input.append(helper.make_tensor_value_info(source, TensorProto.FLOAT, shape))
        self.model.graph.output.append(helper.make_tensor_value_info(result, TensorProto.FLOAT, None))
        return self.model.SerializeToString()

    def _constant(self, values: np.ndarray) -> str:
        name = f"constant{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(values, name))
        return name


def round_weights(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """int8 weights and each column's step.

    Without VNNI, an x86 CPU adds the products of rows 2i and 2i+1 in 16 bits, and clips. Activations reach 255, so
    the step keeps every such pair's sum within ±128. That is finer than the usual 7 bits, and exact on every CPU.
    """
    reach = np.maximum(np.abs(weight).max(axis=0), np.abs(weight[::2] + weight[1::2]).max(axis=0))
    steps = np.maximum(reach / 127, np.finfo(np.float32).tiny)
    return np.rint(weight / steps).astype(np.int8), steps


def int8_graph(plain: VisionTransformer) -> bytes:
    """From one photo's `patches` to its descriptor."""
    network = rotated(plain)
    inputs, width = network.embed.weight.shape
    epsilon = network.blocks[0].epsilon
    graph = Graph()
    tokens = graph.linear("patches", network.embed)
    if len(network.prefix):
        tokens = graph.add("Concat", network.prefix[None], tokens, axis=1)
    tokens = graph.add("Add", tokens, network.positions)
    if network.first_norm:
        tokens = graph.linear(graph.normalise(tokens, width, epsilon), network.first_norm)
    for depth, block in enumerate(network.blocks):
        tokens = _add_block(graph, tokens, block, exact=depth < network.delicate_blocks)
    tokens = graph.linear(graph.normalise(tokens, width, epsilon), network.last_norm)
    if isinstance(network.pool, AttentionPool):
        pooled = _add_attention_pool(graph, tokens, network.pool)
    else:
        pooled = graph.add("MatMul", network.pool, tokens)
    return graph.serialise("patches", [1, len(network.positions) - len(network.prefix), inputs], pooled)


def _add_block(graph: Graph, tokens: str, block: Block, exact: bool) -> str:
    width = len(block.out.bias)
    linear = graph.linear if exact else graph.int8_linear
    down = graph.linear if exact else graph.int8_linear_by_token
    normal = graph.normalise(tokens, width, block.epsilon)
    projections = [linear(normal, layer) for layer in (block.query, block.key, block.value)]
    attended = graph.add("MultiHeadAttention", *projections, num_heads=width // HEAD_WIDTH)
    tokens = graph.add("Add", tokens, linear(attended, block.out))
    hidden = linear(graph.normalise(tokens, width, block.epsilon), block.up)
    if block.activation == "quick_gelu":
        hidden = graph.add("QuickGelu", hidden, alpha=QUICK_GELU_GAIN)
    else:
        # The tanh form is within 0.0005 of the erf form, far below the rounding that follows, and twice as fast.
        hidden = graph.add("FastGelu", hidden)
    return graph.add("Add", tokens, down(hidden, block.down))


def _add_attention_pool(graph: Graph, tokens: str, pool: AttentionPool) -> str:
    # The query is constant, so it folds into the keys' weights, and each head may average the tokens before it
    # projects them. Neither keys nor values are then made for each token.
    width = len(pool.query)
    to_scores = (pool.key.weight * (pool.query / HEAD_WIDTH**0.5)).reshape(width, -1, HEAD_WIDTH).sum(axis=2)
    shares = graph.add("Softmax", graph.add("MatMul", tokens, to_scores), axis=1)
    averages = graph.add("MatMul", graph.add("Transpose", shares, perm=[2, 0, 1]), tokens)
    heads = graph.add("MatMul", averages, pool.value.weight.reshape(width, -1, HEAD_WIDTH).swapaxes(0, 1))
    pooled = graph.linear(graph.add("Add", graph.add("Flatten", heads, axis=0), pool.value.bias), pool.out)
    hidden = graph.add("FastGelu", graph.linear(graph.normalise(pooled, width), pool.up))
    return graph.add("Add", pooled, graph.linear(hidden, pool.down))
