"""Side-by-side timing: the contenders take turns, and each is quoted by its median."""

import statistics
import time
from collections.abc import Callable


def race(
    contenders: dict[str, Callable[[], object]], rounds: int = 5, clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    """Median seconds per contender, after one unmeasured call each."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, run in contenders.items():
            start = clock()
            run()
            times[name].append(clock() - start)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def report(work: str, seconds: dict[str, float], items: int = 1) -> None:
    """Print each contender's time per item, and how many times as fast the first is."""
    (our_name, ours), *peers = seconds.items()
    cells = [f"{our_name} {ours / items * 1000:.2f} ms"]
    cells += [f"{name} {theirs / items * 1000:.2f} ms ({theirs / ours:.2f}×)" for name, theirs in peers]
    print(f"{work}: {'; '.join(cells)}", flush=True)
