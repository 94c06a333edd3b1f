"""add, datasets, images and init."""

from typing import Annotated

from typer import Argument, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.options import JSON, TABLE

IMAGE_COLUMNS = ("path", "label", "split", "missing", "hash")


@command(JSON)
def add(
    call: Call,
    source: Annotated[str, Argument(metavar="SOURCE", help="A folder, list or zip of photos.")],
    dataset: Annotated[str | None, Option("--dataset", metavar="DATASET", help="The dataset to join or make.")] = None,
    split: Annotated[
        str | None, Option("--split", metavar="SPLIT", help="Put all of it in train, val or test; auto stops that.")
    ] = None,
    unlabelled: Annotated[bool, Option("--unlabelled", help="Keep the photos as a pool with no labels.")] = False,
) -> None:
    """Register photos, or bring them up to date."""
    from scenecli.views.datasets.add import added_view

    call.show(call.project.add(source, dataset=dataset, split=split, unlabelled=unlabelled), added_view)


@command(TABLE)
def datasets(call: Call) -> None:
    """List the datasets."""
    from scenecli.views.datasets.add import datasets_view

    found = call.project.datasets()
    rows = (vars(each) | each.splits | {"classes": len(each.classes)} for each in found)
    columns = ("dataset", "classes", "train", "val", "test", "unlabelled", "missing", "sources", "current")
    call.show(found, datasets_view, rows, columns)


@command(TABLE)
def images(
    call: Call,
    dataset: options.Dataset = None,
    label: Annotated[str | None, Option("--class", metavar="CLASS", help="Only this class.")] = None,
    split: options.Split = None,
    missing: Annotated[bool, Option("--missing", help="List the photos that are absent from the disk.")] = False,
    limit: Annotated[int | None, Option("--limit", metavar="N", min=1, max=10**9, help="Only the first N.")] = None,
) -> None:
    """List a dataset's photos."""
    from scenecli.views.datasets.add import images_view

    found = call.project.images(dataset=dataset, label=label, split=split, missing=missing, limit=limit)
    call.progress.note(f"Dataset: {dataset or call.project.datasets()[0].dataset}")
    call.show(found, images_view, columns=IMAGE_COLUMNS)


@command(JSON)
def init(call: Call) -> None:
    """Start a project here, with an example scenes.toml."""
    from scenecli.views.text import plain
    from scenecli.wording import short_path

    made = call.project.init()
    said = f"Made {' and '.join(short_path(str(path)) for path in made)}." if made else "This is a project already."
    call.show({"made": made, "store": call.project.store_path}, lambda _: plain(f"{said} Next: scene train PHOTOS"))
