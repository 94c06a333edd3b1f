"""The keywords that a person gave a library's photos, as their labels."""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from scenecli.errors import SceneError
from scenecli.files import replacing
from scenecli.keywords.fields import Keyword
from scenecli.keywords.reading import persons_keywords
from scenecli.keywords.sidecars import Listing, Sidecars
from scenecli.sources.contents import Contents
from scenecli.sources.entries import NOTHING, Entry, Found, Skipped, quoted
from scenecli.sources.following import with_folder_splits
from scenecli.sources.labels import class_key
from scenecli.sources.split import SMALLEST_SPLIT_CLASS
from scenecli.wording import counted

# Raise it when the same files come to give other keywords.
_CACHE_VERSION = 2
# Of the commonest keyword's photos. In a small library, a keyword with a few photos is not rare.
_RARE_SHARE = 0.2


def by_keywords(contents: Contents, branch: Sequence[str], cache_folder: Path | None, adding: bool) -> Found:
    """One entry for each photo and label. A photo with no keyword in the `branch` is unlabelled."""
    if contents.only_list:
        raise SceneError("--keywords reads the photos of a folder. Name the folder, and not a list.")
    photos, skipped = _keywords(contents, _Cache(cache_folder, contents.root))
    every = {keyword for _, keywords in photos for keyword in keywords}
    labels = _labels({keyword for keyword in every if _lies_under(keyword, branch)})
    if adding and not labels:
        raise SceneError(_none_found(contents.root, branch, every))
    named = [(photo, {name for each in keywords for name in labels.get(each, ())}) for photo, keywords in photos]
    rare = _rare(Counter(name for _, names in named for name in names))
    entries = []
    for photo, names in named:
        entries += [photo._replace(label=name) for name in names - rare or [NOTHING]] if names else [photo]
    note = f"Left out {counted(len(rare), 'keyword')} with too few photos to learn from: {quoted(rare)}."
    return Found(with_folder_splits(entries), skipped, [note] if rare else [])


def _rare(uses: Counter[str]) -> set[str]:
    """A library has a keyword for every occasion, and each would be a label that is learned from nothing."""
    photos: Counter[str] = Counter()
    for name, count in uses.items():
        photos[class_key(name)] += count
    least = min(SMALLEST_SPLIT_CLASS, _RARE_SHARE * max(photos.values(), default=0))
    return {name for name in uses if photos[class_key(name)] < least}


def _lies_under(keyword: Keyword, branch: Sequence[str]) -> bool:
    return len(keyword) > len(branch) and all(
        class_key(a) == class_key(b) for a, b in zip(keyword, branch, strict=False)
    )


def _labels(keywords: Collection[Keyword]) -> dict[Keyword, list[str]]:
    """A keyword is called by its last level, or by its whole path where two branches end alike.

    A photo of `Water|Sea` is one of `Water` too, if any photo has that keyword by itself.
    """
    parents = defaultdict(set)
    for keyword in keywords:
        if len(keyword) > 1:
            parents[class_key(keyword[-1])].add(tuple(map(class_key, keyword[:-1])))
    names = {each: "/".join(each) if len(parents[class_key(each[-1])]) > 1 else each[-1] for each in keywords}
    return {
        each: [names[each[: depth + 1]] for depth in range(len(each)) if each[: depth + 1] in names]
        for each in keywords
    }


def _none_found(root: Path, branch: Sequence[str], keywords: Collection[Keyword]) -> str:
    if not keywords:
        return (
            f"No photo in {root} has a keyword of yours, in a sidecar or inside it. "
            "Have your photo manager write its keywords to the files."
        )
    branches = {keyword[0] for keyword in keywords if len(keyword) > 1}
    others = f"The branches are {quoted(branches)}." if branches else "Its keywords have no levels."
    return f"No photo in {root} has a keyword under '{'/'.join(branch)}'. {others}"


def _keywords(contents: Contents, cache: "_Cache") -> tuple[list[tuple[Entry, list[Keyword]]], list[Skipped]]:
    """A photo whose sidecar cannot be read is skipped, since some of its labels would be missing."""
    photos, skipped = [], []
    for folder in contents.folders:
        prefix, inside = folder.prefix, os.path.join(contents.root, *folder.parts)
        listing = Listing(inside, [*folder.others, *(photo[0] for photo in folder.photos)])
        for name, size, mtime_ns, ctime_ns in folder.photos:
            entry, sidecars = Entry(prefix + name, None, None, None, size, mtime_ns, ctime_ns), listing.sidecars(name)
            stamp = [size, mtime_ns, ctime_ns, *_stamps(sidecars)]
            if (keywords := cache.get(entry.path, stamp)) is None:
                found = persons_keywords(os.path.join(inside, name), sidecars)
                if faults := [f"{os.path.basename(path)}: {why}" for path, why in found.unreadable.items()]:
                    skipped.append(Skipped(entry.path, f"its keywords cannot be read ({faults[0]})"))
                    continue
                keywords = found.keywords
            cache.keep(entry.path, stamp, keywords)
            photos.append((entry, keywords))
    cache.save()
    return photos, skipped


def _stamps(sidecars: Sidecars) -> list[int]:
    stamps = []
    for path in sidecars.read:
        with suppress(OSError):
            status = os.stat(path)
            stamps += [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return stamps


class _Cache:
    """One library's keywords by path, each with the sizes and times of the files that they came from."""

    def __init__(self, folder: Path | None, root: Path) -> None:
        self._file = folder and folder / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:32]}-{_CACHE_VERSION}.json"
        self._old: dict[str, Any] = {}
        self._new: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            self._old = json.loads(self._file.read_bytes()) if self._file else {}

    def get(self, path: str, stamp: list[int]) -> list[Keyword] | None:
        known, keywords = self._old.get(path, (None, []))
        return list(map(tuple, keywords)) if known == stamp else None

    def keep(self, path: str, stamp: list[int], keywords: list[Keyword]) -> None:
        self._new[path] = [stamp, list(map(list, keywords))]

    def save(self) -> None:
        """A cache that cannot be written costs only time."""
        if self._file and self._new != self._old:
            with suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                with replacing(self._file) as draft:
                    draft.write(json.dumps(self._new).encode())
