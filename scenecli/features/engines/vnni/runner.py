"""Run a packed transformer. Each token is rounded by its own range, so photos that share a pass stay independent.

A pass is about a hundred calls of kernels. They are listed once, with the addresses of their buffers, and replayed.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from scenecli.features.engines.transformer import HEAD_WIDTH, patches
from scenecli.features.engines.vnni import library
from scenecli.features.engines.vnni.layout import QUERIES_AT_ONCE, Ending, Layer, Packed, PackedBlock, aligned

# Enough tokens to repay reading the weights, and few enough to stay in a core's own cache.
TOKENS_PER_PASS = 300


class VnniRunner:
    def __init__(self, network: Packed) -> None:
        library.prepare()
        self._network = network
        # By their number of photos. A thread takes one out while it works.
        self._idle: defaultdict[int, list[_Pass]] = defaultdict(list)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        most = max(1, TOKENS_PER_PASS // len(self._network.start))
        return np.concatenate([self._run(pixels[first : first + most]) for first in range(0, len(pixels), most)])

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        idle = self._idle[len(pixels)]
        try:
            ready = idle.pop()
        except IndexError:
            ready = _Pass(self._network, len(pixels))
        descriptors = ready(pixels)
        idle.append(ready)
        return descriptors


class _Pass:
    """The steps and the buffers for a fixed number of photos, for one thread at a time."""

    def __init__(self, network: Packed, photos: int) -> None:
        self._photos = photos
        self._steps: list[Callable[[], object]] = []
        self._buffers: dict[tuple[str, tuple[int, ...]], np.ndarray] = {}
        self._epsilon = np.array([network.epsilon], np.float32)
        self._patch_side = math.isqrt(network.embed.inputs // 3)
        self._patches = self._buffer("patches", photos, len(network.start) - network.prefix, network.embed.inputs)
        tokens = self._embed(network)
        if isinstance(network.pool, PackedBlock):
            pooled = self._pool_by_attention(tokens, network, network.pool)
        else:
            pooled = self._pool_by_shares(tokens, network, network.pool)
        self._result = pooled.reshape(photos, -1)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        for rows, photo in zip(self._patches, pixels, strict=True):
            rows[:] = patches(photo, self._patch_side)
        for step in self._steps:
            step()
        return self._result.copy()

    def _embed(self, network: Packed) -> np.ndarray:
        embedded = self._product(self._patches, network.embed, "embedded")
        tokens = self._buffer("tokens", self._photos, *network.start.shape)
        tokens_of_patches = tokens[:, network.prefix :]
        self._steps.append(functools.partial(np.copyto, tokens, network.start))
        self._steps.append(functools.partial(np.add, tokens_of_patches, embedded, tokens_of_patches))
        return self._product(tokens, network.first_norm, "tokens", normal=True) if network.first_norm else tokens

    def _pool_by_shares(self, tokens: np.ndarray, network: Packed, shares: np.ndarray) -> np.ndarray:
        # The last block need not update the tokens that the pool ignores.
        needed = int(np.flatnonzero(shares.any(axis=0))[-1]) + 1
        for block in network.blocks:
            tokens = self._block(tokens, block, needed if block is network.blocks[-1] else tokens.shape[1])
        # The last norm is affine, so it may follow the weighted means.
        pooled = self._buffer("pooled", self._photos, len(shares), tokens.shape[2])
        for rows, means in zip(self._normalised(tokens), pooled, strict=True):
            self._steps.append(functools.partial(np.einsum, "st,tw->sw", shares[:, :needed], rows, out=means))
        return self._product(pooled, network.last_norm, "result")

    def _pool_by_attention(self, tokens: np.ndarray, network: Packed, pool: PackedBlock) -> np.ndarray:
        for block in network.blocks:
            tokens = self._block(tokens, block, tokens.shape[1])
        joined = self._product(self._product(tokens, network.last_norm, "tokens", normal=True), pool.joined, "joined")
        return self._perceptron(self._product(self._attend(joined, 1), pool.out, "result"), pool, "result")

    def _block(self, tokens: np.ndarray, block: PackedBlock, needed: int) -> np.ndarray:
        """The first `needed` tokens of each photo, after the block."""
        attended = self._attend(self._product(tokens, block.joined, "joined", normal=True), needed)
        if needed < tokens.shape[1]:
            self._steps.append(
                functools.partial(np.copyto, self._buffer("tokens", *attended.shape), tokens[:, :needed])
            )
        return self._perceptron(self._product(attended, block.out, "tokens", "add"), block, "tokens")

    def _perceptron(self, tokens: np.ndarray, block: PackedBlock, name: str) -> np.ndarray:
        return self._product(
            self._product(tokens, block.up, "hidden", block.activation, normal=True), block.down, name, "add"
        )

    def _attend(self, joined: np.ndarray, asking: int) -> np.ndarray:
        _, tokens, width = joined.shape
        scratch = self._buffer("scratch", HEAD_WIDTH + tokens + 1, QUERIES_AT_ONCE)
        out = self._buffer("attended", self._photos, asking, width // 3)
        self._call("attend", joined, scratch, out, self._photos, tokens, asking, width // 3)
        return out

    def _product(
        self, rows: np.ndarray, layer: Layer, into: str, ending: Ending = "write", normal: bool = False
    ) -> np.ndarray:
        """The layer's outputs for the rows, which are normalised first if `normal`, in the buffer named `into`."""
        photos, tokens, width = rows.shape
        # The kernels check no bounds.
        assert width == layer.inputs
        count, scales = photos * tokens, self._buffer("scales", photos, tokens, 2)
        if layer.panels.dtype == np.int8:
            rounded = self._buffer("rounded", photos, tokens, width // 4)
            self._call(
                "round_normal_rows" if normal else "round_rows", rows, self._epsilon, rounded, scales, count, width
            )
            rows = rounded
        elif normal:
            rows = self._normalised(rows)
        out = self._buffer(into, photos, tokens, layer.outputs)
        name = f"{layer.panels.dtype.name}_product_{ending}"
        self._call(name, rows, scales, layer.panels, layer.columns, out, count, rows.shape[2], layer.outputs)
        return out

    def _normalised(self, rows: np.ndarray) -> np.ndarray:
        out = self._buffer("normal", *rows.shape)
        self._call("normalise_rows", rows, self._epsilon, out, len(rows) * rows.shape[1], rows.shape[2])
        return out

    def _buffer(self, name: str, *shape: int) -> np.ndarray:
        if (name, shape) not in self._buffers:
            self._buffers[name, shape] = aligned(shape)
        return self._buffers[name, shape]

    def _call(self, name: str, *arguments: np.ndarray | int) -> None:
        numbers = [each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments]
        self._steps.append(functools.partial(library.kernel(name, len(numbers)), *numbers))
