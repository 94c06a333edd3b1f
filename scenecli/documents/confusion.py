"""Which classes a confusion matrix shows when it has no room for them all."""

import itertools
from collections.abc import Sequence


def most_confused(counts: Sequence[Sequence[int]], most: int) -> list[int]:
    """Both classes of the commonest mistakes, until there are `most`, in their usual order."""
    if len(counts) <= most:
        return list(range(len(counts)))
    pairs = sorted(itertools.permutations(range(len(counts)), 2), key=lambda pair: -counts[pair[0]][pair[1]])
    return sorted(list(dict.fromkeys(place for pair in pairs for place in pair))[:most])
