"""Checks of the arguments that several commands take."""

import os
from collections.abc import Iterable, Iterator

from scenecli.errors import SceneError, UsageError, unknown
from scenecli.images.given import Photo, Photos, Single, singles
from scenecli.paths import Speller
from scenecli.progress import Progress
from scenecli.results.datasets import SPLITS
from scenecli.sources.labels import split_named
from scenecli.sources.reading import Reading, ReadingFlags
from scenecli.wording import some

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
# An id, a name or a tag.
RunName = int | str
LARGEST_SEED = 2**31 - 1


def check_named(**arguments: object) -> None:
    """An empty text, as from an unset variable, must not pass for "everything", "here" or "the current one"."""
    for name, value in arguments.items():
        if value == "":
            raise UsageError(f"An empty text names no {name}.")


def absolute(path: PathLike) -> str:
    """The path that a source or photo is known by. If it is itself a link, it keeps the link's name."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    return Speller()(os.path.join(os.path.realpath(folder), name))


def existing_source(source: PathLike) -> str:
    if not os.fspath(source) or not os.path.exists(path := absolute(source)):
        raise SceneError(f"There is no folder or file at '{os.fspath(source)}'.")
    return path


def reading_for(source: PathLike | None, flags: ReadingFlags) -> Reading:
    """How the flags say that `source` is read."""
    reading = Reading().with_flags(flags)
    if source is None and (given := [name for name, value in flags.items() if value is not None]):
        flag = "list" if given[0] == "lists" else given[0].replace("_", "-")
        raise UsageError(f"--{flag} says how to read a source. Name the source too.")
    return reading


def listed(paths: Paths) -> list[str]:
    found = [os.path.expanduser(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    for path in found:
        check_named(photo=path)
    return found


def photos_in(paths: Paths, progress: Progress) -> list[str]:
    """Files as they are named, and the photos under folders."""
    return [photo for photo in photos_among(listed(paths), progress) if isinstance(photo, str)]


def photos_among(photos: Photos, progress: Progress) -> Iterable[Single]:
    """In order, with the photos under each folder in its place. A list, unless they come from a generator."""
    given = singles(photos)
    found = _with_folders_opened(given, progress)
    return list(found) if isinstance(given, list) else found


def _with_folders_opened(given: Iterable[Single], progress: Progress) -> Iterator[Single]:
    from scenecli.sources.walk import find_photos, passed_over

    named: list[str] = []
    others: list[str] = []
    count = 0
    for each in given:
        photos: Iterable[Single] = [each]
        if isinstance(each, str):
            named += listed(each)
            photos = find_photos(named[-1:], others)
        for photo in photos:
            count += 1
            yield photo
    for line in passed_over(others, only_photos=True):
        progress.note(line)
    if not count:
        raise SceneError(f"There are no photos in {some(named)}." if named else "No paths were given.")


def single_photo(image: Photo) -> Single:
    found = list(singles(image))
    if len(found) != 1:
        raise UsageError(f"Give one photo, not {len(found):,}.")
    return os.path.expanduser(found[0]) if isinstance(found[0], str) else found[0]


def one_photo(image: Photo) -> Single:
    """`single_photo`, of which a path must name a file."""
    if isinstance(path := single_photo(image), str) and not os.path.isfile(path):
        raise SceneError(f"{path} is a folder. Name one photo." if os.path.isdir(path) else f"There is no file {path}.")
    return path


def checked_split(name: str | None) -> str | None:
    if name is not None and split_named(name) is None:
        raise unknown("split", name, SPLITS)
    return None if name is None else split_named(name)


def check_seed(seed: int) -> None:
    if not 0 <= seed <= LARGEST_SEED:
        raise UsageError(f"The seed must be from 0 to {LARGEST_SEED}, not {seed}.")


def check_target_precision(share: float | None) -> None:
    if share is not None and not 0 < share < 1:
        raise UsageError(f"--target-precision is above 0 and under 1, such as 0.98, not {share:g}.")


def check_top(top: int) -> None:
    if top < 1:
        raise UsageError(f"top must be at least 1, not {top}.")
