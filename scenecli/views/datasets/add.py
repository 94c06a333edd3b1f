"""Datasets and their photos in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from scenecli.results.datasets import SPLITS, Added, DatasetSummary, ImageRow
from scenecli.views.text import Lines, bar, plain, table
from scenecli.wording import counted, short_path


def balance_view(dataset: DatasetSummary) -> RenderableType:
    """Each class's photos by split."""
    splits = [split for split in SPLITS if dataset.splits[split]]
    largest = max((sum(row.values()) for row in dataset.counts.values()), default=0) or 1
    rows = [
        [name, *(row[split] for split in splits), bar(sum(row.values()) / largest, 20, "cyan")]
        for name, row in dataset.counts.items()
    ]
    total = [plain("All", "bold"), *(plain(f"{dataset.splits[split]:,}", "bold") for split in splits), ""]
    return table(["Class", *(f">{split.title()}" for split in splits), ""], [*rows, total])


def added_view(added: Added) -> RenderableType:
    held = f"{counted(added.images, 'photo')} in {counted(len(added.classes), 'class')}"
    if added.unlabelled:
        held += f", {added.unlabelled:,} of them unlabelled"
    counts = {"added": added.added, "changed": added.changed, "unchanged": added.unchanged}
    counts |= {"missing": added.missing, "skipped": len(added.skipped)}
    summary = plain(f"{added.dataset}: {held}", "bold")
    changes = plain(", ".join(f"{count:,} {name}" for name, count in counts.items()))
    return Group(*([balance_view(added), ""] if added.classes else []), summary, changes)


def datasets_view(datasets: Sequence[DatasetSummary]) -> RenderableType:
    if not datasets:
        return plain("No datasets yet. Add one with `scene add PHOTOS`.")
    rare = [name for name in ("unlabelled", "missing") if any(getattr(dataset, name) for dataset in datasets)]
    rows = [
        [
            plain(f"{dataset.dataset} (current)", "bold") if dataset.current else dataset.dataset,
            len(dataset.classes),
            *dataset.splits.values(),
            *(getattr(dataset, name) for name in rare),
            ", ".join(map(short_path, dataset.sources)),
        ]
        for dataset in datasets
    ]
    return table(["Dataset", ">Classes?", *(f">{name.title()}" for name in (*SPLITS, *rare)), "Source?"], rows)


def images_view(images: Sequence[ImageRow]) -> RenderableType:
    if not images:
        return plain("No photos match.")
    return Lines(
        ["Class", "Split", "Photo"],
        [[plain(row.label), plain(row.split), plain(short_path(row.path))] for row in images],
    )
