"""Finding on disk the files that a list names, perhaps written on another system."""

import os
import posixpath
import stat
from collections import defaultdict

from scenecli.sources.labels import class_key


class Locator:
    """Looks names up under `base`, and gives their paths relative to `root`."""

    def __init__(self, root: str, base: str = "") -> None:
        self.root = posixpath.join(root.replace(os.sep, "/"), "")
        self.base = base
        self._listings: dict[str, dict[str, list[str]]] = {}

    def path_of(self, name: str) -> str:
        return self._tidy(name.replace("\\", "/"))

    def find(self, name: str) -> tuple[str, os.stat_result] | None:
        if not name:
            return None
        path = self.path_of(name)
        return (
            ("\\" in name and self._file(self._tidy(name)))
            or self._file(path)
            or self._file(self._respelled(path))
            # Some published lists start every path with a slash.
            or self._file(self.path_of(name.lstrip("/\\")))
        )

    def _tidy(self, name: str) -> str:
        return posixpath.normpath(os.path.join(self.base, name).replace(os.sep, "/")).removeprefix(self.root)

    def _file(self, path: str) -> tuple[str, os.stat_result] | None:
        try:
            status = os.stat(os.path.join(self.root, path))
        except (OSError, ValueError):
            return None
        return (path, status) if stat.S_ISREG(status.st_mode) else None

    def _respelled(self, path: str) -> str:
        """`path` in the case and Unicode form that it has on disk, which Windows and macOS do not insist on."""
        found = "/" if path.startswith("/") else ""
        for part in path.split("/"):
            spellings = self._listing(found).get(class_key(part), [])
            found = posixpath.join(found, spellings[0] if len(spellings) == 1 else part)
        return found

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            try:
                for name in os.listdir(os.path.join(self.root, folder)):
                    listing[class_key(name)].append(name)
            except (OSError, ValueError):
                pass
        return self._listings[folder]
