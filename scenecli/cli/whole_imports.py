"""Ctrl-C that waits for an import to end.

A library that is stopped halfway through its import cannot be imported again, which a shell outlives.
"""

import contextlib
import signal
import sys
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any


@contextlib.contextmanager
def whole_imports() -> Iterator[None]:
    before, tracer = signal.signal(signal.SIGINT, _interrupt), sys.gettrace()
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        sys.settrace(tracer)


def _interrupt(_: int, frame: FrameType | None) -> None:
    stack = [each for each, _ in traceback.walk_stack(frame)]
    importing = [each for each in stack if each.f_code.co_filename == "<frozen importlib._bootstrap>"]
    if not importing:
        raise KeyboardInterrupt
    # Python tells a frame's own tracer when that frame ends, so long as any tracer at all is set.
    importing[-1].f_trace = _interrupt_on_return
    sys.settrace(lambda *_: None)


def _interrupt_on_return(frame: FrameType, event: str, value: Any) -> Any:
    if event == "return":
        raise KeyboardInterrupt
    return _interrupt_on_return
