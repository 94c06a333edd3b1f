"""One picture in several class folders of a multi-label source is one photo, with all their labels.

Each of its files has a record with those labels. One of them is `present`, and the others are a `copy`, so that the
picture is counted, learned from and scored once.
"""

from collections import defaultdict
from collections.abc import Mapping

from scenecli.jobs.datasets.facts import claim_at
from scenecli.jobs.datasets.scanning import Scanned
from scenecli.label_sets import joined, members
from scenecli.sources.entries import Entry
from scenecli.sources.reading import Reading
from store.datasets import Dataset, Source
from store.images import Photo


def has_albums(source: Source) -> bool:
    plan = Reading.from_json(source.reading).plan
    return bool(plan and plan.multi_label and plan.unlisted and not plan.lists)


def with_all_labels(scan: Scanned, hashes: Mapping[str, str]) -> Scanned:
    """Every file with the labels of its copies too. `hashes` are by path."""
    if not has_albums(scan.source):
        return scan
    entries = dict(scan.entries)
    for paths in _copies(scan.entries, hashes):
        if len(paths) > 1 and (own := [entries[path] for path in paths if entries[path].label]):
            label = joined(name for entry in own for name in members(entry.label or ""))
            guessed = any(entry.suggested for entry in own)
            entries |= {path: entries[path]._replace(label=label, suggested=guessed) for path in paths}
    return Scanned(scan.source, entries)


def once_each(scan: Scanned, hashes: Mapping[str, str]) -> dict[str, Entry]:
    """The entries of a source that is in no dataset, with one file for each picture."""
    if not has_albums(scan.source):
        return scan.entries
    entries = with_all_labels(scan, hashes).entries
    return {paths[0]: entries[paths[0]] for paths in _copies(entries, hashes)}


def _copies(entries: Mapping[str, Entry], hashes: Mapping[str, str]) -> list[list[str]]:
    """A copy in another split is a leak, and no second label."""
    paths = defaultdict(list)
    for path, entry in entries.items():
        if path in hashes:
            paths[hashes[path], entry.split].append(path)
    return list(paths.values())


def with_copies_marked(photos: list[Photo], dataset: Dataset) -> list[Photo]:
    """The record of a file that has left one album is put away, as long as the picture is still in another."""
    places = [place for place, source in enumerate(dataset.sources) if has_albums(source)]
    pictures = defaultdict(list)
    for row, photo in enumerate(photos):
        if photo.in_dataset:
            is_in_album = any(claim_at(photo.claims, place) for place in places)
            pictures[(photo.hash, photo.source_split) if is_in_album else row].append(row)
    marked = list(photos)
    for rows in pictures.values():
        if here := [row for row in rows if photos[row].state != "missing"]:
            first = min(here, key=lambda row: (photos[row].state != "present", not photos[row].id, photos[row].path))
            for row in rows:
                state = "present" if row == first else "copy" if row in here else "replaced"
                marked[row] = photos[row] if state == photos[row].state else photos[row]._replace(state=state)
    return marked


def with_copies(chosen: list[Photo], photos: list[Photo], dataset: Dataset) -> list[Photo]:
    """Those of the `photos` that are `chosen`, or the same picture in another album."""
    if not any(map(has_albums, dataset.sources)):
        return chosen
    pictures = {(photo.hash, photo.source_split) for photo in chosen}
    return [photo for photo in photos if (photo.hash, photo.source_split) in pictures]
