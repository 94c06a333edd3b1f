"""The commonest of some names with their counts, as lines for a question."""

from collections import Counter
from collections.abc import Iterable

NAMED = 5


def tally(names: Iterable[str]) -> list[str]:
    counts = Counter(names)
    named = counts.most_common(NAMED + (len(counts) == NAMED + 1))
    rest = counts.total() - sum(count for _, count in named)
    return [f"{count:>6,}  {name}" for name, count in (*named, ("all others", rest)) if count]
