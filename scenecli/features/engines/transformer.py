"""A pre-norm transformer as plain arrays. Tokens are rows, and each block does

    x += out(attention(query(n), key(n), value(n)))   with n = normalise(x)
    x += down(activation(up(normalise(x))))

`normalise` gives a row zero mean and unit variance. A layer norm's gain and shift are folded into the layers that
read it, and LayerScale into the layers that write.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

HEAD_WIDTH = 64
EPSILON = 1e-6
QUICK_GELU_GAIN = 1.702

# Gives the float32 tensor of this name in a checkpoint.
Tensors = Callable[[str], np.ndarray]
# From the rows of queries, keys and values to the attended rows.
Attention = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
Activation = Literal["gelu", "quick_gelu"]


@dataclass(frozen=True)
class Linear:
    """x·weight + bias."""

    weight: np.ndarray
    bias: np.ndarray

    @classmethod
    def read(cls, tensors: Tensors, name: str) -> "Linear":
        """A torch linear layer, or a patch convolution over values in the order (row, column, channel)."""
        weight = tensors(f"{name}.weight")
        return cls(np.moveaxis(weight, 1, -1).reshape(len(weight), -1).T, tensors(f"{name}.bias"))

    @classmethod
    def read_norm(cls, tensors: Tensors, name: str) -> "Linear":
        """The gain and shift of a layer norm."""
        return cls(np.diag(tensors(f"{name}.weight")), tensors(f"{name}.bias"))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.weight + self.bias

    def after_norm(self, tensors: Tensors, name: str) -> "Linear":
        return Linear(tensors(f"{name}.weight")[:, None] * self.weight, self(tensors(f"{name}.bias")))

    def scaled(self, gains: np.ndarray) -> "Linear":
        return Linear(self.weight * gains, self.bias * gains)

    def split(self, parts: int) -> list["Linear"]:
        return list(map(Linear, np.split(self.weight, parts, axis=1), np.split(self.bias, parts)))

    def reading(self, rotation: np.ndarray) -> "Linear":
        """The same outputs from inputs that were multiplied by an orthogonal matrix."""
        return Linear(rotation.T @ self.weight, self.bias)

    def writing(self, rotation: np.ndarray) -> "Linear":
        """The outputs multiplied by a matrix."""
        return Linear(self.weight @ rotation, self.bias @ rotation)


@dataclass(frozen=True)
class Block:
    query: Linear
    key: Linear
    value: Linear
    out: Linear
    up: Linear
    down: Linear
    activation: Activation = "gelu"
    epsilon: float = EPSILON

    def __call__(self, tokens: np.ndarray, attention: Attention | None = None) -> np.ndarray:
        """Tokens through the block, in NumPy. Unless `attention` is given, each token sees all the others."""
        normal = normalise(tokens, self.epsilon)
        tokens = tokens + self.out((attention or attend)(self.query(normal), self.key(normal), self.value(normal)))
        activation = gelu if self.activation == "gelu" else quick_gelu
        return tokens + self.down(activation(self.up(normalise(tokens, self.epsilon))))


@dataclass(frozen=True)
class AttentionPool:
    """x = out(attention(query, key(tokens), value(tokens))) for one learned query; then x += down(gelu(up(n)))."""

    query: np.ndarray
    key: Linear
    value: Linear
    out: Linear
    up: Linear
    down: Linear


@dataclass(frozen=True)
class VisionTransformer:
    """descriptor = pool(last_norm(normalise(blocks([prefix; embed(patches)] + positions))))."""

    embed: Linear
    prefix: np.ndarray
    positions: np.ndarray
    blocks: list[Block]
    # The last layer norm's gain and shift, and any projection after them.
    last_norm: Linear
    # An array holds one row of the tokens' shares for each weighted mean, and the means are joined.
    pool: np.ndarray | AttentionPool
    # How many of the first blocks read channels so faint that coarse rounding would lose them.
    delicate_blocks: int = 0
    # The gain and shift of a layer norm that comes before the blocks.
    first_norm: Linear | None = None


def patches(pixels: np.ndarray, side: int) -> np.ndarray:
    """One row per square patch of a photo shaped (height, width, 3), in reading order."""
    height, width, channels = pixels.shape
    grid = pixels.reshape(height // side, side, width // side, side * channels)
    return grid.swapaxes(1, 2).reshape(-1, side * side * channels)


def normalise(rows: np.ndarray, epsilon: float = EPSILON) -> np.ndarray:
    return (rows - rows.mean(axis=-1, keepdims=True)) / np.sqrt(rows.var(axis=-1, keepdims=True) + epsilon)


def gelu(values: np.ndarray) -> np.ndarray:
    """The tanh form."""
    return 0.5 * values * (1 + np.tanh((2 / np.pi) ** 0.5 * values * (1 + 0.044715 * values * values)))


def quick_gelu(values: np.ndarray) -> np.ndarray:
    """x·sigmoid(1.702 x), by way of tanh, which cannot overflow."""
    return 0.5 * values * (1 + np.tanh(QUICK_GELU_GAIN / 2 * values))


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def attend(queries: np.ndarray, keys: np.ndarray, values: np.ndarray, mask: np.ndarray | float = 0) -> np.ndarray:
    """softmax(QKᵀ/√64 + mask)·V for each head of 64 columns. Any first axes count sequences."""
    q, k, v = (rows.reshape(*rows.shape[:-1], -1, HEAD_WIDTH).swapaxes(-3, -2) for rows in (queries, keys, values))
    return (softmax(q @ k.swapaxes(-2, -1) / HEAD_WIDTH**0.5 + mask) @ v).swapaxes(-3, -2).reshape(queries.shape)
