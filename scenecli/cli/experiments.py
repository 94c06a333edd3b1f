"""sweep, repeat and report."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from typer import Argument, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.options import CLUSTER, JSON, RUNTIME, TABLE, parse_settings
from scenecli.config.settings import parse_value
from scenecli.errors import UsageError

Name = Annotated[str | None, Option("--name", metavar="NAME", help="A name for it.")]
Plot = Annotated[
    str | None, Option("--out", "-o", metavar="FILE", help="Also draw the plot in this .png, .svg or .pdf.")
]
TRIAL_COLUMNS = ("status", "validation_accuracy", "accuracy", "seconds", "computed", "cached", "error")


@command(TABLE, RUNTIME, CLUSTER)
def sweep(
    call: Call,
    known: Annotated[str | None, Argument(metavar="SWEEP", help="A sweep in scenes.toml, or an earlier one.")] = None,
    grid: Annotated[
        list[str] | None, Option("--grid", "-g", metavar="KEY=A,B,C", help="A setting, method or classifier to vary.")
    ] = None,
    method: options.Method = None,
    classifier: options.Classifier = None,
    settings: options.Set = None,
    dataset: options.Dataset = None,
    name: Name = None,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds every trial alike; 0 unless given.")] = None,
    per_class: Annotated[int | None, Option(metavar="N", min=1, help="Use only N photos of each class.")] = None,
    test: Annotated[bool, Option("--test", help="Once the winner is chosen, score every trial on test.")] = False,
    out: Plot = None,
) -> None:
    """Try a grid of settings, and rank them on validation."""
    from scenecli.views.experiments.sweep import sweep_view

    if known is not None and name is not None:
        raise UsageError("Name the sweep once: as the argument, or with --name.")
    if known is not None and grid and known not in {*call.project.config.sweeps, *call.project.experiment_kinds()}:
        raise UsageError(f"There is no sweep '{known}'. Name a new one with --name, and its photos with --dataset.")
    result = call.project.sweep(
        parse_grid(grid or ()),
        name=known or name,
        method=method,
        classifier=classifier,
        settings=parse_settings(settings),
        dataset=dataset,
        seed=seed,
        per_class=per_class,
        test=test,
        out=out,
    )
    columns = list(dict.fromkeys(["run", "method", "classifier", *result.grid, *TRIAL_COLUMNS]))
    call.show(result, sweep_view, (vars(trial) | trial.point for trial in result.trials), columns)


@command(TABLE, RUNTIME, CLUSTER)
def repeat(
    call: Call,
    draws: Annotated[
        int | None, Option("--draws", "-n", metavar="N", help="How many draws of each size; 10 unless given.")
    ] = None,
    folds: Annotated[int | None, Option(metavar="K", help="Cross-validate on all the photos, in K folds.")] = None,
    train: Annotated[str | None, Option(metavar="N,N...", help="Training photos; several sizes give a curve.")] = None,
    test: Annotated[int | None, Option(metavar="N", help="Test photos; all of them unless given.")] = None,
    per_class: Annotated[bool, Option("--per-class", help="--train and --test count each class's photos.")] = False,
    pool: Annotated[bool, Option("--pool", help="Draw from all the photos, whatever their split.")] = False,
    method: options.Method = None,
    classifier: options.Classifier = None,
    settings: options.Set = None,
    dataset: options.Dataset = None,
    name: Name = None,
    seed: Annotated[int, Option(metavar="N", help="The first draw's seed; the others count up.")] = 0,
    keep_models: Annotated[bool, Option("--keep-models", help="Keep each model, not only its scores.")] = False,
    out: Plot = None,
) -> None:
    """Train and score on random draws, or on folds: mean and deviation.

    With neither --train nor --test, only the seed varies.
    """
    from scenecli.views.experiments.repeat import repeat_view

    sizes = [] if train is None else [parse_value(size) for size in train.split(",")]
    if any(type(size) is not int for size in sizes):
        raise UsageError(f"--train takes whole numbers, such as 100 or 10,30,100, not '{train}'.")
    result = call.project.repeat(
        draws,
        folds=folds,
        train=sizes,
        test=test,
        per_class=per_class,
        pool=pool,
        method=method,
        classifier=classifier,
        settings=parse_settings(settings),
        dataset=dataset,
        name=name,
        seed=seed,
        keep_models=keep_models,
        out=out,
    )
    call.show(result, repeat_view, result.predictions or result.draws)


@command(JSON, RUNTIME)
def report(
    call: Call,
    runs: Annotated[
        list[str] | None, Argument(metavar="RUN...", help="Runs, sweeps or repeats. The latest run unless given.")
    ] = None,
    out: Annotated[str, Option("--out", "-o", metavar="FILE", help="The page to write.")] = "report.html",
    examples: Annotated[int, Option(metavar="N", min=0, help="Photos of each kind for each class.")] = 6,
    dataset: options.Dataset = None,
) -> None:
    """Write one HTML page of results, with photos."""
    from scenecli.views.experiments.report import reported_view

    call.show(call.project.report(runs or (), out=out, examples=examples, dataset=dataset), reported_view)


def parse_grid(axes: Sequence[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for axis in axes:
        key, _, listed = axis.partition("=")
        values = [value.strip() for value in _items(listed)]
        if not (key.strip() and all(values)):
            raise UsageError(f"--grid takes KEY=A,B,C, such as k=1,3,5, not '{axis}'.")
        grid.setdefault(key.strip(), []).extend(map(parse_value, values))
    return grid


def _items(text: str) -> Iterator[str]:
    """Cut at the commas that are outside brackets, so that `scales=[1,2],[1,2,4]` has two values."""
    start = depth = 0
    for place, letter in enumerate(text):
        depth += (letter in "[{") - (letter in "]}")
        if letter == "," and not depth:
            yield text[start:place]
            start = place + 1
    yield text[start:]
