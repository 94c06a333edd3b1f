"""Work on every core, with bounded memory, while the calling thread stays free for Ctrl-C."""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

BLOCK_VALUES = 1 << 22

_limits: list[Any] = []
_limiting = threading.RLock()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch


def blocks(count: int, width: int, values: int | None = None) -> list[slice]:
    """Cut `count` lines of `width` values into even slices that hold at most about `values` each."""
    pieces = max(1, -(-count * width // (values or BLOCK_VALUES)))
    step = max(1, -(-count // pieces))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def bounded_map(submit: Callable[[T], Any], items: Iterable[T], window: int) -> Iterator[Any]:
    """The results of the futures that `submit` makes, in order, with at most `window` in flight."""
    pending: deque[Future[Any]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so of callers that overlap, the first sets it and the last lifts it."""
    with _limiting:
        _limits.append(_limits[0] if _limits else threadpool_limits(1, user_api="blas"))
    try:
        yield
    finally:
        with _limiting:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


class Budget:
    """Bytes that threads share. Each waits its turn, and one that asks for more than the whole goes alone."""

    def __init__(self, total: int) -> None:
        self._total = self._free = total
        self._turn = threading.Lock()
        self._freed = threading.Condition()

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """A thread that holds some must not ask for more."""
        size = min(size, self._total)
        with self._turn, self._freed:
            self._freed.wait_for(lambda: self._free >= size)
            self._free -= size
        try:
            yield
        finally:
            with self._freed:
                self._free += size
                self._freed.notify()


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map in order on one thread per core. BLAS is held to one thread meanwhile, so calls do not compete."""
    pool = ThreadPoolExecutor(cores())
    try:
        with one_blas_thread():
            yield from bounded_map(lambda item: pool.submit(function, item), items, 3 * cores())
    finally:
        pool.shutdown(wait=False)


def interruptible(function: Callable[[], R]) -> R:
    """Make one long call into compiled code without holding up Ctrl-C."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(function).result()
    finally:
        pool.shutdown(wait=False)
