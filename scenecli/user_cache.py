"""Results that belong to the machine and not to a project, such as converted networks. All can be made again."""

import contextlib
import hashlib
import json
import mmap
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scenecli.files import replacing

_CHECKSUM_BYTES = 4
# Holds a folder for each fine-tuned network, named by the hash of its changes.
TUNED = "tuned"


def cache_folder() -> Path:
    if chosen := os.environ.get("SCENE_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("scenecli")


def remembered(kind: str, key: Any, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, kept on disk under the JSON value `key`.

    A file appears whole or not at all, so racing processes are safe. A damaged one is made again, and a cache that
    cannot be written costs only time.
    """
    return bytes(mapped(kind, key, make, alignment=_CHECKSUM_BYTES))


def mapped(kind: str, key: Any, make: Callable[[], bytes], alignment: int) -> memoryview:
    """As `remembered`, with no copy. If it comes from disk, its address is a multiple of `alignment`."""
    path = cache_folder() / kind / hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:32]
    # An empty file cannot be mapped, which is a ValueError.
    with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
        stored = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        if len(stored) > alignment and stored[:_CHECKSUM_BYTES] == _checksum(stored[alignment:]):
            return stored[alignment:]
        # Windows does not replace a file that is mapped.
        del stored
    content = make()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write(_checksum(content).ljust(alignment))
            draft.write(content)
    return memoryview(content)


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)
