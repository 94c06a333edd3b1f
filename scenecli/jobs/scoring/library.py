"""What `classify --xmp` needs from inside each photo, kept so that the next time reads only the files that changed.

There is one file for each folder, in the user's cache. Losing one costs only time.
"""

import json
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scenecli.files import replacing
from scenecli.jobs.identify import identify
from scenecli.jobs.job import Job
from scenecli.jobs.stamps import stamps_of
from scenecli.keywords.embedded import embedded_in
from scenecli.keywords.fields import Held, Keyword
from scenecli.model.extractor import File, digest
from scenecli.user_cache import cache_folder
from store import encodings

# Raise it when a photo would give another `Inside`.
VERSION = 2


class Inside(NamedTuple):
    stamp: int
    hash: str
    # As `store.encodings` has it; None for a plain photo.
    encoding: str | None
    ours: list[Keyword]
    others: list[Keyword]
    # Why it may have more keywords than these.
    fault: str | None

    @property
    def held(self) -> Held:
        return Held(self.ours, self.others)


def look_inside(job: Job, photos: Sequence[str]) -> dict[str, Inside]:
    """By path, for those that can be read."""
    folders = defaultdict(list)
    for photo in photos:
        folders[os.path.dirname(photo)].append(photo)
    job.stage("Reading photos", len(photos))
    found: dict[str, Inside] = {}
    for folder, own in folders.items():
        found |= _in_folder(job, folder, own)
    # They may have been hashed for another store.
    encodings.save(job.store, {inside.hash: inside.encoding for inside in found.values() if inside.encoding})
    return found


def _in_folder(job: Job, folder: str, photos: Sequence[str]) -> dict[str, Inside]:
    file = cache_folder() / "libraries" / digest([VERSION, os.path.realpath(folder)])
    known, found = _read(file), {}
    for photo, stamp in zip(photos, stamps_of(photos).tolist(), strict=True):
        if (inside := known.get(os.path.basename(photo))) and inside.stamp == stamp:
            found[photo] = inside
    job.advance(len(found))
    if fresh := _read_photos(job, [photo for photo in photos if photo not in found]):
        known |= {os.path.basename(photo): inside for photo, inside in fresh.items()}
        with suppress(OSError):
            present = {name: known[name] for name in os.listdir(folder or ".") if name in known}
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file) as draft:
                draft.write(json.dumps(present).encode())
    return found | fresh


def _read_photos(job: Job, photos: Sequence[str]) -> dict[str, Inside]:
    stamps, found = stamps_of(photos, time.time_ns()).tolist(), {}
    for stamp, file in zip(stamps, identify(job.store, photos), strict=True):
        if isinstance(file, File):
            embedded = embedded_in(file.path)
            found[file.path] = Inside(stamp, file.hash, None, embedded.held.ours, embedded.held.others, embedded.fault)
        job.advance()
    unusual = encodings.of(job.store, [inside.hash for inside in found.values()]) if found else {}
    return {path: inside._replace(encoding=unusual.get(inside.hash)) for path, inside in found.items()}


def _read(file: Path) -> dict[str, Inside]:
    try:
        return {
            name: Inside(stamp, content, encoding, list(map(tuple, ours)), list(map(tuple, others)), fault)
            for name, (stamp, content, encoding, ours, others, fault) in json.loads(file.read_bytes()).items()
        }
    except (OSError, ValueError):
        return {}
