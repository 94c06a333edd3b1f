"""Finding the photos under a folder."""

import fnmatch
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scenecli.images.formats import SIGNATURE_BYTES, UNSUPPORTED_SUFFIXES, format_of, named_like_photo
from scenecli.paths import Speller
from scenecli.sources.entries import SORTING_RECORD, STAMP, Skipped, reason
from scenecli.sources.labels import natural_order

# What systems, network drives and photo managers leave among photos. Their folders hold files named like photos.
_LITTER = frozenset(
    {"__macosx", "$recycle.bin", "recycler", "system volume information", "lost+found", "thumbs.db", "desktop.ini"}
    | {"@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "@__thumb", "@transcode", "captureone"}
)
_PREVIEW_SUFFIXES = (".lrdata", ".lrcat-data")
# A photo library keeps the photos themselves in one of these folders, and previews in the others.
_LIBRARY_SUFFIXES = (".photoslibrary", ".photolibrary", ".aplibrary")
_ORIGINALS = ("originals", "masters")


@dataclass
class Folder:
    """One folder's own contents. `parts` are the names that lead to it from the root."""

    parts: tuple[str, ...]
    photos: list[tuple[str, int, int, int]] = field(default_factory=list)  # name, size, mtime_ns, ctime_ns
    others: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def prefix(self) -> str:
        return "".join(f"{part}/" for part in self.parts)


def is_hidden(name: str) -> bool:
    lower = name.lower()
    return name.startswith(".") or lower in _LITTER or lower.endswith(_PREVIEW_SUFFIXES)


def is_library(name: str) -> bool:
    return name.lower().endswith(_LIBRARY_SUFFIXES)


class Patterns:
    """Shell patterns. Each fits a run of names anywhere in a path: `old*` and `a/b` fit `x/a/b/older/1.jpg`."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = [[re.compile(fnmatch.translate(part)) for part in each.split("/")] for each in patterns]

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def __call__(self, path: str) -> bool:
        return any(
            all(part.match(name) for part, name in zip(pattern, names[start:], strict=False))
            for pattern in self._patterns
            for names in [path.split("/")]
            for start in range(len(names) - len(pattern) + 1)
        )


def walk(root: str, excluded: Patterns | None = None) -> Iterator[Folder]:
    """Every folder from `root` down, parents first, in natural order. Links are followed, except back up."""
    # Folders are known by their real paths, since some drives have no inode numbers.
    real = Speller().real
    above = frozenset(map(str, Path(real(root)).parents))
    pending: list[tuple[tuple[str, ...], frozenset[str]]] = [((), above)]
    while pending:
        parts, above = pending.pop()
        folder, path = Folder(parts), os.path.join(root, *parts)
        try:
            identity = real(path)
            if identity in above:
                continue
            children = _read(path, folder, excluded)
            if is_library(os.path.basename(os.path.normpath(path))):
                children = [name for name in children if name.lower() in _ORIGINALS]
        except OSError as error:
            folder.skipped.append(Skipped("/".join(parts) or ".", f"folder cannot be read: {reason(error)}"))
        else:
            above |= {identity}
            pending += [((*parts, name), above) for name in reversed(natural_order(children))]
        yield folder


def find_photos(paths: Iterable[str], others: list[str]) -> Iterator[str]:
    """Files as they are given, and the photos under folders. The names of the other files there join `others`.

    Dangling links and unreadable folders are among them, so that the attempt to read them reports the fault.
    """
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        for folder in walk(path):
            others += folder.others
            inside = os.path.join(path, *folder.parts)
            for name in natural_order(photo[0] for photo in folder.photos):
                yield os.path.join(inside, name)
            for skipped in folder.skipped:
                yield os.path.join(path, *skipped.path.split("/"))


def passed_over(names: Iterable[str], only_photos: bool = False) -> list[str]:
    """A line that counts the photos of unsupported formats, and one that counts other files, each by kind."""
    kinds = Counter(
        "hidden" if is_hidden(name) else os.path.splitext(name)[1].lower() or "no suffix"
        for name in names
        if name not in (STAMP, SORTING_RECORD) and not name.lower().endswith(".xmp")
    )
    photos = Counter({kind: kinds.pop(kind) for kind in UNSUPPORTED_SUFFIXES & kinds.keys()})
    lines = [f"Passed over photos in unsupported formats: {_counts(photos)}."] if photos else []
    return lines if only_photos or not kinds else [*lines, f"Passed over files that are not photos: {_counts(kinds)}."]


def _counts(kinds: Counter[str]) -> str:
    commonest = sorted(kinds, key=lambda kind: (-kinds[kind], kind))
    counts = [f"{kinds[kind]:,} {kind}" for kind in commonest[:5]]
    if rest := sum(kinds[kind] for kind in commonest[5:]):
        counts.append(f"{rest:,} other")
    return ", ".join(counts)


def _read(path: str, folder: Folder, excluded: Patterns | None) -> list[str]:
    """Fill `folder` with the files at `path`, and return the names of the folders there."""
    children = []
    prefix = folder.prefix
    with os.scandir(path) as listing:
        for item in listing:
            name = item.name
            if excluded is not None and excluded(prefix + name):
                continue
            try:
                is_photo = named_like_photo(name)
                if name.startswith(".") or (not is_photo and is_hidden(name)):
                    folder.others.append(name)
                elif item.is_dir():
                    children.append(name)
                elif is_photo or ("." not in name and item.is_file() and starts_like_photo(item.path)):
                    status = item.stat()
                    folder.photos.append((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
                else:
                    if item.is_symlink():
                        # Raises for a dangling link, which may once have been a whole class.
                        item.stat()
                    folder.others.append(name)
            except OSError as error:
                dangling = os.path.islink(item.path) and not isinstance(error, PermissionError)
                folder.skipped.append(Skipped(folder.prefix + name, "dangling link" if dangling else reason(error)))
    return children


def starts_like_photo(path: str) -> bool:
    with open(path, "rb") as file:
        return format_of(file.read(SIGNATURE_BYTES)) is not None
