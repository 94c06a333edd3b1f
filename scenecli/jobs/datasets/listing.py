"""What the datasets hold."""

from collections.abc import Sequence

from scenecli.jobs.arguments import checked_split
from scenecli.jobs.datasets.scanning import numbered_classes
from scenecli.jobs.workspace import Workspace
from scenecli.label_sets import NO_LABELS, for_results, joined, names_of
from scenecli.results.datasets import SPLITS, DatasetSummary, ImageRow
from scenecli.sources.labels import class_named, class_order
from store import datasets, images
from store.database import Store
from store.datasets import Dataset
from store.images import Count


def list_datasets(workspace: Workspace) -> list[DatasetSummary]:
    if not workspace.exists:
        return []
    known, counts = datasets.list_all(workspace.open_store()), images.counts(workspace.open_store())
    current = workspace.pinned_dataset or (known[0].name if known else None)
    summaries = [summary_of(dataset, counts, dataset.name == current) for dataset in known]
    return sorted(summaries, key=lambda summary: not summary.current)


def summary_after_adding(store: Store, dataset: Dataset) -> DatasetSummary:
    return summary_of(dataset, images.counts(store), current=True)


def list_images(
    store: Store, dataset: Dataset, label: str | None, split: str | None, missing: bool, limit: int | None, offset: int
) -> list[ImageRow]:
    labels = None if label is None else _labels_with(store, dataset, label)
    state = "missing" if missing else "present"
    photos = images.find(
        store, dataset.id, state=state, labels=labels, split=checked_split(split), limit=limit, offset=offset
    )
    return [
        ImageRow(
            photo.path,
            for_results(photo.label, dataset.multi_label),
            photo.split,
            missing,
            photo.hash,
            photo.group_name,
        )
        for photo in photos
    ]


def _labels_with(store: Store, dataset: Dataset, name: str) -> list[str]:
    """The stored labels that give a photo this class."""
    if dataset.multi_label and name == NO_LABELS:
        return [joined([])]
    labels = {count.label for count in images.counts(store) if count.dataset_id == dataset.id and count.label}
    name = class_named(name, {each for label in labels for each in names_of(label, dataset.multi_label)})
    return [label for label in labels if name in names_of(label, dataset.multi_label)]


def summary_of(dataset: Dataset, counts: Sequence[Count], current: bool) -> DatasetSummary:
    own = [count for count in counts if count.dataset_id == dataset.id]
    present = [count for count in own if count.state == "present"]
    classes = class_order(
        {name for count in present for name in names_of(count.label, dataset.multi_label)},
        numbered_classes(dataset.sources),
    )
    splits = dict.fromkeys([*SPLITS, *(count.split for count in present if count.label and count.split)], 0)
    by_class = {name: dict(splits) for name in classes}
    for count in present:
        if count.label and count.split:
            splits[count.split] += count.images
            for name in names_of(count.label, dataset.multi_label):
                by_class[name][count.split] += count.images
    return DatasetSummary(
        dataset=dataset.name,
        classes=list(by_class),
        splits=splits,
        counts=by_class,
        images=sum(count.images for count in present),
        unlabelled=sum(count.images for count in present if count.label is None),
        missing=sum(count.images for count in own if count.state == "missing"),
        sources=[source.path for source in dataset.sources],
        current=current,
        multi_label=dataset.multi_label,
        with_none=sum(
            count.images for count in present if count.label and not names_of(count.label, dataset.multi_label)
        ),
    )
