"""train, extract and methods."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.options import CLUSTER, JSON, READING, RUNTIME, TABLE, parse_settings
from scenecli.config.finetuning import with_switch


@command(JSON, READING, RUNTIME, CLUSTER)
def train(
    call: Call,
    source: options.Source = None,
    method: options.Method = None,
    classifier: options.Classifier = None,
    settings: options.Set = None,
    dataset: options.Dataset = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="A name for the run.")] = None,
    seed: options.Seed = 0,
    per_class: Annotated[int | None, Option(metavar="N", min=1, help="Use only N photos of each class.")] = None,
    use_all: Annotated[bool, Option("--all", help="Train on every split, for a model to ship.")] = False,
    finetune: Annotated[bool, Option("--finetune", help="Also train the backbone's last blocks.")] = False,
    target_precision: Annotated[
        float | None,
        Option(
            metavar="P",
            parser=options.fraction,
            help="Accept only answers that are this often right, such as 98% or 0.98.",
        ),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the descriptor's length or the layers, and stop.")] = False,
) -> None:
    """Add photos, extract their features and fit a model."""
    from scenecli.views.training.train import dry_run_view, trained_view

    given = with_switch(parse_settings(settings), finetune)
    if dry_run:
        plan = call.project.dry_run(
            source, method=method, classifier=classifier, settings=given, dataset=dataset, **call.reading
        )
        call.show(plan, dry_run_view)
        return
    trained = call.project.train(
        source,
        method=method,
        classifier=classifier,
        settings=given,
        dataset=dataset,
        name=name,
        seed=seed,
        per_class=per_class,
        all=use_all,
        target_precision=target_precision,
        **call.reading,
    )
    splits = next(each.splits for each in call.project.datasets() if each.dataset == trained.dataset)
    call.show(trained, partial(trained_view, can_be_scored=not use_all and bool(splits["test"] or splits["val"])))


@command(JSON, RUNTIME, CLUSTER)
def extract(
    call: Call,
    method: options.Method = None,
    settings: options.Set = None,
    dataset: options.Dataset = None,
    seed: options.Seed = 0,
    out: Annotated[str | None, Option("--out", metavar="FILE", help="Also write the vectors to this .npz.")] = None,
) -> None:
    """Fill the descriptor cache for a whole dataset."""
    from scenecli.views.training.extract import extracted_view

    result = call.project.extract(method=method, settings=parse_settings(settings), dataset=dataset, seed=seed, out=out)
    call.show(result, extracted_view)


@command(TABLE)
def methods(
    call: Call,
    method: Annotated[str | None, Argument(metavar="METHOD", help="Explain this one's settings.")] = None,
    classifier: options.Classifier = None,
) -> None:
    """List the methods, with their settings and defaults."""
    from scenecli.views.training.methods import methods_view

    found = call.project.methods(method, classifier)
    rows = ({"method": each.method, **vars(setting)} for each in found for setting in each.settings)
    call.show(found, methods_view, rows)
