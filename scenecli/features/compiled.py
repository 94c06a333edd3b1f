"""How every Numba kernel is compiled."""

import ast
import contextlib
import functools
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from numba import config, njit

from scenecli.user_cache import cache_folder


def kernel(function: Callable[..., Any]) -> Any:
    """Serial and without the GIL, for use on a pool of threads. Arithmetic stays in the order written.

    Machine code is kept in the user's cache folder or, in a clone, beside the source. Where no place can be written,
    each process compiles anew.
    """
    compiled: Any = njit(nogil=True, error_model="numpy", fastmath={"contract"})(function)
    with contextlib.suppress(RuntimeError), _outside_the_install(Path(function.__code__.co_filename)):
        compiled.enable_caching()
        # Numba watches only the kernel's own file, though the helpers and constants of others are compiled in.
        compiled._cache._cache_file._source_stamp = _checksum(function.__module__)
    return compiled


@contextlib.contextmanager
def _outside_the_install(source: Path) -> Iterator[None]:
    """pip does not uninstall files that it did not put there, and their folders would then hide an editable install."""
    settings: Any = config
    chosen = settings.CACHE_DIR
    if not chosen and {"site-packages", "dist-packages"} & set(source.parts):
        settings.CACHE_DIR = str(cache_folder() / "numba")
    try:
        yield
    finally:
        settings.CACHE_DIR = chosen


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
