"""Put a copy of each photo, or a link to it, in the folder of its label. Nothing that exists is ever changed."""

import filecmp
import itertools
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from scenecli.errors import UsageError
from scenecli.files import drafting
from scenecli.images.decode import content_hash, read_file
from scenecli.jobs.arguments import PathLike, photos_in
from scenecli.model.model import Model
from scenecli.results.scoring import Classification, Placed, Unreadable
from scenecli.sources.labels import class_key

UNKNOWN = "_unknown"
UNSURE = "_unsure"
# What some common file system refuses in a name, or reads as a path.
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
LONGEST_STEM_BYTES = 200


def folder_names(classes: Sequence[str]) -> dict[str, str]:
    """A folder of its own for each class, which is one plain name whatever the class is called."""
    taken, names = {UNKNOWN, UNSURE}, {}
    for label in classes:
        plain = _FORBIDDEN.sub("_", _shortened(label))
        plain = f"_{plain}" if _DEVICE.match(plain) else plain
        numbered = itertools.chain([plain], (f"{plain}-{number}" for number in itertools.count(2)))
        names[label] = next(name for name in numbered if class_key(name) not in taken)
        taken.add(class_key(names[label]))
    return names


def checked_folder(folder: PathLike) -> Path:
    if not os.fspath(folder):
        raise UsageError("--into needs the name of a folder.")
    into = Path(os.path.abspath(os.path.expanduser(folder)))
    if not (nearest := next(each for each in (into, *into.parents) if os.path.lexists(each))).is_dir():
        raise UsageError(f"{nearest} is a file. Give --into a folder, new or old.")
    return into


def photos_outside(folder: Path, paths: Sequence[str]) -> list[str]:
    """The photos of `paths`, less those that an earlier sorting put in `folder`, unless they were asked for."""
    found = photos_in(paths)
    if any(Path(os.path.abspath(path)).is_relative_to(folder) for path in paths):
        return found
    return [path for path in found if not Path(os.path.abspath(path)).is_relative_to(folder)]


def sort_into(
    results: Iterable[Classification | Unreadable],
    model: Model,
    into: Path,
    *,
    link: bool,
    min_confidence: float | None,
    dry_run: bool,
) -> Iterator[Placed | Unreadable]:
    if min_confidence is not None and model.decision.temperature is None:
        raise UsageError("This model states no confidence, so --min-confidence has nothing to go by. Leave it out.")
    folders = folder_names(model.classes)
    # The photo that each new name holds. A dry run so finds the very names that a real one would.
    planned: dict[str, Path] = {}
    for result in results:
        if isinstance(result, Unreadable):
            yield result
            continue
        unsure = min_confidence is not None and (result.confidence or 0) < min_confidence
        folder = UNKNOWN if result.unfamiliar else UNSURE if unsure else folders[result.label]
        source = Path(result.path or "")
        for destination in _names_for(source, into / folder):
            holder = planned.get(class_key(str(destination)), destination)
            if free := not os.path.lexists(holder):
                planned[class_key(str(destination))] = source
                if not dry_run:
                    _place(source, destination, link)
            if free or (holder.is_file() and filecmp.cmp(source, holder, shallow=False)):
                break
        action = ("link" if link else "copy") if free else "keep"
        yield Placed(**vars(result), folder=folder, destination=str(destination), action=action)


def _names_for(source: Path, folder: Path) -> Iterator[Path]:
    """A name that is taken gains part of the photo's hash, so that a second run finds the photo where it is."""
    yield folder / source.name
    stem = f"{_shortened(source.stem)}-{content_hash(read_file(source))[:8]}"
    yield folder / f"{stem}{source.suffix}"
    yield from (folder / f"{stem}-{number}{source.suffix}" for number in itertools.count(2))


def _place(source: Path, destination: Path, link: bool) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if link:
        destination.symlink_to(source.resolve())
        return
    with drafting(destination) as draft:
        shutil.copy2(source, draft)
        # This fails if another program has taken the name meanwhile, where the rename alone would overwrite.
        destination.touch(exist_ok=False)


def _shortened(name: str) -> str:
    while len(os.fsencode(name)) > LONGEST_STEM_BYTES:
        name = name[: min(len(name) - 1, LONGEST_STEM_BYTES)]
    return name
