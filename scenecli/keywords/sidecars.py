"""Which sidecar belongs to which photo.

`photo.jpg.xmp` names its photo. `photo.xmp` may stand beside several files called `photo`. It is then the RAW's, if
there is just one; the others may read it, as Immich lets them, but none may write it.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from scenecli.files import read_whole
from scenecli.images.formats import FORMATS, PHOTO_SUFFIXES, UNSUPPORTED_SUFFIXES
from scenecli.keywords.packet import UnusableSidecar
from scenecli.paths import folded

SUFFIX = ".xmp"
MAX_SIDECAR_BYTES = 50_000_000
_RAW = {f".{suffix}" for known in FORMATS if known.name == "RAW" for suffix in known.suffixes.split()} | {".x3f"}
_VIDEO = {".mov", ".mp4", ".m4v", ".avi", ".mts", ".m2ts", ".mkv", ".webm", ".3gp", ".mpg", ".mpeg", ".wmv"}
_MEDIA = {*PHOTO_SUFFIXES, *UNSUPPORTED_SUFFIXES, *_VIDEO}


@dataclass(frozen=True)
class Sidecars:
    """Paths, for one photo."""

    # Those that exist and are this photo's alone.
    own: list[str]
    # For a photo with none of its own, those that it shares with another file.
    shared: list[str]
    # What a first sidecar of its own is called.
    new: str

    @property
    def read(self) -> list[str]:
        """The files that its keywords depend on, besides the photo."""
        return self.own or self.shared


class Listing:
    """The names in one folder."""

    def __init__(self, folder: str, names: Iterable[str]) -> None:
        self.folder = folder
        self.names = set(names)
        self._sidecars: dict[str, list[str]] = defaultdict(list)
        self._media: dict[str, set[str]] = defaultdict(set)
        for name in sorted(self.names):
            stem, suffix = os.path.splitext(name)
            if suffix.lower() == SUFFIX:
                self._sidecars[folded(stem)].append(name)
            elif suffix.lower() in _MEDIA:
                self._media[folded(stem)].add(name)

    def sidecars(self, name: str) -> Sidecars:
        stem = os.path.splitext(name)[0]
        full, short = self._named_after(name), self._named_after(stem)
        # The short name for photo.jpg.png would be the full name for photo.jpg.
        if stem == name or (stem in self.names and os.path.splitext(stem)[1].lower() in _MEDIA):
            return Sidecars(full, [], self._path(name + SUFFIX))
        if any(_claim(other) >= _claim(name) for other in self._media[folded(stem)] - {name}):
            return Sidecars(full, [] if full else short, self._path(name + SUFFIX))
        return Sidecars(full + short, [], self._path((stem if _claim(name) else name) + SUFFIX))

    def _named_after(self, base: str) -> list[str]:
        """In any case of letters, unless that spells another file."""
        found = self._sidecars.get(folded(base), [])
        return [self._path(each) for each in found if (own := each[: -len(SUFFIX)]) == base or own not in self.names]

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, name)


class Folders:
    """Finds sidecars, and lists each folder once. Make a new one to see later changes."""

    def __init__(self) -> None:
        self.listings: dict[str, Listing] = {}

    def sidecars(self, photo: str) -> Sidecars:
        folder, name = os.path.split(photo)
        if folder not in self.listings:
            self.listings[folder] = Listing(folder, os.listdir(folder or "."))
        return self.listings[folder].sidecars(name)


def sidecar_bytes(path: str) -> bytes:
    too_large = f"over the limit of {MAX_SIDECAR_BYTES // 1_000_000} MB"
    return read_whole(path, MAX_SIDECAR_BYTES, too_large, UnusableSidecar)


def _claim(name: str) -> int:
    """To the short name. Adobe's programs keep a DNG's metadata inside it, so another RAW comes first."""
    suffix = os.path.splitext(name)[1].lower()
    return 1 if suffix == ".dng" else 2 if suffix in _RAW else 0
