"""The one form in which paths are stored: with forward slashes, and relative if they are in the project's folder."""

import os
from pathlib import PurePath
from types import ModuleType


class StoredPaths:
    def __init__(self, root: PurePath, system: ModuleType = os.path) -> None:
        """`root` is the project's folder, and `system` is `posixpath` or `ntpath`."""
        self._system = system
        self._root = str(root)
        self._prefix = system.join(self._root, "")

    def portable(self, path: str) -> str:
        """An absolute path, as it is stored."""
        folded, length = self._system.normcase, len(self._prefix)
        if folded(path) == folded(self._root):
            return "."
        is_inside = folded(path[:length]) == folded(self._prefix)
        return (path[length:] if is_inside else path).replace(self._system.sep, "/")

    def located(self, stored: str) -> str:
        """A stored path, as this system writes it."""
        if stored == ".":
            return self._root
        path = stored.replace("/", self._system.sep)
        # Few relative paths hold a colon, and looking for one is much quicker than `isabs`.
        is_absolute = stored.startswith("/") or (":" in stored and self._system.isabs(path))
        return path if is_absolute else self._prefix + path
