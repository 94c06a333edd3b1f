"""A causal text transformer in NumPy, in float32.

A token sees only those before it, so nothing after a text's last token is needed, and texts that begin alike share
the rows of that beginning. Hundreds of names in one prompt then cost little more than the names alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from scenecli.features.engines.transformer import Block, Linear, attend, normalise
from scenecli.parallel import batched, parallel_map

_TEXTS_PER_BATCH = 64


@dataclass(frozen=True)
class CausalText:
    """vector = head(normalise(blocks(embedding + positions)[last token]))."""

    # One token's row of the table.
    embedding: Callable[[int], np.ndarray]
    positions: np.ndarray
    blocks: list[Block]
    head: Linear

    def __call__(self, texts: Sequence[Sequence[int]]) -> np.ndarray:
        """One row for each text, which is given as its tokens."""
        order = sorted(range(len(texts)), key=lambda place: list(texts[place]))
        batches = list(batched(order, _TEXTS_PER_BATCH))
        vectors = np.empty((len(texts), len(self.head.bias)), np.float32)
        embedded = parallel_map(lambda batch: self._embed([texts[place] for place in batch]), batches)
        for batch, rows in zip(batches, embedded, strict=True):
            vectors[batch] = rows
        return vectors

    def _embed(self, texts: list[Sequence[int]]) -> np.ndarray:
        rows: dict[tuple[int, ...], int] = {}
        # The row of each token of each text. Past a text's end it is row 0, which no real token sees.
        paths = np.zeros((len(texts), max(map(len, texts))), np.intp)
        for path, text in zip(paths, texts, strict=True):
            path[: len(text)] = [rows.setdefault(tuple(text[: end + 1]), len(rows)) for end in range(len(text))]
        _, first_uses = np.unique(paths, return_index=True)
        later = np.triu(np.full((paths.shape[1],) * 2, -np.inf, np.float32), 1)

        def attention(queries: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
            return attend(queries[paths], keys[paths], values[paths], later).reshape(paths.size, -1)[first_uses]

        tokens = np.stack([self.embedding(start[-1]) + self.positions[len(start) - 1] for start in rows])
        for block in self.blocks:
            tokens = block(tokens, attention)
        return self.head(normalise(tokens[[rows[tuple(text)] for text in texts]], self.blocks[-1].epsilon))
