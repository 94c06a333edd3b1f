"""Adding and listing photos."""

from collections.abc import Sequence
from pathlib import Path

from scenecli.config.scenes_toml import CONFIG_NAME, EXAMPLE
from scenecli.errors import UsageError, unknown
from scenecli.jobs.workspace import PathLike, Workspace, existing_source
from scenecli.results.datasets import SPLITS, Added, DatasetSummary, ImageRow
from scenecli.sources.labels import class_named, natural_order, split_named
from store import datasets, images
from store.datasets import Dataset, Source
from store.images import Count


class Datasets(Workspace):
    def init(self) -> list[Path]:
        """Make an example scenes.toml and an empty store in the project's folder. Returns those that are new."""
        config = self.folder / CONFIG_NAME
        made = [] if config.exists() else [config]
        if made:
            self.folder.mkdir(parents=True, exist_ok=True)
            config.write_text(EXAMPLE, encoding="utf-8")
            self._locate_store()
        made += [] if self.exists else [self.store_path]
        self._store(create=True)
        return made

    def add(
        self, source: PathLike, *, dataset: str | None = None, split: str | None = None, unlabelled: bool = False
    ) -> Added:
        """Register a folder, list or zip, or bring it up to date."""
        from scenecli.jobs.datasets.add import AUTO, add

        if unlabelled and split:
            raise UsageError("Unlabelled photos belong to no split. Leave out --split.")
        described = Source(existing_source(source), split if split == AUTO else checked_split(split), not unlabelled)
        with self._job("add", Path(described.path).name, create=True) as job:
            update = add(job, described, dataset)
        self.pinned_dataset = self.pinned_run = None
        summary = _summary(update.dataset, images.counts(job.store), current=True)
        return Added(
            **vars(summary), added=update.added, changed=update.changed, unchanged=update.unchanged, skipped=job.skipped
        )

    def datasets(self) -> list[DatasetSummary]:
        """The current one first."""
        if not self.exists:
            return []
        known, counts = datasets.list_all(self._store()), images.counts(self._store())
        current = self.pinned_dataset or (known[0].name if known else None)
        summaries = [_summary(dataset, counts, dataset.name == current) for dataset in known]
        return sorted(summaries, key=lambda summary: not summary.current)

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
        found = self._dataset(dataset)
        if label is not None:
            labels = {count.label for count in images.counts(self._store()) if count.dataset_id == found.id}
            label = class_named(label, filter(None, labels))
        state = "missing" if missing else "present"
        photos = images.find(
            self._store(), found.id, state=state, label=label, split=checked_split(split), limit=limit, offset=offset
        )
        return [ImageRow(photo.path, photo.label, photo.split, missing, photo.hash) for photo in photos]

    def thumbnails(self, hashes: Sequence[str]) -> dict[str, bytes]:
        """A small JPEG for each content hash that the store knows."""
        return images.thumbnails(self._store(), hashes)


def checked_split(name: str | None) -> str | None:
    if name is not None and split_named(name) is None:
        raise unknown("split", name, SPLITS)
    return None if name is None else split_named(name)


def _summary(dataset: Dataset, counts: Sequence[Count], current: bool) -> DatasetSummary:
    own = [count for count in counts if count.dataset_id == dataset.id]
    present = [count for count in own if count.state == "present"]
    by_class = {name: dict.fromkeys(SPLITS, 0) for name in natural_order({c.label for c in present if c.label})}
    for count in present:
        if count.label and count.split:
            by_class[count.label][count.split] += count.images
    return DatasetSummary(
        dataset=dataset.name,
        classes=list(by_class),
        splits={split: sum(row[split] for row in by_class.values()) for split in SPLITS},
        counts=by_class,
        images=sum(count.images for count in present),
        unlabelled=sum(count.images for count in present if count.label is None),
        missing=sum(count.images for count in own if count.state == "missing"),
        sources=[source.path for source in dataset.sources],
        current=current,
    )
