"""An added dataset in the terminal."""

from rich.console import Group, RenderableType

from scenecli.results.datasets import Added, DatasetSummary
from scenecli.views.text import bar, plain, table
from scenecli.wording import counted


def balance_view(dataset: DatasetSummary) -> RenderableType:
    """Each class's photos by split."""
    splits = [split for split, photos in dataset.splits.items() if photos]
    largest = max((sum(row.values()) for row in dataset.counts.values()), default=0) or 1
    rows = [
        [name, *(row[split] for split in splits), bar(sum(row.values()) / largest, 20, "cyan")]
        for name, row in dataset.counts.items()
    ]
    total = [
        plain("Photos" if dataset.multi_label else "All", "bold"),
        *(plain(f"{dataset.splits[split]:,}", "bold") for split in splits),
        "",
    ]
    return table(
        ["Label" if dataset.multi_label else "Class", *(f">{split.title()}" for split in splits), ""], [*rows, total]
    )


def added_view(added: Added) -> RenderableType:
    held = f"{counted(added.images, 'photo')} in {counted(len(added.classes), 'class')}"
    if added.multi_label:
        held = f"{counted(added.images, 'photo')} with {counted(len(added.classes), 'label')} among them"
    if added.with_none:
        held += f", {added.with_none:,} with none"
    if added.unlabelled:
        held += f", {added.unlabelled:,} of them unlabelled"
    counts = {"added": added.added, "changed": added.changed, "unchanged": added.unchanged}
    counts |= {"missing": added.missing, "skipped": len(added.skipped)}
    summary = plain(f"{added.dataset}: {held}", "bold")
    changes = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    outcome = plain("Dry run: nothing is stored." if added.dry_run else changes)
    reading = plain(f"Reading: {added.reading}.")
    return Group(*([balance_view(added), ""] if added.classes else []), reading, summary, outcome)
