"""One run in the terminal."""

from rich.console import Group, RenderableType

from scenecli.documents.captions import run_title, scored_on, settings_line
from scenecli.documents.curves import epoch_curve
from scenecli.results.label_sets import AnyEvaluation, MultiLabelEvaluation
from scenecli.results.runs import RunDetail
from scenecli.views.fit import fit_facts, layers_view, per_class_fit
from scenecli.views.hints import command_text, hint
from scenecli.views.plot import PlotView
from scenecli.views.text import STATUS_STYLES, facts, plain, prose, table, whole
from scenecli.wording import duration, score, share


def run_view(run: RunDetail) -> RenderableType:
    details = run.details
    rows = [
        ("Run", plain(run_title(run), "bold")),
        ("Name", run.name),
        ("Tags", ", ".join(run.tags)),
        ("Part of", run.experiment and f"the {run.experiment_kind} {run.experiment}: {settings_line(run.differing)}"),
        ("Status", hint(run.status + (f": {run.error}" if run.error else ""), STATUS_STYLES[run.status])),
        ("Imported" if run.origin == "import" else "Started", run.created[:19].replace("T", " ")),
        ("Settings", prose(settings_line(run.settings, details.get("tuned", ())))),
        ("Seed", str(run.seed)),
    ]
    if run.status == "finished":
        stages = "; ".join(
            f"{stage} {duration(seconds)}" for stage, seconds in details["timings"].items() if seconds >= 0.05
        )
        test = "Test exact match" if run.multi_label else "Test accuracy"
        rows += fit_facts(details, run.training_error, run.validation_accuracy)
        rows += [
            (test, "not evaluated yet" if run.accuracy is None else score(run.accuracy, run.test_images)),
            ("Time", prose(duration(run.seconds) + (f" ({stages})" if stages else ""))),
            ("Versions", prose(", ".join(f"{name} {number}" for name, number in details["versions"].items()))),
        ]
    measures = [">Mean average precision", ">Macro F1"] if run.multi_label else [">Accuracy", ">Mean per class"]
    scored = [
        [whole(scored_on(each)), each.images, each.excluded, *(share(figure, each.images) for figure in _figures(each))]
        for each in run.evaluations
    ]
    evaluations: list[RenderableType] = [table(["Evaluated on", ">Photos", ">Excluded", *measures], scored), ""]
    return Group(
        facts(row for row in rows if row[1]),
        "",
        *layers_view(details.get("layers", ())),
        *per_class_fit(details),
        *(evaluations if scored else []),
        *_epochs_view(run),
        plain("To train it again:" if run.dataset else "Its photos are not in this store. To train it again:", "dim"),
        command_text(run.command),
    )


def _figures(evaluation: AnyEvaluation) -> list[float | None]:
    if isinstance(evaluation, MultiLabelEvaluation):
        return [evaluation.mean_average_precision, evaluation.macro_f1]
    return [evaluation.accuracy, evaluation.mean_class_accuracy]


def _epochs_view(run: RunDetail) -> list[RenderableType]:
    if len(run.epochs) < 2:
        return []

    return [PlotView(epoch_curve(run.epochs, "accuracy")), ""]
