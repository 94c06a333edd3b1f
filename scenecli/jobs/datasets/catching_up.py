"""Reading a dataset's sources again before a quick edit, but only if they may have news of the photos at hand.

A move, an edited row or a new keyword that the store has yet to see would later pass for the newer act, and replace the
edit.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from scenecli.jobs.datasets.add import refresh
from scenecli.jobs.workspace import Workspace
from scenecli.keywords.sidecars import Folders
from scenecli.sources.reading import Reading
from store import images
from store.datasets import Dataset

# Some drives keep a file's time only to this many seconds.
_COARSEST_TIME = 2


def catch_up(workspace: Workspace, dataset: Dataset, paths: Sequence[str]) -> None:
    """With a drive away there is nothing to learn, and its photos can still be labelled."""
    if not all(os.path.exists(source.path) for source in dataset.sources):
        return
    photos = images.at_paths(workspace.open_store(), dataset.id, list(map(os.path.abspath, paths)))
    gone = any(photo.state == "present" and not os.path.lexists(photo.path) for photo in photos)
    lists, now = _lists_of(dataset), time.time()
    lists_then, then = workspace.caught_up.get(dataset.id, ({}, 0.0))
    if gone or lists != lists_then or _keywords_saved(dataset, [photo.path for photo in photos]) > then:
        with workspace.job("add", dataset.name) as job:
            refresh(job, dataset, quietly=True)
        workspace.caught_up[dataset.id] = lists, now - _COARSEST_TIME


def _lists_of(dataset: Dataset) -> dict[str, int]:
    """When each was last saved, by path."""
    saved = {}
    for source in dataset.sources:
        plan = Reading.from_json(source.reading).plan
        root = source.path if os.path.isdir(source.path) else os.path.dirname(source.path)
        for path in (os.path.join(root, each.file) for each in (plan.lists if plan else ())):
            with suppress(OSError):
                saved[path] = os.stat(path).st_mtime_ns
    return saved


def _keywords_saved(dataset: Dataset, photos: Sequence[str]) -> float:
    """When the keywords of these photos may last have changed. A sidecar that has gone shows in its folder's time."""
    if all(Reading.from_json(source.reading).keywords is None for source in dataset.sources):
        return 0.0
    folders, latest = Folders(), 0.0
    for photo in photos:
        with suppress(OSError):
            for status in map(os.stat, (photo, os.path.dirname(photo), *folders.sidecars(photo).read)):
                latest = max(latest, status.st_mtime, status.st_ctime)
    return latest
