"""Garbage is collected while the screen is still.

A screen of photos is tens of thousands of objects. Python would look through them in the midst of making more, and so
add 20 to 70 ms to the answer to some key. Its own turn, which `scene` puts off, now comes only if the keys never rest.
"""

import asyncio
import gc

REST_SECONDS = 0.1
# With fewer new objects than this, a collection can wait.
WORTH_COLLECTING = 20_000
# Looking through the old objects too takes 0.2 s. It is done after a longer rest, and after so many lesser collections.
LONG_REST_SECONDS, FULL_EVERY = 5, 10


class Collector:
    def __init__(self) -> None:
        self._timers: list[asyncio.TimerHandle] = []

    def put_off(self) -> None:
        """Called at each frame."""
        for timer in self._timers:
            timer.cancel()
        later = asyncio.get_running_loop().call_later
        self._timers = [later(REST_SECONDS, _collect_new), later(LONG_REST_SECONDS, _collect_all)]


def _collect_new() -> None:
    if gc.get_count()[0] >= WORTH_COLLECTING:
        gc.collect(1)


def _collect_all() -> None:
    if gc.get_count()[2] >= FULL_EVERY:
        gc.collect()
