"""add, datasets, images, label, split and init."""

from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.options import JSON, READING, RUNTIME, TABLE, with_stdin
from scenecli.errors import UsageError
from scenecli.wording import short_path

IMAGE_COLUMNS = ("path", "label", "split", "missing", "hash", "group")


@command(JSON, READING)
def add(
    call: Call,
    source: Annotated[str, Argument(metavar="SOURCE", help="A folder, list or archive of photos.")],
    dataset: Annotated[str | None, Option("--dataset", metavar="DATASET", help="The dataset to join or make.")] = None,
    split: Annotated[
        str | None, Option("--split", metavar="SPLIT", help="Put all of it in train, val or test; auto stops that.")
    ] = None,
    unlabelled: Annotated[
        bool | None,
        Option("--unlabelled/--labelled", help="Keep the photos as a pool with no labels, or stop doing so."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show how it would be read, and store nothing.")] = False,
) -> None:
    """Register photos, or bring them up to date."""
    from scenecli.views.datasets.add import added_view

    call.show(
        call.project.add(source, dataset=dataset, split=split, unlabelled=unlabelled, dry_run=dry_run, **call.reading),
        added_view,
    )


@command(TABLE)
def datasets(call: Call) -> None:
    """List the datasets."""
    from scenecli.views.datasets.listing import datasets_view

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
    from scenecli.views.datasets.listing import images_view

    found = call.project.images(dataset=dataset, label=label, split=split, missing=missing, limit=limit)
    call.progress.note(
        f"Dataset: {dataset or call.project.datasets()[0].dataset}, as last read. `add` looks for changes."
    )
    call.show_photos(found, images_view, map(vars, found), IMAGE_COLUMNS)


@command(TABLE, RUNTIME)
def label(
    call: Call,
    words: Annotated[
        list[str] | None,
        Argument(metavar="PATH... CLASS", help="Photos or folders, then their class; - reads paths from stdin."),
    ] = None,
    merge: Annotated[
        bool, Option("--merge", help="Take classes in place of paths, and join them to the last.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the latest change; repeat for earlier ones.")] = False,
    export: Annotated[str | None, Option("--export", metavar="FILE", help="Write the labels as a CSV list.")] = None,
    suggest: Annotated[
        int | None, Option("--suggest", metavar="N", help="List the N unlabelled photos most worth labelling.")
    ] = None,
    accepted: Annotated[bool, Option("--accepted", help="Record that the class is a model's suggestion.")] = False,
    add: Annotated[bool, Option("--add", help="Multi-label: keep the photos' other labels.")] = False,
    remove: Annotated[bool, Option("--remove", help="Multi-label: take this label off the photos.")] = False,
    none: Annotated[bool, Option("--none", help="Multi-label: the photos have none of the labels.")] = False,
    dataset: options.Dataset = None,
    run: Annotated[str | None, Option("--run", metavar="RUN", help="The model that --suggest asks.")] = None,
    method: Annotated[
        str | None, Option("--method", "-m", metavar="METHOD", help="Have --suggest go by these features alone.")
    ] = None,
) -> None:
    """Set, correct, merge, undo or export labels. No photo is moved."""
    from scenecli.views.datasets import label as views

    if sum([bool(words) or merge, undo, export is not None, suggest is not None]) != 1:
        raise UsageError("Give one of: PATH... CLASS, --merge CLASS... INTO, --undo, --export FILE, --suggest N.")
    if suggest is None and (run or method):
        raise UsageError("--run and --method go with --suggest N.")
    if accepted and (merge or not words):
        raise UsageError("--accepted goes with PATH... CLASS.")
    if (changes := add + remove + none) > 1 or (changes and (merge or not words)):
        raise UsageError("Give one of: PATH... --add CLASS, PATH... --remove CLASS, PATH... --none.")
    if suggest is not None:
        picked = call.project.suggest(suggest, run=run, dataset=dataset, method=method)
        view = partial(views.suggestions_view, dataset=dataset)
        call.show_photos(picked, view, views.suggestion_rows(picked), views.SUGGESTION_COLUMNS)
    elif export is not None:
        exported = call.project.export_labels(export, dataset=dataset)
        call.show(exported, views.exported_view, [vars(exported)])
    else:
        *named, name = words or [""]
        if undo:
            done = call.project.undo_label(dataset=dataset)
        elif none:
            done = call.project.label(with_stdin([*named, name]), [], dataset=dataset, suggested=accepted)
        elif not named:
            usage = "`scene label --merge OLD NEW`" if merge else "`scene label PHOTO CLASS`"
            raise UsageError(f"Name what to change, and then the class, as in {usage}.")
        elif merge:
            done = call.project.merge_classes(named, name, dataset=dataset)
        else:
            done = call.project.label(
                with_stdin(named), name, dataset=dataset, suggested=accepted, add=add, remove=remove
            )
        call.show(done, lambda _: views.labelled_view(done, undo), views.change_rows(done), views.CHANGE_COLUMNS)


def _share(split: str) -> Any:
    return Option(f"--{split}", metavar="SHARE", help=f"The {split} split's share, as in 20 or 0.2.")


@command(JSON)
def split(
    call: Call,
    train: Annotated[float | None, _share("train")] = None,
    val: Annotated[float | None, _share("val")] = None,
    test: Annotated[float | None, _share("test")] = None,
    seed: options.Seed = 0,
    rename: Annotated[tuple[str, str] | None, Option(metavar="SPLIT SPLIT", help="Move one into another.")] = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the splits that the sources give.")] = False,
    dataset: options.Dataset = None,
) -> None:
    """Make a new seeded split, or rename one."""
    from scenecli.views.datasets.split import resplit_view

    shares = {name: share for name, share in (("train", train), ("val", val), ("test", test)) if share is not None}
    call.show(call.project.split(shares, seed=seed, rename=rename, reset=reset, dataset=dataset), resplit_view)


@command(JSON)
def init(call: Call) -> None:
    """Start a project here, with an example scenes.toml."""
    made = call.project.init()
    said = f"Made {' and '.join(short_path(str(path)) for path in made)}." if made else "This is a project already."
    call.say({"made": made, "store": call.project.store_path}, f"{said} Begin with `scene train PHOTOS`.")
