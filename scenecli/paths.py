"""One spelling for each file. Windows, macOS and memory cards ignore case, so there a file has many."""

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress

# As the name of a file, with or without a suffix, Windows takes these for devices.
DEVICE_NAME = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
_NOT_ON_WINDOWS = re.compile(r'[\x00-\x1f:*?"<>|]|[. ]$')


class Speller:
    """Spells paths as the disk does. It remembers the folders that it has seen, so it serves one look at the disk."""

    def __init__(self) -> None:
        self._folders: dict[str, str] = {}
        self._listings: dict[str, dict[str, list[str]]] = {}

    def __call__(self, path: str) -> str:
        """`path` is absolute and normalised. Links keep their names, and so does what is not there."""
        folder, name = os.path.split(path)
        if not name:
            return _drive(folder)
        if folder not in self._folders:
            self._folders[folder] = self(folder)
        return os.path.join(self._folders[folder], self._name_on_disk(self._folders[folder], name))

    def real(self, path: str | os.PathLike[str]) -> str:
        """With links followed. It tells files apart also on drives that have no inode numbers."""
        return self(os.path.realpath(path))

    def _name_on_disk(self, folder: str, name: str) -> str:
        if folder not in self._listings:
            if not os.path.lexists(os.path.join(folder, name)):
                return name
            # A folder that tells the cases apart need not be listed, which could be slow.
            other_case = os.fsdecode(os.fsencode(name).swapcase())
            self._listings[folder] = _listing(folder) if os.path.lexists(os.path.join(folder, other_case)) else {}
        listing = self._listings[folder]
        alike = listing.get(folded(name)) if listing else None
        return alike[0] if alike and name not in alike and os.path.lexists(os.path.join(folder, name)) else name


def real_path(path: str | os.PathLike[str]) -> str:
    """`Speller.real`, for one path."""
    return Speller().real(path)


def folded(name: str) -> str:
    """What the spellings of a name have in common."""
    return unicodedata.normalize("NFD", name).casefold()


def windows_allows(name: str) -> bool:
    return not (DEVICE_NAME.match(name) or _NOT_ON_WINDOWS.search(name))


def _drive(anchor: str) -> str:
    """The top of a path. A mapped drive becomes its share. No listing has its case, so that is fixed here."""
    drive, rest = os.path.splitdrive(os.path.realpath(anchor))
    return (drive.upper() if drive.endswith(":") else drive.lower()) + (rest or os.path.sep)


def _listing(folder: str) -> dict[str, list[str]]:
    names = defaultdict(list)
    with suppress(OSError):
        for name in os.listdir(folder):
            names[folded(name)].append(name)
    return names
