"""Settling whether class folders are albums, of which one picture may be in several."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from scenecli.sources.entries import Entry, is_widespread, quoted
from scenecli.sources.labels import class_key
from scenecli.sources.mixing import overlap_freely
from scenecli.sources.refusals import MULTI_LABEL, SINGLE_LABEL, Ambiguous

# Of a larger source, a sample shows how common copies are.
_MOST_PROBED = 2000
_PROBED_BYTES = 65536


def are_albums(root: Path, entries: Sequence[Entry]) -> bool:
    """A few copies under two classes are slips. Raises `Ambiguous` if there are many, but they may mean otherwise."""
    by_size = defaultdict(list)
    for entry in filter(attrgetter("size"), entries):
        by_size[entry.size, entry.split].append(entry)
    alike = list(by_size.values())
    shared = [same for same in alike if len(same) > 1 and len(_classes(same)) > 1]
    if not is_widespread(sum(map(len, shared)) // 2, len(alike)):
        return False
    sample = alike[:: 1 + sum(map(len, shared)) // _MOST_PROBED]
    pictures = [copies for same in sample for copies in _by_content(root, same)]
    several = [copies for copies in pictures if len(_classes(copies)) > 1]
    if not is_widespread(len(several), len(pictures)):
        return False
    if overlap_freely(list(map(_classes, pictures))):
        return True
    classes = {entry.label or "" for entry in entries}
    raise Ambiguous(
        f"Many photos of {root} are in several class folders, as {quoted(entry.path for entry in several[0])} are.",
        {MULTI_LABEL: classes, SINGLE_LABEL: classes},
        "--exclude NAME leaves out a folder that only gathers the others' photos.",
    )


def _classes(entries: Sequence[Entry]) -> set[str]:
    return {class_key(entry.label or "") for entry in entries}


def _by_content(root: Path, same_size: list[Entry]) -> list[list[Entry]]:
    """The middle of a file tells enough here. Whole files are compared once the photos are read."""
    if len(_classes(same_size)) == 1:
        return [[entry] for entry in same_size]
    copies = defaultdict(list)
    for entry in same_size:
        with suppress(OSError), open(root / entry.path, "rb") as file:
            file.seek(max(entry.size - _PROBED_BYTES, 0) // 2)
            copies[zlib.crc32(file.read(_PROBED_BYTES))].append(entry)
    return list(copies.values())
