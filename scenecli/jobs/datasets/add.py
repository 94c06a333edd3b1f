"""Which dataset a source belongs to."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from scenecli.command_line import dataset_flag
from scenecli.errors import SceneError, UsageError
from scenecli.jobs.arguments import check_named
from scenecli.jobs.datasets.absence import present_photos, sources_of
from scenecli.jobs.datasets.editing import DEFAULT_SHARES, editing
from scenecli.jobs.datasets.scanning import Look, Scanned, held_by, known_source, look, names_in, with_flags
from scenecli.jobs.datasets.synchronise import Update, synchronise
from scenecli.jobs.job import Job
from scenecli.paths import folded
from scenecli.results.datasets import Skipped
from scenecli.sources.description import described
from scenecli.sources.folder_names import plain_split
from scenecli.sources.reading import AUTO, Reading, ReadingFlags
from scenecli.sources.remedies import offering_add
from scenecli.wording import counted
from store import datasets, images
from store.database import Store
from store.datasets import Dataset, Source
from store.images import Photo

RECOGNITION_SAMPLE = 25


@dataclass(frozen=True)
class Addition:
    """A source to add. One that was added before is read as it was then, but for the options that are given."""

    path: str
    dataset: str | None = None
    # `auto` takes back the one that an earlier `add` gave it.
    split: str | None = None
    labelled: bool | None = None
    flags: ReadingFlags = field(default_factory=ReadingFlags)
    # Whether it is added in order to train on it.
    training: bool = False

    def candidates(self, stored: Sequence[Dataset]) -> list[Dataset]:
        """The datasets that it could join."""
        check_named(dataset=self.dataset)
        found = [dataset for dataset in stored if self.dataset in (None, dataset.name)]
        if not found and (alike := [each.name for each in stored if folded(each.name) == folded(self.dataset or "")]):
            raise UsageError(
                f"There is a dataset called {alike[0]}. Spell it so, or choose another name for a new one."
            )
        return found

    def look(
        self, store: Store | None, candidates: Sequence[Dataset], known: tuple[Dataset, Source] | None, scratch: Path
    ) -> Look:
        """`known` is the source as it is stored, with its dataset."""
        joined = known[0] if known else candidates[0] if self.dataset and candidates else None
        flags = self.flags
        if (
            joined
            and joined.multi_label
            and not known
            and self.labelled is not False
            and flags.get("multi_label") is None
        ):
            # A few corrections could never show by themselves that `forest;river` is two labels.
            flags = flags | {"multi_label": True}
        source, afresh = with_flags(known[1] if known else Source(self.path), self.labelled, flags)
        source = replace(source, path=self.path, split=None if self.split == AUTO else self.split or source.split)
        held = held_by(store, known[0]) if store and known and not afresh else None
        with offering_add(self.path, joined.name if joined else self.dataset) if self.training else nullcontext():
            seen = look(source, scratch, names_in(joined), held, adding=True, store=store)
        source, entries = seen.scanned
        # A new folder called `train` is that split, unless it is all that there is to train and test on.
        is_part = not (known or self.split) and source.labelled and (joined or not self.training)
        split = plain_split(os.path.basename(self.path)) if is_part and os.path.isdir(self.path) else None
        if split and not any(entry.split for entry in entries.values()):
            flag = dataset_flag(joined.name if joined else self.dataset)
            note = f"The folder's name puts all its photos in {split}. `scene split --test 20{flag}` splits them anew."
            return Look(Scanned(replace(source, split=split), entries), [*seen.notes, note], seen.skipped)
        return seen


def add(job: Job, addition: Addition) -> Update:
    """Add a source to the dataset that is named, or else to the one that it belongs to, or else to a new one."""
    with editing(job.store):
        job.stage("Looking for photos")
        candidates = addition.candidates(datasets.list_all(job.store))
        known = known_source(candidates, addition.path) or _moved_source(job, candidates, addition)
        scanned = addition.look(job.store, candidates, known, job.store.beside("unpacked")).told(job)
        if known:
            dataset, old = known
            dataset = replace(dataset, sources=[scanned.source if each is old else each for each in dataset.sources])
        else:
            dataset = _with_new_source(candidates if addition.dataset else [], scanned.source, addition.dataset)
        if addition.training and not known:
            job.note(f"Reading: {described(Reading.from_json(scanned.source.reading))}.")
        mending = bool(known and known[1].reading != scanned.source.reading and not addition.training)
        update = synchronise(job, dataset, scanned, mending=mending)
    datasets.make_current(job.store, update.dataset.id)
    return update


def dataset_name(path: str) -> str:
    name = os.path.basename(path)
    return (name if os.path.isdir(path) else Path(name).stem.removesuffix(".tar")) or "photos"


def refresh(job: Job, dataset: Dataset, quietly: bool = False) -> Dataset:
    """Look for new, changed and missing photos."""
    with editing(job.store):
        job.stage("Looking for photos")
        latest = next((each for each in datasets.list_all(job.store) if each.id == dataset.id), None)
        if latest is None:
            raise SceneError(f"The dataset {dataset.name} was removed while the command ran.")
        update = synchronise(job, latest, quietly=quietly)
    if update.added or update.changed:
        job.note(f"{dataset.name} has {counted(update.added, 'new photo')} and {update.changed:,} changed.")
    return update.dataset


def current_photos(job: Job, dataset: Dataset, *needed: str | None) -> list[Photo]:
    """As `present_photos`, after a look at the disk."""
    job.note(f"Dataset: {dataset.name}")
    return present_photos(job, refresh(job, dataset), *needed)


def _moved_source(job: Job, candidates: Sequence[Dataset], addition: Addition) -> tuple[Dataset, Source] | None:
    """A source that has vanished, with its dataset, if its photos and those at `path` are mostly the same."""
    path = addition.path
    gone = [(dataset, old) for dataset in candidates for old in dataset.sources if not os.path.exists(old.path)]
    for dataset, old in sorted(gone, key=lambda pair: Path(pair[1].path).name != Path(path).name):
        from scenecli.jobs.identify import identify

        try:
            entries = addition.look(job.store, candidates, (dataset, old), job.store.beside("unpacked")).scanned.entries
        except SceneError:
            continue
        sample = list(entries)[:: 1 + len(entries) // RECOGNITION_SAMPLE]
        hashes = [found.hash for found in identify(job.store, sample) if not isinstance(found, Skipped)]
        photos = images.find(job.store, dataset.id, state=None)
        held = {photo.hash for photo in photos}
        recognised = len(entries) * sum(each in held for each in hashes) / len(sample)
        place = dataset.sources.index(old)
        held_guesses = any(claim and claim.suggested for photo in photos for claim in photo.claims[place : place + 1])
        guesses = not held_guesses and any(entry.suggested for entry in entries.values())
        # Neither a few copies from a drive that is not mounted, nor a model's sorting of them, may take its place.
        lost = (sources_of(each, dataset) for each in photos if not os.path.exists(each.path))
        if not guesses and 2 * recognised > max(len(entries), sum(old in own or not own for own in lost)):
            job.note(f"These are the photos of {dataset.name}, which were at {old.path}. It is reconnected.")
            return dataset, old
    return None


def _with_new_source(named: Sequence[Dataset], source: Source, name: str | None) -> Dataset:
    if named:
        return replace(named[0], sources=[*(_with_names_of(source, each) for each in named[0].sources), source])
    return Dataset(0, name or dataset_name(source.path), 0, DEFAULT_SHARES, [source])


def _with_names_of(new: Source, old: Source) -> Source:
    """Numbered classes are named once for a whole dataset, also when the list that can name them comes second."""
    reading, plan = Reading.from_json(old.reading), Reading.from_json(new.reading).plan
    if not (plan and plan.names and reading.plan and reading.plan.lists) or reading.plan.names:
        return old
    return replace(old, reading=replace(reading, plan=replace(reading.plan, names=plan.names)).as_json())
