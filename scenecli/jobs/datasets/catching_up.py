"""Reading a dataset's sources again before a quick edit, but only if they may have news of the photos at hand.

A move or an edited row that the store has yet to see would later pass for the newer act, and replace the edit.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from scenecli.jobs.datasets.add import refresh
from scenecli.jobs.workspace import Workspace
from scenecli.sources.reading import Reading
from store import images
from store.datasets import Dataset


def catch_up(workspace: Workspace, dataset: Dataset, paths: Sequence[str]) -> None:
    """With a drive away there is nothing to learn, and its photos can still be labelled."""
    if not all(os.path.exists(source.path) for source in dataset.sources):
        return
    photos = images.at_paths(workspace.open_store(), dataset.id, list(map(os.path.abspath, paths)))
    gone = any(photo.state == "present" and not os.path.lexists(photo.path) for photo in photos)
    lists = _lists_of(dataset)
    if gone or workspace.lists_read.get(dataset.id, {}) != lists:
        with workspace.job("add", dataset.name) as job:
            refresh(job, dataset, quietly=True)
        workspace.lists_read[dataset.id] = lists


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
