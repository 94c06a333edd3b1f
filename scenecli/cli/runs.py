"""runs, show, status, tag, rename, export, import, rm and gc."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Argument, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.completion.values import REMOVABLE
from scenecli.cli.options import JSON, RUNTIME, TABLE
from scenecli.errors import SceneError, UsageError
from scenecli.wording import counted

RUN_COLUMNS = ("run", "name", "dataset", "method", "classifier", "status", "validation_accuracy", "accuracy")
RUN_COLUMNS_MORE = (
    "deviation",
    "seconds",
    "computed",
    "cached",
    "created",
    "seed",
    "experiment",
    "trials",
    "tags",
    "settings",
)
BEST_COLUMNS = ("method", "classifier", "dataset", "run", "validation_accuracy", "accuracy")
Limit = Annotated[int | None, Option("--limit", "-n", metavar="N", min=1, help="Only the first N.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only say what would go.")]
RequiredRun = Annotated[str, Argument(metavar="RUN", help="An id, name or tag.")]


@command(TABLE)
def runs(
    call: Call,
    dataset: Annotated[str | None, Option(metavar="DATASET", help="Only runs on this dataset.")] = None,
    method: Annotated[str | None, Option("--method", "-m", metavar="METHOD", help="Only this method.")] = None,
    classifier: Annotated[str | None, Option("--classifier", "-c", metavar="CLASSIFIER", help="Only this one.")] = None,
    status: Annotated[
        str | None, Option("--status", metavar="STATUS", help="running, finished, failed or interrupted.")
    ] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="From 2025-01-31, today, 3h or 2d ago…")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Up to the end of this day, or to this time.")] = None,
    where: Annotated[
        list[str] | None, Option("--where", "--set", metavar="KEY=VALUE", help="A setting, as in k=1 or 'C>=10'.")
    ] = None,
    experiment: Annotated[str | None, Option(metavar="RUN", help="The runs of this sweep or repeat.")] = None,
    expand: Annotated[bool, Option("--expand", help="List each run of a sweep or repeat.")] = False,
    best: Annotated[int | None, Option(metavar="N", min=1, help="The N best on validation.")] = None,
    sort: Annotated[
        str | None, Option(metavar="KEY", help="validation, accuracy, time, date, method… or a setting.")
    ] = None,
    reverse: Annotated[bool, Option("--reverse", help="Turn the order round.")] = False,
    limit: Limit = None,
    table: Annotated[bool, Option("--table", help="The best run of each method on each dataset.")] = False,
) -> None:
    """List, filter and rank past runs."""
    from scenecli.views.runs.listing import best_runs_view, runs_view

    filters = {"dataset": dataset, "method": method, "classifier": classifier, "status": status}
    filters |= {"since": since, "until": until, "experiment": experiment, "sort": sort}
    found = call.project.runs(
        **filters, where=where or (), expand=expand or table, best=best, reverse=reverse, limit=limit
    )
    if table:
        call.show(call.project.best_runs(found), best_runs_view, columns=BEST_COLUMNS)
    else:
        filtered = bool(where or best or any(filters.values()))
        call.show(found, lambda rows: runs_view(rows, filtered), columns=RUN_COLUMNS + RUN_COLUMNS_MORE)


@command(JSON)
def show(call: Call, run: options.RunArgument = None, dataset: options.Dataset = None) -> None:
    """Show one run, and the command that repeats it."""
    from scenecli.views.runs.show import run_view

    if run and call.project.experiment_kinds().get(run) == "repeat":
        from scenecli.views.experiments.repeat import repeat_view

        if dataset is not None:
            raise UsageError("Give a repeat or --dataset, not both.")
        call.show(call.project.experiment(run), repeat_view)
    else:
        call.show(call.project.show(run, dataset=dataset), run_view)


@command(JSON)
def status(call: Call, check: Annotated[bool, Option(help="Read the whole store, looking for damage.")] = True) -> None:
    """Where the store is, what takes its space, and whether it is whole."""
    from scenecli.views.runs.status import status_view

    found = call.project.status(check)
    call.show(found, status_view)
    if found.problems:
        raise SceneError(
            "The store is damaged. Remove any run that is named above. For other damage, export the runs "
            "and labels that you need, then restore a copy or start anew."
        )


@command(JSON)
def tag(
    call: Call,
    run: Annotated[str | None, Argument(metavar="RUN", help="An id, name or tag.")] = None,
    name: Annotated[str | None, Argument(metavar="NAME", help="The tag, which moves if it is in use.")] = None,
    remove: Annotated[str | None, Option("--remove", metavar="NAME", help="Remove this tag.")] = None,
) -> None:
    """Name a run for scripts, and guard it from removal."""
    if remove is not None and run is None:
        run_id = call.project.untag(remove)
        call.say({"run": run_id, "tag": None}, f"Run {run_id} is no longer tagged {remove}.")
    elif remove is None and run is not None and name is not None:
        run_id = call.project.tag(run, name)
        call.say({"run": run_id, "tag": name}, f"{name} now stands for run {run_id}.")
    else:
        raise UsageError("Give a run and a tag, as in `scene tag 12 prod`, or else `scene tag --remove prod`.")


@command(JSON)
def rename(call: Call, run: RequiredRun, name: Annotated[str, Argument(metavar="NAME")]) -> None:
    """Give a run a name."""
    run_id = call.project.rename(run, name)
    call.say({"run": run_id, "name": name}, f"Run {run_id} is now called {name}.")


@command(JSON, RUNTIME)
def export(
    call: Call,
    run: RequiredRun,
    file: Annotated[str | None, Argument(metavar="FILE", help="The file to write: model.scene or model.onnx.")] = None,
    with_weights: Annotated[bool, Option("--with-weights", help="Include the backbone, for use offline.")] = False,
    arrays: Annotated[str | None, Option(metavar="DIR", help="Write vocabulary, features and labels as .npy.")] = None,
) -> None:
    """Write a model to one portable file, for scene or for any ONNX runtime."""
    from scenecli.views.runs.export import exported_view

    call.show(call.project.export(run, file, with_weights=with_weights, arrays=arrays), exported_view)


@command(JSON)
def import_(
    call: Call,
    file: Annotated[str, Argument(metavar="FILE", help="An exported model.")],
    name: Annotated[str | None, Option("--name", metavar="NAME", help="A name for the run.")] = None,
) -> None:
    """Bring an exported model into the store."""
    from scenecli.documents.captions import run_title

    run = call.project.import_(file, name=name)
    call.say(run, f"Imported as run {run_title(run)}.")


@command(JSON)
def rm(
    call: Call,
    targets: Annotated[list[str], Argument(metavar="[KIND] RUN...", help="KIND is run, sweep, dataset or image.")],
    dataset: Annotated[str | None, Option("--dataset", metavar="DATASET", help="The dataset of the photos.")] = None,
    restore: Annotated[bool, Option("--restore", help="Bring removed photos back.")] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Remove runs, sweeps, datasets or photos from the store. No photo is deleted.

    For example:
    `scene rm 3 4`
    `scene rm dataset holiday`
    `scene rm image photos/blurred.jpg`
    """
    from scenecli.views.runs.rm import removal_view

    kind = targets[0].removesuffix("s")
    kind, names = (kind, targets[1:]) if kind in REMOVABLE else ("run", targets)
    if not names:
        raise UsageError(f"Name the {kind} to remove.")
    if kind != "image" and (dataset or restore):
        raise UsageError("--dataset and --restore go with photos, as in `scene rm image PHOTO`.")

    def remove(dry_run: bool) -> Any:
        if kind == "image":
            return call.project.remove_images(names, dataset=dataset, restore=restore, dry_run=dry_run)
        by_kind: dict[str, Any] = {f"{kind}s": names}
        return call.project.remove(**by_kind, dry_run=dry_run)

    if restore:
        back = remove(dry_run)
        call.say(back, f"{'To restore:' if dry_run else 'Restored'} {counted(len(back.images), 'photo')}.")
    else:
        _after_asking(call, remove, removal_view, yes, dry_run)


@command(JSON)
def gc(call: Call, yes: Yes = False, dry_run: DryRun = False) -> None:
    """Free the space of cached descriptors that nothing uses."""
    from scenecli.views.runs.gc import collected_view

    nothing = not (yes or dry_run or call.project.gc(dry_run=True).unused)
    _after_asking(call, call.project.gc, collected_view, yes, dry_run or nothing)


def _after_asking(call: Call, act: Callable[[bool], Any], view: Callable[[Any], Any], yes: bool, dry_run: bool) -> None:
    """`act` takes whether this is only a dry run."""
    if not (yes or dry_run):
        call.print(view(act(True)), stderr=True)
        if not sys.stdin.isatty():
            raise UsageError("Nothing was removed, since there is no terminal to ask on. Add --yes.")
        typer.confirm("Go ahead?", abort=True, err=True)
    call.show(act(dry_run), view)
