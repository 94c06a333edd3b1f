"""The commonest of some names with their counts, as lines for a question."""

from collections import Counter
from collections.abc import Iterable

NAMED = 5


def tally(names: Iterable[str]) -> list[str]:
    counts = Counter(names)
    lines = [f"{count:>6,}  {name}" for name, count in counts.most_common(NAMED)]
    return [*lines, f"        and {len(counts) - NAMED:,} more"] if len(counts) > NAMED else lines
