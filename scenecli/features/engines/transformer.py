"""A pre-norm transformer as plain arrays. Tokens are rows, and each block does

    x += out(attention(query(n), key(n), value(n)))   with n = normalise(x)
    x += down(gelu(up(normalise(x))))

`normalise` gives a row zero mean and unit variance. A layer norm's gain and shift are folded into the layers that
read it, and LayerScale into the layers that write.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

HEAD_WIDTH = 64
EPSILON = 1e-6

# Gives the float32 tensor of this name in a checkpoint.
Tensors = Callable[[str], np.ndarray]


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

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """One sequence through the block, in NumPy."""
        normal = normalise(tokens)
        tokens = tokens + self.out(attend(self.query(normal), self.key(normal), self.value(normal)))
        return tokens + self.down(gelu(self.up(normalise(tokens))))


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
    last_norm: Linear
    # An array holds one row of the tokens' shares for each weighted mean, and the means are joined.
    pool: np.ndarray | AttentionPool
    # How many of the first blocks read channels so faint that coarse rounding would lose them.
    delicate_blocks: int = 0


def patches(pixels: np.ndarray, side: int) -> np.ndarray:
    """One row per square patch of a photo shaped (height, width, 3), in reading order."""
    height, width, channels = pixels.shape
    grid = pixels.reshape(height // side, side, width // side, side * channels)
    return grid.swapaxes(1, 2).reshape(-1, side * side * channels)


def normalise(rows: np.ndarray) -> np.ndarray:
    return (rows - rows.mean(axis=-1, keepdims=True)) / np.sqrt(rows.var(axis=-1, keepdims=True) + EPSILON)


def gelu(values: np.ndarray) -> np.ndarray:
    """The tanh form."""
    return 0.5 * values * (1 + np.tanh((2 / np.pi) ** 0.5 * values * (1 + 0.044715 * values * values)))


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def attend(queries: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """softmax(QKᵀ/√64)·V for each head of 64 columns."""
    q, k, v = (rows.reshape(len(rows), -1, HEAD_WIDTH).swapaxes(0, 1) for rows in (queries, keys, values))
    return (softmax(q @ k.swapaxes(1, 2) / HEAD_WIDTH**0.5) @ v).swapaxes(0, 1).reshape(queries.shape)
