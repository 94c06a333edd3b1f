"""Put a copy of each photo, or a link to it, in the folder of each of its labels.

A later sorting moves the copies that an earlier one left. What a person did in the folder stays as it is.
"""

import itertools
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from scenecli.errors import SceneError, UnreadableImage
from scenecli.files import drafting
from scenecli.images.decode import content_hash, read_file
from scenecli.jobs.arguments import photos_in
from scenecli.model.extractor import open_image
from scenecli.model.model import Model
from scenecli.paths import DEVICE_NAME
from scenecli.progress import Progress
from scenecli.results.scoring import Classification, Placed, Unreadable
from scenecli.sources.entries import SORTING_RECORD, reason
from scenecli.sources.labels import class_key
from scenecli.sources.sorted_folder import (
    NO_LABEL,
    SET_APART,
    UNKNOWN,
    UNSURE,
    Copy,
    add_to_record,
    hash_of,
    read_record,
)
from scenecli.sources.walk import walk

# What some common file system refuses in a name, or reads as a path.
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.|[. ]$')
LONGEST_STEM_BYTES = 200
COMPARED_SIDE = 256


def folder_names(classes: Sequence[str]) -> dict[str, str]:
    """A folder of its own for each class, which is one plain name whatever the class is called."""
    taken, names = set(SET_APART), {}
    for label in classes:
        plain = _FORBIDDEN.sub("_", _shortened(label))
        plain = f"_{plain}" if DEVICE_NAME.match(plain) else plain
        numbered = itertools.chain([plain], (f"{plain}-{number}" for number in itertools.count(2)))
        names[label] = next(name for name in numbered if class_key(name) not in taken)
        taken.add(class_key(names[label]))
    return names


def photos_outside(folder: Path, paths: Sequence[str], progress: Progress) -> list[str]:
    """The photos of `paths`, less those that an earlier sorting put in `folder`, unless they were asked for."""
    found = photos_in(paths, progress)
    if any(Path(os.path.abspath(path)).is_relative_to(folder) for path in paths):
        return found
    return [path for path in found if not Path(os.path.abspath(path)).is_relative_to(folder)]


def sort_into(
    results: Iterable[Classification | Unreadable],
    files: Sequence[str],
    model: Model,
    into: Path,
    *,
    link: bool,
    dry_run: bool,
) -> Iterator[Placed | Unreadable]:
    folders = folder_names(model.classes)
    sorter = _Sorter(into, files, set(folders.values()), link, dry_run)
    for result in results:
        if isinstance(result, Unreadable):
            yield result
            continue
        try:
            outcomes = sorter.sort(Path(result.path or ""), _wanted(result, folders))
        except UnreadableImage as error:
            yield Unreadable(path=result.path, label=None, error=str(error))
            continue
        for action, place in outcomes:
            folder = str(place.parent.relative_to(into))
            yield Placed(**vars(result), folder=folder, destination=str(place), action=action)


def _wanted(result: Classification, folders: Mapping[str, str]) -> dict[str, str | None]:
    """The folders that the photo belongs in, each with the label that it stands for."""
    if not result.accepted:
        return {UNKNOWN if result.unfamiliar else UNSURE: None}
    return {folders[label]: label for label in result.labels} or {NO_LABEL: None}


class _Sorter:
    """What the folder holds, kept up to date in memory, so that a dry run finds just what a real one would."""

    def __init__(self, root: Path, files: Sequence[str], class_folders: set[str], link: bool, dry_run: bool) -> None:
        self._root, self._link, self._dry_run = root, link, dry_run
        self._recorded = read_record(root)
        class_folders = class_folders | set(SET_APART) | {copy.folder for copy in self._recorded.values()}
        originals = set(map(os.path.abspath, files))
        # A file is read only once a photo of its size turns up.
        self._unread: dict[int, list[Path]] = defaultdict(list)
        for folder in walk(str(root)) if root.is_dir() else ():
            for name, size, *_ in folder.photos if folder.parts else ():
                path = root.joinpath(*folder.parts, name)
                if folder.parts[0] in class_folders or str(path) not in originals:
                    self._unread[size].append(path)
        if not self._unread and not any(map(os.path.lexists, self._recorded)):
            # Emptying the folder is how people start again.
            self._recorded = {}
            if not dry_run:
                (root / SORTING_RECORD).unlink(missing_ok=True)
        self._holders: dict[str | None, list[Path]] = defaultdict(list)
        self._history: dict[str, list[Path]] = defaultdict(list)
        for path, copy in self._recorded.items():
            self._history[copy.hash].append(path)
        self._by_origin = {copy.origin: copy for copy in self._recorded.values()}
        self._taken = {class_key(str(path)) for path in self._recorded}
        self._planned: set[Path] = set()

    def sort(self, source: Path, wanted: Mapping[str, str | None]) -> list[tuple[str, Path]]:
        """For each of the `wanted` folders, the action and where the photo is after it."""
        data = read_file(source)
        origin = content_hash(os.fsencode(source.resolve()))[:16]
        content = self._known_as(source, data, origin)
        holders = self._holders[content]
        if theirs := [path for path in holders if not self._is_ours(path, content)]:
            return [("keep", theirs[0])]

        outcomes = self._rearrange(holders, source.name, wanted)
        gone = [path for path in self._history[content] if path not in holders]
        # While some copies stay, what a person did to another says something only of that one's folder.
        has_copies = bool(outcomes)
        for folder in [folder for folder in wanted if folder not in outcomes]:
            if theirs_now := self._left_alone(path for path in gone if path.parent.name == folder or not has_copies):
                outcomes[folder] = theirs_now
                continue
            new = Copy(
                folder=folder,
                name=source.name,
                label=wanted[folder],
                original_name=source.name,
                origin=origin,
                hash=content,
                size=len(data),
                target=str(source.resolve()) if self._link else None,
            )
            holders.append(self._add(source, new))
            outcomes[folder] = ("link" if self._link else "copy"), holders[-1]
        return list(dict.fromkeys(outcomes[folder] for folder in wanted))

    def _rearrange(
        self, holders: list[Path], name: str, wanted: Mapping[str, str | None]
    ) -> dict[str, tuple[str, Path]]:
        """Bring our copies of one photo into the wanted folders. The outcomes are of those under this name."""
        outcomes = {}
        for path in list(holders):
            copy, place = self._recorded[path], path
            if copy.folder not in wanted:
                namesakes = (self._recorded[other] for other in holders)
                filled = {other.folder for other in namesakes if other.original_name == copy.original_name}
                free = next((folder for folder in wanted if folder not in filled), None)
                holders.remove(path)
                if free is None:
                    self._withdraw(path)
                    continue
                holders.append(place := self._move(path, copy._replace(folder=free, label=wanted[free])))
            if name in (copy.original_name, copy.name):
                outcomes[place.parent.name] = ("keep" if place == path else "move"), place
        return outcomes

    def _left_alone(self, gone: Iterable[Path]) -> tuple[str, Path] | None:
        """The outcome, if a person has edited or removed one of these earlier copies."""
        for path in gone:
            if path in self._recorded and self._recorded[path].state == "placed":
                if path.exists() or not self._is_our_link(path):
                    return ("keep" if path.exists() else "skip"), path
                self._withdraw(path)
        return None

    def _known_as(self, source: Path, data: bytes, origin: str) -> str:
        """The photo's hash or, if only its metadata has changed since it was sorted, its hash of that time."""
        content, earlier = content_hash(data), self._by_origin.get(origin)
        if self._holding(content, len(data)) or earlier is None:
            return content
        files = [path for path in self._holding(earlier.hash, earlier.size) if path.exists()]
        return earlier.hash if files and _same_pixels(files[0], source) else content

    def _holding(self, content: str, size: int) -> list[Path]:
        for path in self._unread.pop(size, ()):
            self._holders[hash_of(path)].append(path)
        return self._holders[content]

    def _is_ours(self, path: Path, content: str) -> bool:
        """Whether the file there, which has this content, is just as a sorting left it."""
        if (copy := self._recorded.get(path)) is None:
            return False
        if path in self._planned:
            return True
        return self._is_our_link(path) if copy.target else copy.hash == content and not path.is_symlink()

    def _is_our_link(self, path: Path) -> bool:
        # Windows gives a link's target in its long form, which starts with \\?\.
        target = os.readlink(path).replace("\\\\?\\UNC", "\\").removeprefix("\\\\?\\") if path.is_symlink() else ""
        return target == self._recorded[path].target

    def _add(self, source: Path, copy: Copy) -> Path:
        return self._put(copy, lambda place: _link(copy.target, place) if copy.target else _copy(source, place))

    def _move(self, path: Path, copy: Copy) -> Path:
        """It is renamed, and not made anew, since it may be the last of its photo."""
        old = self._recorded.pop(path)
        self._note(old._replace(state="begun"))
        place = self._put(copy, lambda place: _rename(path, place))
        self._note(old._replace(state="withdrawn"))
        return place

    def _withdraw(self, path: Path) -> None:
        """For a link whose original has moved, or a copy under a lost label. The photo's other copies stay."""
        old = self._recorded.pop(path)
        self._note(old._replace(state="begun"))
        if not self._dry_run:
            path.unlink()
        self._note(old._replace(state="withdrawn"))

    def _put(self, copy: Copy, make: Callable[[Path], None]) -> Path:
        places = (self._root / copy.folder / name for name in _names_for(copy))
        place = next(each for each in places if class_key(str(each)) not in self._taken and not os.path.lexists(each))
        copy = copy._replace(name=place.name, state="placed")
        if not self._dry_run:
            place.parent.mkdir(parents=True, exist_ok=True)
            self._note(copy._replace(state="begun"))
            make(place)
            self._note(copy)
        self._recorded[place] = copy
        self._taken.add(class_key(str(place)))
        self._planned.add(place)
        return place

    def _note(self, copy: Copy) -> None:
        if not self._dry_run:
            add_to_record(self._root, copy)


def _same_pixels(first: Path, second: Path) -> bool:
    try:
        return open_image(first, COMPARED_SIDE).tobytes() == open_image(second, COMPARED_SIDE).tobytes()
    except UnreadableImage:
        return False


def _names_for(copy: Copy) -> Iterator[str]:
    """A name that is taken gains part of the photo's hash."""
    name = Path(copy.original_name)
    yield name.name
    stem = f"{_shortened(name.stem)}-{copy.hash[:8]}"
    yield f"{stem}{name.suffix}"
    yield from (f"{stem}-{number}{name.suffix}" for number in itertools.count(2))


def _copy(source: Path, place: Path) -> None:
    with drafting(place) as draft:
        # `shutil.copy2` takes any two files for one on a drive that has no inode numbers.
        draft.write_bytes(source.read_bytes())
        shutil.copystat(source, draft)
        _claim(place)


def _link(target: str, place: Path) -> None:
    try:
        place.symlink_to(target)
    except OSError as error:
        raise SceneError(
            f"Cannot make the link {place}: {reason(error)}. Some disks hold no links, and Windows makes them only in "
            "Developer Mode. Leave out --link to make copies."
        ) from error


def _rename(path: Path, place: Path) -> None:
    _claim(place)
    path.replace(place)


def _claim(place: Path) -> None:
    """This fails if another program has taken the name meanwhile, where a rename alone would overwrite."""
    place.touch(exist_ok=False)


def _shortened(name: str) -> str:
    while len(os.fsencode(name)) > LONGEST_STEM_BYTES:
        name = name[: min(len(name) - 1, LONGEST_STEM_BYTES)]
    return name
