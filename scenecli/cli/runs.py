"""runs, show, mistakes and compare."""

import sys
from typing import Annotated

from typer import Argument, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.options import JSON, RUNTIME, TABLE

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
MISTAKE_COLUMNS = ("path", "true", "predicted", "confidence", "unfamiliar", "run")
USUAL_MISTAKES = 40

On = Annotated[str | None, Option("--on", metavar="SOURCE", help="Score these photos; nothing is added.")]
Limit = Annotated[int | None, Option("--limit", "-n", metavar="N", min=1, help="Only the first N.")]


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
    from scenecli.views.runs.listing import run_view

    if run and call.project.experiment_kinds().get(run) == "repeat":
        from scenecli.views.experiments.sweep import experiment_view

        call.show(call.project.experiment(run), experiment_view)
    else:
        call.show(call.project.show(run, dataset=dataset), run_view)


@command(TABLE, RUNTIME)
def mistakes(
    call: Call,
    run: options.RunArgument = None,
    true: Annotated[str | None, Option("--true", "--class", metavar="CLASS", help="Only photos of this class.")] = None,
    predicted: Annotated[str | None, Option(metavar="CLASS", help="Only photos taken for this class.")] = None,
    limit: Annotated[
        int | None, Option("--limit", "-n", metavar="N", min=1, help=f"The first N; {USUAL_MISTAKES} on a terminal.")
    ] = None,
    split: options.Split = None,
    on: On = None,
    dataset: options.Dataset = None,
) -> None:
    """List the misclassified photos, most confident first."""
    from scenecli.documents.captions import run_title
    from scenecli.views.scoring.mistakes import mistakes_view

    shown = call.project.show(run, dataset=dataset)
    call.progress.note(f"Run {run_title(shown)}")
    found = call.project.mistakes(shown.run, true=true, predicted=predicted, split=split, on=on)
    most = limit or (USUAL_MISTAKES if sys.stdout.isatty() else None)
    call.show(found[:limit], lambda _: mistakes_view(found, most), columns=MISTAKE_COLUMNS)


@command(TABLE, RUNTIME)
def compare(
    call: Call,
    runs: Annotated[list[str], Argument(metavar="RUN...", help="Two or more. The first is the baseline.")],
    split: options.Split = None,
    on: On = None,
) -> None:
    """Compare runs, and say whether the difference could be chance."""
    from scenecli.views.scoring.compare import comparison_view

    result = call.project.compare(runs, split=split, on=on)
    titles = [f"run {run.run}" for run in result.runs]
    rows = (
        {"class": row.class_, "images": row.images, **dict(zip(titles, row.accuracies, strict=True))}
        for row in result.per_class
    )
    call.show(result, comparison_view, rows)


COMMANDS = [show, mistakes, compare]
