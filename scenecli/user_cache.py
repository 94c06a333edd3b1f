"""Results that belong to the machine and not to a project, such as converted networks. All can be made again."""

import contextlib
import hashlib
import json
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scenecli.files import replacing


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
    path = cache_folder() / kind / hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:32]
    with contextlib.suppress(OSError), path.open("rb", buffering=0) as file:
        checksum, content = file.read(4), file.read()
        if content and checksum == _checksum(content):
            return content
    content = make()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write(_checksum(content) + content)
    return content


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
