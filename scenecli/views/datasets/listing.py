"""What `datasets` and `images` list."""

from collections.abc import Sequence

from rich.console import RenderableType

from scenecli.label_sets import as_cell
from scenecli.results.datasets import SPLITS, DatasetSummary, ImageRow
from scenecli.views.hints import hint
from scenecli.views.layout import Lines
from scenecli.views.text import path_text, plain, table, whole
from scenecli.wording import short_path


def datasets_view(datasets: Sequence[DatasetSummary]) -> RenderableType:
    if not datasets:
        return hint("No datasets yet. Add one with `scene add PHOTOS`.")
    rare = [name for name in ("unlabelled", "missing") if any(getattr(dataset, name) for dataset in datasets)]
    rows = [
        [
            plain(f"{dataset.dataset} (current)", "bold") if dataset.current else dataset.dataset,
            f"{len(dataset.classes):,} (multi-label)" if dataset.multi_label else len(dataset.classes),
            *dataset.splits.values(),
            *(getattr(dataset, name) for name in rare),
            whole(", ".join(map(short_path, dataset.sources))),
        ]
        for dataset in datasets
    ]
    return table(["Dataset", ">Classes?", *(f">{name.title()}" for name in (*SPLITS, *rare)), "Source?"], rows)


def images_view(images: Sequence[ImageRow]) -> RenderableType:
    if not images:
        return plain("No photos match.")
    columns: dict[str, list[str | None]] = {
        "Class": [as_cell(row.label) for row in images],
        "Split": [row.split for row in images],
        "Group": [row.group for row in images],
    }
    if not any(columns["Group"]):
        del columns["Group"]
    rows = [[*map(plain, cells), path_text(row.path)] for row, *cells in zip(images, *columns.values(), strict=True)]
    return Lines([*columns, "Photo"], rows)
