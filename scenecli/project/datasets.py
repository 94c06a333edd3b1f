"""add, datasets, images, label, split and init."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Unpack

from scenecli.errors import UsageError
from scenecli.jobs.arguments import (
    PathLike,
    Paths,
    RunName,
    check_seed,
    checked_split,
    existing_source,
    listed,
    reading_for,
)
from scenecli.jobs.datasets.init import init
from scenecli.jobs.datasets.listing import list_datasets, list_images, summary_after_adding
from scenecli.jobs.workspace import Workspace
from scenecli.results.datasets import (
    Added,
    DatasetSummary,
    ExportedLabels,
    ImageRow,
    Labelled,
    Resplit,
    SpareCopy,
    Standing,
    Suggestion,
)
from scenecli.sources.reading import AUTO, Reading, ReadingFlags
from scenecli.typechecks import checked_methods
from store import images


@checked_methods
class Datasets(Workspace):
    def init(self) -> list[Path]:
        """Make an example scenes.toml and an empty store in the project's folder. Returns those that are new."""
        return init(self)

    def add(
        self,
        source: PathLike,
        *,
        dataset: str | None = None,
        split: str | None = None,
        unlabelled: bool | None = None,
        dry_run: bool = False,
        **reading: Unpack[ReadingFlags],
    ) -> Added:
        """Register a folder, list or archive, or bring it up to date. What is left as None stays as it was.

        `dry_run` only says what the source holds, and how it would be read.
        """
        from scenecli.jobs.datasets.add import Addition, add
        from scenecli.jobs.datasets.preview import preview
        from scenecli.sources.description import described

        if unlabelled and split:
            raise UsageError("Unlabelled photos belong to no split. Leave out --split.")
        path, split = existing_source(source), split if split == AUTO else checked_split(split)
        reading_for(path, reading)
        addition = Addition(path, dataset, split, None if unlabelled is None else not unlabelled, reading)
        if dry_run:
            return preview(self, addition)
        with self.job("add", Path(path).name, create=True) as job:
            update = add(job, addition)
        self.pinned_dataset = self.pinned_run = None
        settled = next(each.reading for each in update.dataset.sources if each.path == path)
        return Added(
            **vars(summary_after_adding(job.store, update.dataset)),
            added=update.added,
            changed=update.changed,
            unchanged=update.unchanged,
            skipped=job.skipped,
            reading=described(Reading.from_json(settled)),
        )

    def datasets(self) -> list[DatasetSummary]:
        """Every dataset with its classes and counts, the current one first."""
        return list_datasets(self)

    def images(
        self,
        *,
        dataset: str | None = None,
        label: str | None = None,
        split: str | None = None,
        missing: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[ImageRow]:
        """A dataset's photos by path; with `missing`, those that are absent from the disk."""
        return list_images(self.open_store(), self.find_dataset(dataset), label, split, missing, limit, offset)

    def standings(self, paths: Paths, *, dataset: str | None = None) -> dict[str, Standing]:
        """By path, each photo's label and split in `dataset`, or else in another that has it. A photo that is in no
        dataset is left out."""
        from scenecli.jobs.datasets.standing import standings

        return standings(self.open_store(), listed(paths), dataset) if self.exists else {}

    def catch_up(self, paths: Paths, *, dataset: str | None = None) -> None:
        """Read the dataset's sources again if one of these photos has moved, or its row or keywords may have been
        edited. Call it before labelling with `rescan=False`."""
        from scenecli.jobs.datasets.catching_up import catch_up

        catch_up(self, self.find_dataset(dataset), listed(paths))

    def spare_copies(self, *, dataset: str | None = None) -> list[SpareCopy]:
        """Of each set of identical files or near copies with one label, all but one. A copy in the test split is the
        one to stay, and else the largest."""
        from scenecli.jobs.datasets.spare_copies import spare_copies

        return spare_copies(self.open_store(), self.find_dataset(dataset), self.progress)

    def class_shortcuts(self, keys: str, *, dataset: str | None = None) -> dict[str, str]:
        """The classes by their key, each one of the letters in `keys`. It is stored, so that a class keeps its key."""
        from scenecli.jobs.datasets.shortcuts import class_shortcuts

        return class_shortcuts(self.open_store(), self.find_dataset(dataset), keys)

    def thumbnails(self, hashes: Sequence[str]) -> dict[str, bytes]:
        """A small JPEG for each content hash that the store knows."""
        return images.thumbnails(self.open_store(), hashes) if self.exists else {}

    def label(
        self,
        paths: Paths,
        label: str | Sequence[str],
        *,
        dataset: str | None = None,
        suggested: bool = False,
        add: bool = False,
        remove: bool = False,
        rescan: bool = True,
    ) -> Labelled:
        """Give photos, or the photos under folders, a label. `suggested` records that a model proposed it.

        In a multi-label dataset, `label` may be a list of any length. It replaces the photos' labels, unless it is to
        `add` to them or `remove` from them.

        Like `merge_classes` and `undo_label`, it looks at the disk first, unless a caller that has just done so turns
        `rescan` off.
        """
        from scenecli.jobs.datasets.label import labelling

        if add and remove:
            raise UsageError("Add labels or remove them, not both at once.")
        with labelling(self, dataset, rescan) as labels:
            return labels.set(listed(paths), label, suggested, "add" if add else "remove" if remove else "set")

    def label_each(
        self,
        labels: Mapping[str, str | Sequence[str]],
        *,
        dataset: str | None = None,
        suggested: bool = False,
        rescan: bool = True,
    ) -> Labelled:
        """As `label`, with a label of its own for each path. One `undo_label` takes them all back."""
        from scenecli.jobs.datasets.label import labelling

        with labelling(self, dataset, rescan) as known:
            return known.set_each(labels, suggested)

    def merge_classes(self, classes: str | Iterable[str], into: str, *, dataset: str | None = None) -> Labelled:
        """Rename classes to `into`, which may exist or be new. Later photos of theirs follow."""
        from scenecli.jobs.datasets.label import labelling

        with labelling(self, dataset, True) as labels:
            return labels.merge([classes] if isinstance(classes, str) else list(classes), into)

    def undo_label(self, *, dataset: str | None = None, rescan: bool = True, only_of: float | None = None) -> Labelled:
        """Take back the dataset's latest change of labels. Call it again for the one before.

        With `only_of`, which is the `stamp` of a change, it takes that change back, but leaves alone any photo that has
        been given another label since.
        """
        from scenecli.jobs.datasets.label import labelling

        with labelling(self, dataset, rescan) as labels:
            return labels.undo(only_of)

    def export_labels(self, file: PathLike, *, dataset: str | None = None) -> ExportedLabels:
        """Write the labelled photos as a CSV list that `add` takes."""
        from scenecli.jobs.datasets.label import export_labels, labelling

        with labelling(self, dataset, True) as labels:
            return export_labels(labels.store, labels.dataset, file)

    def suggest(
        self, count: int, *, run: RunName | None = None, dataset: str | None = None, method: str | None = None
    ) -> list[Suggestion]:
        """The unlabelled photos most worth labelling, each with the model's guess if there is a model yet."""
        from scenecli.jobs.datasets.suggest import suggest

        return suggest(self, count, run, dataset, method)

    def split(
        self,
        shares: Mapping[str, float] | None = None,
        *,
        seed: int = 0,
        rename: tuple[str, str] | None = None,
        reset: bool = False,
        dataset: str | None = None,
    ) -> Resplit:
        """Make new splits by `shares`, such as {"val": 15, "test": 15}; or `rename` one split to another; or `reset`
        them to what the sources say."""
        from scenecli.jobs.datasets.split import resplit

        if sum(map(bool, (shares, rename, reset))) != 1:
            raise UsageError("Give one of: shares such as --test 20, or --rename OLD NEW, or --reset.")
        if seed and not shares:
            raise UsageError("--seed goes with shares, such as --test 20.")
        check_seed(seed)
        return resplit(self.open_store(), self.find_dataset(dataset), shares, seed, rename, self.progress)
