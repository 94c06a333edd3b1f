"""Runs in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from scenecli.results.runs import RunDetail, RunSummary
from scenecli.views.evaluation import scored_on
from scenecli.views.text import Lines, Unbroken, duration, facts, percent, plain, run_title, table
from scenecli.views.training import fit_facts, layers_view, per_class_fit, settings_line

STATUS_STYLES = {"running": "cyan", "finished": "green", "failed": "red", "interrupted": "yellow"}


def runs_view(runs: Sequence[RunSummary]) -> RenderableType:
    if not runs:
        return plain("No runs yet. Train one with `scene train PHOTOS`.")
    rows = [
        [
            *map(plain, (run.run, run.dataset, run.method, run.classifier)),
            plain(run.status, STATUS_STYLES[run.status]),
            *map(plain, (percent(run.validation_accuracy), percent(run.accuracy))),
            plain(", ".join(filter(None, [run.name, *run.tags]))),
        ]
        for run in runs
    ]
    return Lines([">Run", "Dataset", "Method", "Classifier", "Status", ">Val", ">Test", "Name"], rows)


def run_view(run: RunDetail) -> RenderableType:
    details = run.details
    rows = [
        ("Run", plain(run_title(run), "bold")),
        ("Name", run.name),
        ("Tags", ", ".join(run.tags)),
        ("Status", plain(run.status + (f": {run.error}" if run.error else ""), STATUS_STYLES[run.status])),
        ("Started", run.created[:19].replace("T", " ")),
        ("Settings", settings_line(run.settings, details.get("tuned", ()))),
        ("Seed", str(run.seed)),
    ]
    if run.status == "finished":
        stages = "; ".join(
            f"{stage} {duration(seconds)}" for stage, seconds in details["timings"].items() if seconds >= 0.05
        )
        rows += fit_facts(details, run.training_error, run.validation_accuracy)
        rows += [
            ("Test accuracy", "not evaluated yet" if run.accuracy is None else percent(run.accuracy)),
            ("Time", duration(run.seconds) + (f" ({stages})" if stages else "")),
            ("Versions", ", ".join(f"{name} {number}" for name, number in details["versions"].items())),
        ]
    scored = [
        [scored_on(each), each.images, each.excluded, percent(each.accuracy), percent(each.mean_class_accuracy)]
        for each in run.evaluations
    ]
    evaluations = [table(["Evaluated on", ">Photos", ">Excluded", ">Accuracy", ">Mean per class"], scored), ""]
    return Group(
        facts(row for row in rows if row[1]),
        "",
        *layers_view(details.get("layers", ())),
        *per_class_fit(details),
        *(evaluations if scored else []),
        plain("To train it again:", "dim"),
        Unbroken(plain(run.command)),
    )
