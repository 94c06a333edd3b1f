"""How every Numba kernel is compiled."""

import contextlib
from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Any:
    """Serial and without the GIL, for use on a pool of threads. Arithmetic stays in the order written.

    Machine code is kept beside the source or, if that is read-only, in the user's cache folder. Where neither can be
    written, each process compiles anew.
    """
    compiled = njit(nogil=True, error_model="numpy", fastmath={"contract"})(function)
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return compiled
