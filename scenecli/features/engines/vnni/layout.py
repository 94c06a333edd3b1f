"""A vision transformer's weights as the kernels read them, and as they are kept on disk."""

import functools
import json
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal

import numpy as np

from scenecli.features.engines.rotation import rotated
from scenecli.features.engines.transformer import Activation, AttentionPool, Block, Linear, VisionTransformer
from scenecli.parallel import parallel_map

PANEL = 64
QUERIES_AT_ONCE = 32
# A vector that straddles two cache lines takes twice as long to load.
ALIGNMENT = 64

# What a product does with its result: write it, add it to what is there, or write its activation, mixed.
Ending = Literal["write", "add", "gelu", "quick_gelu"]


@dataclass(frozen=True)
class Layer:
    """A `Linear` in panels of 64 columns, shaped (panels, words of a row, 64, values in a word)."""

    panels: np.ndarray
    # The bias; and in int8, each column's step and the sum of its rounded weights.
    columns: np.ndarray

    @classmethod
    def of(cls, linear: Linear, exact: bool) -> "Layer":
        weight, columns = linear.weight, [linear.bias]
        if not exact:
            steps = np.maximum(np.abs(weight).max(axis=0) / 127, np.finfo(np.float32).tiny)
            weight = np.rint(weight / steps).astype(np.int8)
            columns += [steps, steps * weight.sum(axis=0)]
        per_word = 4 // weight.itemsize
        panels = weight.reshape(-1, per_word, len(linear.bias) // PANEL, PANEL).transpose(2, 0, 3, 1)
        return cls(np.ascontiguousarray(panels), np.array(columns, np.float32))

    @property
    def inputs(self) -> int:
        return self.panels.shape[1] * self.panels.shape[3]

    @property
    def outputs(self) -> int:
        return self.columns.shape[1]


@dataclass(frozen=True)
class PackedBlock:
    # Query, key and value, side by side.
    joined: Layer
    out: Layer
    up: Layer
    down: Layer
    activation: Activation

    @classmethod
    def of(cls, block: Block, exact: bool) -> "PackedBlock":
        parts = (block.query, block.key, block.value)
        joined = Linear(np.hstack([part.weight for part in parts]), np.hstack([part.bias for part in parts]))
        return cls(
            joined=Layer.of(joined, exact),
            out=Layer.of(block.out, exact),
            up=Layer.of(block.up, exact),
            down=Layer.of(_unmixing(block.down), exact),
            activation=block.activation,
        )


@dataclass(frozen=True)
class Packed:
    """A `VisionTransformer`, rotated and rounded."""

    embed: Layer
    # What the embedded patches are added to: the positions, and in its first rows the prefix too.
    start: np.ndarray
    prefix: int
    first_norm: Layer | None
    blocks: list[PackedBlock]
    last_norm: Layer
    pool: np.ndarray | PackedBlock
    epsilon: float

    @classmethod
    def of(cls, plain: VisionTransformer) -> "Packed":
        network = rotated(plain)
        start = network.positions.copy()
        start[: len(network.prefix)] += network.prefix

        def block(depth: int) -> PackedBlock:
            return PackedBlock.of(network.blocks[depth], exact=depth < network.delicate_blocks)

        return cls(
            embed=Layer.of(network.embed, exact=True),
            start=start,
            prefix=len(network.prefix),
            first_norm=Layer.of(network.first_norm, exact=True) if network.first_norm else None,
            blocks=list(parallel_map(block, range(len(network.blocks)))),
            last_norm=Layer.of(network.last_norm, exact=True),
            pool=_pool_as_block(network.pool) if isinstance(network.pool, AttentionPool) else network.pool,
            epsilon=network.blocks[0].epsilon,
        )

    def to_bytes(self) -> bytes:
        """The length of a description in JSON; that; and the arrays, each at a multiple of ALIGNMENT."""
        data = bytearray()

        def describe(value: Any) -> dict[str, Any]:
            if is_dataclass(value):
                return {"kind": type(value).__name__} | {each.name: getattr(value, each.name) for each in fields(value)}
            offset = len(data)
            data.extend(value.tobytes() + bytes(-value.nbytes % ALIGNMENT))
            return {"kind": "array", "shape": value.shape, "dtype": value.dtype.name, "offset": offset}

        description = json.dumps(self, default=describe).encode()
        description += b" " * (-(4 + len(description)) % ALIGNMENT)
        return len(description).to_bytes(4) + description + data

    @classmethod
    def from_bytes(cls, content: bytes | memoryview) -> "Packed":
        end = 4 + int.from_bytes(content[:4])
        data = np.frombuffer(content, np.uint8, offset=end)
        if data.ctypes.data % ALIGNMENT:
            unaligned, data = data, aligned(data.shape, np.uint8)
            data[:] = unaligned
        kinds: dict[str, Any] = {kind.__name__: kind for kind in (Layer, PackedBlock, Packed)}
        kinds["array"] = lambda **place: np.ndarray(buffer=data, **place)
        return json.loads(bytes(content[4:end]), object_hook=lambda values: kinds[values.pop("kind")](**values))


def aligned(shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    """An empty array that begins at a cache line."""
    space = np.empty(np.prod(shape) * np.dtype(dtype).itemsize + ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, space, offset=-space.ctypes.data % ALIGNMENT)


def _unmixing(down: Linear) -> Linear:
    """The same outputs from activations that the kernels have mixed, each 64 by Hadamard's matrix."""
    hadamard = functools.reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 6)
    weight = hadamard / PANEL @ np.ascontiguousarray(down.weight).reshape(-1, PANEL, len(down.bias))
    return Linear(weight.reshape(down.weight.shape), down.bias)


def _pool_as_block(pool: AttentionPool) -> PackedBlock:
    """Every token asks the learned query, and only one answer is computed."""
    query = Linear(np.zeros_like(pool.key.weight), pool.query)
    return PackedBlock.of(Block(query, pool.key, pool.value, pool.out, pool.up, pool.down), exact=False)
