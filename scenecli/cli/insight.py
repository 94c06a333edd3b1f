"""audit, label, explain, similar and search."""

from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.classifying import with_stdin
from scenecli.cli.options import JSON, RUNTIME, TABLE
from scenecli.errors import UsageError
from scenecli.results.inspection import USUAL_MATCHES, USUAL_NEIGHBOURS, Match

Image = Annotated[str, Argument(metavar="IMAGE", help="One photo.")]
Among = Annotated[list[str] | None, Argument(metavar="PATH...", help="Folders or files to look in; else the dataset.")]
Top = Annotated[int, Option("--top", metavar="K", min=1, help="How many photos to list.")]
FeaturesOfRun = Annotated[
    str | None, Option("--run", metavar="RUN", help="Use this run's features. The latest run's unless given.")
]
FeaturesOfMethod = Annotated[
    str | None, Option("--method", "-m", metavar="METHOD", help="Use this method's features in place of a run's.")
]
MATCH_COLUMNS = ("path", "similarity", "label", "split")


@command(TABLE, RUNTIME)
def audit(
    call: Call,
    dataset: options.Dataset = None,
    split: options.Split = None,
    run: FeaturesOfRun = None,
    method: FeaturesOfMethod = None,
    limit: Annotated[
        int, Option("--limit", metavar="N", min=1, help="How many of each finding to show. JSON and CSV give all.")
    ] = 10,
) -> None:
    """Find copies, leaks, wrong labels, outliers and rare classes."""
    from scenecli.views.inspection.audit import CSV_COLUMNS, audit_rows, audit_view

    found = call.project.audit(dataset=dataset, run=run, method=method, split=split)
    call.show(found, lambda _: audit_view(found, limit), audit_rows(found), CSV_COLUMNS)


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
    if suggest is not None:
        picked = call.project.suggest(suggest, run=run, dataset=dataset, method=method)
        call.show(picked, views.suggestions_view, views.suggestion_rows(picked), views.SUGGESTION_COLUMNS)
    elif export is not None:
        exported = call.project.export_labels(export, dataset=dataset)
        call.show(exported, views.exported_view, [vars(exported)])
    else:
        *named, name = words or [""]
        if undo:
            done = call.project.undo_label(dataset=dataset)
        elif not named:
            usage = "--merge coast shore beach" if merge else "photos/12.jpg beach"
            raise UsageError(f"Name what to change, and then the class, as in: scene label {usage}")
        elif merge:
            done = call.project.merge_classes(named, name, dataset=dataset)
        else:
            done = call.project.label(with_stdin(named), name, dataset=dataset, suggested=accepted)
        call.show(done, lambda _: views.labelled_view(done, undo), map(vars, done.changes), views.CHANGE_COLUMNS)


@command(JSON, RUNTIME)
def explain(
    call: Call,
    image: Image,
    run: options.Run = None,
    dataset: options.Dataset = None,
    label: Annotated[
        str | None, Option("--class", metavar="CLASS", help="Show what speaks for this class, not the winner.")
    ] = None,
    top: Top = USUAL_NEIGHBOURS,
    out: Annotated[str | None, Option("--out", metavar="FILE", help="Also draw it in a .png file.")] = None,
) -> None:
    """Show the regions that decided a photo's label, and the nearest training photos."""
    from scenecli.views.inspection.explain import explanation_view

    found = call.project.explain(image, run=run, dataset=dataset, label=label, top=top, out=out)
    call.show(found, explanation_view)


@command(TABLE, RUNTIME)
def similar(
    call: Call,
    image: Image,
    among: Among = None,
    top: Top = USUAL_MATCHES,
    dataset: options.Dataset = None,
    run: FeaturesOfRun = None,
    method: FeaturesOfMethod = None,
) -> None:
    """Find the photos most like this one."""
    _show(call, call.project.similar(image, among or None, top=top, dataset=dataset, run=run, method=method))


@command(TABLE, RUNTIME)
def search(
    call: Call,
    text: Annotated[str, Argument(metavar="TEXT", help="What the photo shows, in quotes.")],
    among: Among = None,
    top: Top = USUAL_MATCHES,
    dataset: options.Dataset = None,
) -> None:
    """Find photos by describing them."""
    _show(call, call.project.search(text, among or None, top=top, dataset=dataset))


def _show(call: Call, matches: list[Match]) -> None:
    from scenecli.views.inspection.explain import matches_view

    call.show(matches, matches_view, columns=MATCH_COLUMNS)


COMMANDS: list[Callable[..., None]] = [audit, label, explain, similar, search]
