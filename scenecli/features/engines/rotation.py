"""Make a transformer fit for rounding, without changing what it computes.

A few of a token's channels are hundreds of times larger than the rest, and would use up all of 8 bits. So tokens are
carried as x·Q, for a random orthogonal Q, which spreads a large channel over all of them (as in QuaRot, Ashkboos et
al., 2024). Q leaves (1, …, 1) in place, so normalise(x·Q) = normalise(x)·Q, and Q folds into the weights at no cost.
Each attention head's values are rotated likewise.
"""

from dataclasses import replace

import numpy as np

from scenecli.features.engines.transformer import HEAD_WIDTH, Block, VisionTransformer
from scenecli.parallel import parallel_map


def rotation(width: int) -> np.ndarray:
    """A fixed random orthogonal matrix that maps (1, …, 1) to itself."""

    def basis(vectors: np.ndarray) -> np.ndarray:
        vectors[:, 0] = 1
        q, r = np.linalg.qr(vectors)
        return q * np.sign(np.diag(r))

    # RandomState's stream is frozen across NumPy's releases.
    return (basis(np.random.RandomState(0).randn(width, width)) @ basis(np.eye(width)).T).astype(np.float32)


def rotated(network: VisionTransformer) -> VisionTransformer:
    width = len(network.embed.bias)
    turn = rotation(width)
    turn_heads = np.kron(np.eye(width // HEAD_WIDTH, dtype=np.float32), rotation(HEAD_WIDTH))
    blocks = list(parallel_map(lambda block: _rotated_block(block, turn, turn_heads), network.blocks))
    network = replace(network, blocks=blocks, last_norm=network.last_norm.reading(turn))
    if network.first_norm:
        return replace(network, first_norm=network.first_norm.writing(turn))
    return replace(
        network, embed=network.embed.writing(turn), prefix=network.prefix @ turn, positions=network.positions @ turn
    )


def _rotated_block(block: Block, turn: np.ndarray, turn_heads: np.ndarray) -> Block:
    # Normalising removes a token's mean anyway. Removing it from the weights too keeps its rounding out of the sums.
    centre_and_turn = turn - turn.mean(axis=0)
    return replace(
        block,
        query=block.query.reading(turn),
        key=block.key.reading(turn),
        value=block.value.reading(turn).writing(turn_heads),
        out=block.out.reading(turn_heads).writing(centre_and_turn),
        up=block.up.reading(turn),
        down=block.down.writing(centre_and_turn),
    )
