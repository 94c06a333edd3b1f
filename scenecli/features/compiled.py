"""How every Numba kernel is compiled."""

import ast
import contextlib
import functools
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Any:
    """Serial and without the GIL, for use on a pool of threads. Arithmetic stays in the order written.

    Machine code is kept beside the source or, if that is read-only, in the user's cache folder. Where neither can be
    written, each process compiles anew.
    """
    compiled: Any = njit(nogil=True, error_model="numpy", fastmath={"contract"})(function)
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
        # Numba watches only the kernel's own file, though the helpers and constants of others are compiled in.
        compiled._cache._cache_file._source_stamp = _checksum(function.__module__)
    return compiled


@functools.cache
def _checksum(module: str) -> int:
    """Of a module's source, and of all that it imports by full name from its own package, however indirectly."""
    sources: dict[str, bytes] = {}
    names = [module]
    for name in names:
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and name not in sources and name.partition(".")[0] == module.partition(".")[0]:
            sources[name] = Path(file).read_bytes()
            for node in ast.parse(sources[name]).body:
                if isinstance(node, ast.ImportFrom):
                    names += [str(node.module), *(f"{node.module}.{each.name}" for each in node.names)]
                elif isinstance(node, ast.Import):
                    names += [each.name for each in node.names]
    return zlib.crc32(b"".join(sources.values()))
