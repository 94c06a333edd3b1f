"""What a look at a source finds, its limits, and the wording of its notes."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from scenecli.errors import SceneError
from scenecli.sources.labels import natural_order
from scenecli.wording import some

MAX_LIST_BYTES = 200_000_000
MAX_LIST_ROWS = 5_000_000

# The file in an unpacked archive that says which archive it was.
STAMP = ".unpacked"
# The file in which `classify --into` lists what it put in a folder.
SORTING_RECORD = ".sorted-by-scene"
# As an entry's label in a multi-label source, until `scan` joins them: none of the labels. No name holds a NUL.
NOTHING = "\0"


class Entry(NamedTuple):
    """One photo. `path` has forward slashes and is relative to the root, unless a list gave it as absolute."""

    path: str
    label: str | None
    split: str | None
    group: str | None
    size: int
    mtime_ns: int
    # An edit can put the size and the modification time back, but not this.
    ctime_ns: int
    # Whether the label is a model's guess, as in a list from `classify --csv`.
    suggested: bool = False

    @property
    def lacks_label(self) -> bool:
        """Unlike a photo that a model found unfamiliar, which is meant to have none."""
        return self.label is None and not self.suggested


class Skipped(NamedTuple):
    path: str
    reason: str


class Found(NamedTuple):
    entries: list[Entry]
    skipped: list[Skipped]
    notes: list[str]


def check_list_size(path: Path, size: int = 0, rows: int = 0) -> None:
    if size > MAX_LIST_BYTES or rows > MAX_LIST_ROWS:
        limit = f"{MAX_LIST_BYTES // 10**6} MB or {MAX_LIST_ROWS:,} rows"
        raise SceneError(f"{path} is over the limit of {limit} for a list. Make several lists of it.")


def is_widespread(photos: int, among: int) -> bool:
    """Whether something is true of so many photos that it cannot be a slip."""
    return photos >= 3 and 10 * photos >= among


def quoted(names: Iterable[str]) -> str:
    """The first few names, for a message of one line."""
    return some([f"'{name}'" for name in natural_order(names) if name != NOTHING], 5)


def reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
