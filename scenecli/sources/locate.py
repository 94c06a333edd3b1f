"""Finding on disk the files that a list names, perhaps written on another system, or without their suffixes."""

import os
import posixpath
import re
import stat
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from scenecli.errors import SceneError
from scenecli.images.formats import named_like_photo
from scenecli.paths import Speller
from scenecli.sources.contents import Contents, stem_key
from scenecli.sources.entries import quoted
from scenecli.sources.folder_names import is_container, plain_split
from scenecli.sources.labels import class_key, split_named
from scenecli.sources.reading import Place
from scenecli.sources.refusals import naming
from scenecli.sources.walk import starts_like_photo

# A spreadsheet may save the id 17 as 17.0.
_SPREADSHEET_ID = re.compile(r"^(\d+)\.0+$")


class File(NamedTuple):
    # Relative to the root, if it lies under it.
    path: str
    status: os.stat_result


class SeveralFolders(SceneError):
    """The names in a list fit the photos of more than one folder."""


class Locator:
    def __init__(self, contents: Contents, place: Place, beside: str) -> None:
        """`beside` is the list's own folder."""
        self.contents = contents
        self.place = place
        self.root = posixpath.join(contents.root.as_posix(), "")
        self._beside = beside
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._spelled = Speller()
        self._found: dict[str, File | None] = {}

    def path_of(self, name: str) -> str:
        """Where the file should be."""
        return self._tidy(self.place.base or "", self._shortened(name))

    def find(self, name: str) -> File | None:
        if name not in self._found:
            self._found[name] = self._search(_SPREADSHEET_ID.sub(r"\1", name)) if name else None
        return self._found[name]

    def hits(self, names: Collection[str]) -> int:
        """How many different photos these are."""
        paths = {file.path for name in names if (file := self.find(name))}
        return sum(named_like_photo(path) or starts_like_photo(os.path.join(self.root, path)) for path in paths)

    def fitting(self, name: str) -> list[str]:
        """The photos whose paths end with `name`."""
        *folders, last = self._shortened(name).strip("/").split("/")
        ending = class_key("".join(f"/{folder}" for folder in folders))
        return [
            path
            for path in self.contents.by_stem.get(stem_key(last), ())
            if class_key("/" + posixpath.dirname(path)).endswith(ending)
            and (self._is_stem(last) or class_key(posixpath.basename(path)) == class_key(last))
        ]

    def _search(self, name: str) -> File | None:
        base = self.place.base
        if base is None:
            paths = self.fitting(name)
            return self._file(paths[0]) if len(paths) == 1 else None
        path = self.path_of(name)
        return (
            ("\\" in name and self._file(self._tidy(base, name)))
            or self._file(path)
            or self._file(self._respelled(path))
            # Some published lists start every path with a slash.
            or self._file(self._respelled(self._tidy(base, self._shortened(name).lstrip("/"))))
            # A row that is added later may give its whole path.
            or (self._file(self._tidy(self._beside, name)) if "/" in name else None)
        )

    def _is_stem(self, name: str) -> bool:
        return self.place.by_stem or not named_like_photo(name)

    def _shortened(self, name: str) -> str:
        return "/".join(_parts(name)[self.place.drop :]) if self.place.drop else name.replace("\\", "/")

    def _tidy(self, base: str, name: str) -> str:
        return posixpath.normpath(os.path.join(base, name).replace(os.sep, "/")).removeprefix(self.root)

    def _file(self, path: str) -> File | None:
        try:
            status = os.stat(os.path.join(self.root, path))
        except (OSError, ValueError):
            return None
        return File(self._as_on_disk(path), status) if stat.S_ISREG(status.st_mode) else None

    def _as_on_disk(self, path: str) -> str:
        """A disk that ignores case finds the file under a name that is not its own."""
        named = os.path.normpath(os.path.join(self.root, path))
        return path if (own := self._spelled(named)) == named else self._tidy("", own)

    def _respelled(self, path: str) -> str:
        """`path` with the suffix that it has on disk, and the case and Unicode form, which Windows and macOS ignore."""
        found = "/" if path.startswith("/") else ""
        parts = path.split("/")
        for depth, part in enumerate(parts, 1):
            listing = self._listing(found)
            spellings = listing.get(class_key(part), [])
            if depth == len(parts) and self._is_stem(part):
                spellings = listing.get(f"{stem_key(part)}/", spellings)
            found = posixpath.join(found, spellings[0] if len(spellings) == 1 else part)
        return found

    def _listing(self, folder: str) -> dict[str, list[str]]:
        """A folder's names by their keys, and its photos also by their stems, marked with a slash."""
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            try:
                for name in os.listdir(os.path.join(self.root, folder)):
                    listing[class_key(name)].append(name)
                    if named_like_photo(name):
                        listing[f"{stem_key(name)}/"].append(name)
            except (OSError, ValueError):
                pass
        return self._listings[folder]


def place_elsewhere(contents: Contents, file: str, names: Collection[str]) -> Place | None:
    """Where under the root the photos are that the list `file` calls `names`, going by how their paths end."""
    votes: dict[Place, Counter[str]] = defaultdict(Counter)
    voters: Counter[Place] = Counter()
    for name in names:
        if places := _best_places(contents, _SPREADSHEET_ID.sub(r"\1", name)):
            anywhere = Place(None, places[0].drop, places[0].by_stem)
            voters[anywhere] += 1
            votes[anywhere].update({place.base or "" for place in places})
    if not voters:
        return None
    ((anywhere, count),) = voters.most_common(1)
    # Names that differ only in what would be dropped, as beach/1.jpg and park/1.jpg do, are not those photos.
    if anywhere.drop and len({tuple(_parts(name)[anywhere.drop :]) for name in names}) < len(set(map(_key, names))):
        return None
    bases = sorted(base for base, fitting in votes[anywhere].items() if fitting == count)
    return Place(_likeliest(contents, file, bases), anywhere.drop, anywhere.by_stem) if bases else anywhere


def split_of_list(file: str) -> str | None:
    """The name, its own or a folder's, that says which split a list is of."""
    *folders, name = file.split("/")
    stem = posixpath.splitext(name)[0]
    return stem if split_named(stem) else next(filter(plain_split, reversed(folders)), None)


def _best_places(contents: Contents, name: str) -> list[Place]:
    parts = _parts(name)
    fits = defaultdict(list)
    for path in contents.by_stem.get(stem_key(parts[-1]), ()) if parts else ():
        own = path.split("/")
        shared = 1
        while shared < min(len(own), len(parts)) and class_key(own[-shared - 1]) == class_key(parts[-shared - 1]):
            shared += 1
        # test/1.jpg is not train/1.jpg.
        said, actual = _splits(parts[:-shared]), _splits(own[:-shared])
        if not (said and actual) or said & actual:
            exact = not named_like_photo(name) or class_key(own[-1]) == class_key(parts[-1])
            fits[shared, exact].append(Place("/".join(own[:-shared]), len(parts) - shared, not exact))
    return fits[max(fits)] if fits else []


def _likeliest(contents: Contents, file: str, bases: list[str]) -> str:
    """Of several folders that all fit: the list's own, its split's, or one that is just called `images`."""
    beside, split = posixpath.dirname(file), split_named(split_of_list(file) or "")
    preferences: list[Callable[[str], bool]] = [
        lambda base: f"{base}/".startswith(f"{beside}/"),
        # A list that is named for no split holds the labels, which are those of the training photos.
        lambda base: (split or "train") in map(split_named, base.split("/")),
        lambda base: is_container(posixpath.basename(base)),
    ]
    for prefers in preferences:
        bases = list(filter(prefers, bases)) or bases
    if len(bases) > 1:
        raise SeveralFolders(
            f"The names in {contents.root / file} fit the photos in each of {quoted(bases)}. "
            f"Leave the wrong ones out, as in `{naming('--exclude', bases[1:4])}`, or give whole paths in the list."
        )
    return bases[0]


def _splits(folders: Sequence[str]) -> set[str]:
    return set(filter(None, map(plain_split, folders)))


def _parts(name: str) -> list[str]:
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]


def _key(name: str) -> tuple[str, ...]:
    return tuple(_parts(name))
