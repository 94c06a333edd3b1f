"""Looking at what a source holds now."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scenecli.jobs.job import Job
from scenecli.label_sets import joined, members
from scenecli.paths import Speller, folded
from scenecli.results.datasets import Skipped
from scenecli.sources.reading import Reading, ReadingFlags, asks_afresh
from scenecli.sources.recovering import Held, Said
from scenecli.sources.scan import Entry, scan
from scenecli.sources.sorted_folder import with_guesses
from store import datasets, images
from store.database import Store
from store.datasets import Dataset, Source


class Scanned(NamedTuple):
    # With its reading settled.
    source: Source
    # By absolute path.
    entries: dict[str, Entry]

    @property
    def multi_label(self) -> bool:
        """Whether the entries' labels are `label_sets.joined`."""
        return gives_sets(self.source)


class Look(NamedTuple):
    scanned: Scanned
    notes: list[str]
    skipped: list[Skipped]

    def told(self, job: Job) -> Scanned:
        for note in self.notes:
            job.note(note)
        job.skip(self.skipped)
        return self.scanned


def gives_sets(source: Source) -> bool:
    return Reading.from_json(source.reading).gives_sets


def scan_source(job: Job, source: Source, unpack_into: Path, names: Mapping[str, str] | None = None) -> Scanned:
    """Raises `SourceAway` if it is not there now. One that a dataset has is read as it was settled there."""
    held = None
    if source.reading is None:
        known = known_source(datasets.list_all(job.store), source.path)
        if known and known[1].labelled == source.labelled:
            source, held = replace(source, reading=known[1].reading), held_by(job.store, known[0])
    return look(source, unpack_into, names, held, store=job.store).told(job)


def look(
    source: Source,
    unpack_into: Path,
    names: Mapping[str, str] | None = None,
    held: Held | None = None,
    adding: bool = False,
    store: Store | None = None,
) -> Look:
    reading = Reading.from_json(source.reading)
    cache = store.beside("keywords") if store else None
    found = scan(
        Path(source.path),
        unpack_into,
        source.labelled,
        reading,
        names=names,
        held=held,
        adding=adding,
        keywords_cache=cache,
    )
    root = os.path.join(found.root, "")

    def absolute(path: str) -> str:
        return os.path.normpath(os.path.join(root, path))

    # Only a list can lead out of the root.
    plan = found.reading.plan
    listed = bool(plan and plan.lists)
    entries = {
        absolute(entry.path) if listed else root + entry.path.replace("/", os.sep): entry for entry in found.entries
    }
    if plan and plan.multi_label and not plan.lists and found.reading.keywords is None:
        # A sorted folder's record speaks of single names, and here each file has just its folder's.
        named = relabelled(entries, lambda label: members(label)[0])
        entries = relabelled(with_guesses(source.path, named), lambda name: joined([name]))
    else:
        entries = with_guesses(source.path, entries)
    skipped = [Skipped(absolute(path), reason) for path, reason in found.skipped]
    return Look(Scanned(replace(source, reading=found.reading.as_json()), entries), found.notes, skipped)


def relabelled(entries: Mapping[str, Entry], rewrite: Callable[[str], str]) -> dict[str, Entry]:
    new = {label: rewrite(label) for label in {entry.label for entry in entries.values()} if label}
    return {path: entry._replace(label=new.get(entry.label or "")) for path, entry in entries.items()}


def known_source(among: list[Dataset], path: str) -> tuple[Dataset, Source] | None:
    """On a disk that ignores case, a source may have been stored in another case than the disk has now."""
    alike = [(dataset, old) for dataset in among for old in dataset.sources if folded(old.path) == folded(path)]
    same = [(dataset, old) for dataset, old in alike if path in (old.path, Speller()(old.path))]
    return same[0] if same else None


def with_flags(source: Source, labelled: bool | None, flags: ReadingFlags) -> tuple[Source, bool]:
    """The source as the flags want it read, and whether that may differ from how it was read before."""
    old = Reading.from_json(source.reading)
    new = old.with_flags(flags)
    if labelled is None and (flags.get("keywords") or flags.get("keyword_branch")):
        labelled = True
    if switched := labelled not in (None, source.labelled):
        source, new = replace(source, labelled=not source.labelled), replace(new, plan=None)
    afresh = switched or asks_afresh(flags) or replace(new, bands=old.bands) != old
    return replace(source, reading=new.as_json() or None), afresh


def numbered_classes(sources: Sequence[Source]) -> list[str]:
    """The classes that their lists give as numbers, by name and in the order of those numbers."""
    names = _names_of(sources)
    return [names[number] for number in sorted(names, key=int)]


def names_in(dataset: Dataset | None) -> dict[str, str]:
    """The names that its sources have for numbered classes."""
    return _names_of(dataset.sources if dataset else ())


def _names_of(sources: Sequence[Source]) -> dict[str, str]:
    names: dict[str, str] = {}
    for source in reversed(sources):
        if (plan := Reading.from_json(source.reading).plan) and plan.names:
            from scenecli.sources.numbering import latest_names

            names |= latest_names(Path(source.path), plan)
    return names


def held_by(store: Store, dataset: Dataset) -> Held:
    """What the store holds of its photos, for a source that was stored without a plan. It is read on first use."""
    said: dict[str | tuple[str, int], Said] = {}

    def held(path: str, size: int) -> Said | None:
        for photo in images.find(store, dataset.id, state=None) if not said else ():
            # A photo whose folder has moved is known by its name and size.
            for key in (photo.path, (os.path.basename(photo.path), photo.size)):
                said[key] = Said(photo.source_label or photo.guess or "", photo.source_split)
        return said.get(path) or said.get((os.path.basename(path), size))

    return held
