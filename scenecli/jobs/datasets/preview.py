"""What `add` would find, worked out without storing anything."""

import tempfile
from collections import Counter
from pathlib import Path

from scenecli.jobs.datasets.add import Addition, dataset_name
from scenecli.jobs.datasets.albums import has_albums, once_each
from scenecli.jobs.datasets.listing import summary_of
from scenecli.jobs.datasets.scanning import Look, Scanned, gives_sets, known_source
from scenecli.jobs.workspace import Workspace
from scenecli.results.datasets import Added
from scenecli.sources.description import described
from scenecli.sources.entries import Entry
from scenecli.sources.reading import Reading
from scenecli.sources.sorted_folder import hash_of
from store import datasets
from store.datasets import Dataset
from store.images import Count

# In place of a split, for the photos that their source gives none.
UNDIVIDED = "undivided"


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
    """Of this source alone. No photo is decoded, and without knowing the relatives, none can be given a split."""
    (source, found), notes, skipped = look_ahead(workspace, addition)
    for note in [*notes, *(f"Would skip {each.path}: {each.reason}" for each in skipped[:3])]:
        workspace.progress.note(note)
    found = _one_file_each(Scanned(source, found)) if has_albums(source) else found
    held = Counter((entry.label, source.split or entry.split or UNDIVIDED) for entry in found.values())
    dataset = Dataset(0, addition.dataset or dataset_name(addition.path), 0, {}, [source], {}, gives_sets(source))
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
