"""What `add` would find, worked out without storing anything."""

import tempfile
from collections import Counter
from pathlib import Path

from scenecli.jobs.datasets.add import Addition, dataset_name
from scenecli.jobs.datasets.albums import has_albums, once_each
from scenecli.jobs.datasets.editing import DEFAULT_SHARES
from scenecli.jobs.datasets.listing import summary_of
from scenecli.jobs.datasets.scanning import Look, Scanned, gives_sets, known_source
from scenecli.jobs.workspace import Workspace
from scenecli.results.datasets import Added
from scenecli.sources.description import described
from scenecli.sources.entries import Entry
from scenecli.sources.reading import Reading
from scenecli.sources.sorted_folder import hash_of
from scenecli.sources.split import assign_splits
from store import datasets
from store.datasets import Dataset
from store.images import Count


def look_ahead(workspace: Workspace, addition: Addition) -> Look:
    """An archive is unpacked into a temporary folder, so the paths that this gives may not last."""
    store = workspace.open_store() if workspace.exists else None
    candidates = addition.candidates(datasets.list_all(store) if store else [])
    with tempfile.TemporaryDirectory() as scratch:
        return addition.look(store, candidates, known_source(candidates, addition.path), Path(scratch))


def _one_file_each(scan: Scanned) -> dict[str, Entry]:
    """Only files of one size can be copies, so only those are read."""
    sizes = Counter(entry.size for entry in scan.entries.values())
    hashes = {path: hash_of(path) if sizes[entry.size] > 1 else None for path, entry in scan.entries.items()}
    return once_each(scan, {path: content or path for path, content in hashes.items()})


def preview(workspace: Workspace, addition: Addition) -> Added:
    """Of this source alone. No photo is decoded, so the splits may yet shift to keep relatives together."""
    (source, found), notes, skipped = look_ahead(workspace, addition)
    for note in [*notes, *(f"Would skip {each.path}: {each.reason}" for each in skipped[:3])]:
        workspace.progress.note(note)
    found = _one_file_each(Scanned(source, found)) if has_albums(source) else found
    entries = [entry for entry in found.values() if entry.label]
    labels, given = [entry.label or "" for entry in entries], [source.split or entry.split for entry in entries]
    shares = {"train": 1.0} if any(given) and "test" not in given else DEFAULT_SHARES
    paths, groups = [each.path for each in entries], [each.group for each in entries]
    splits = assign_splits(labels, paths, groups, given, 0, shares, gives_sets(source))
    held = Counter([*zip(labels, splits, strict=True), *[(None, None)] * (len(found) - len(entries))])
    dataset = Dataset(0, addition.dataset or dataset_name(addition.path), 0, shares, [source], {}, gives_sets(source))
    counts = [Count(0, "present", label, split, photos) for (label, split), photos in held.items()]
    return Added(
        **vars(summary_of(dataset, counts, current=False)),
        added=0,
        changed=0,
        unchanged=0,
        skipped=skipped,
        reading=described(Reading.from_json(source.reading)),
        dry_run=True,
    )
