"""The outcome of training, or its plan, in the terminal."""

from rich.console import Group, RenderableType

from scenecli.documents.captions import run_title, settings_line
from scenecli.results.training import DryRun, Trained
from scenecli.views.fit import fit_facts, layers_view, per_class_fit
from scenecli.views.text import facts, plain
from scenecli.wording import counted, duration


def trained_view(result: Trained) -> RenderableType:
    rows = [
        ("Run", plain(run_title(result), "bold")),
        ("Settings", settings_line(result.settings, result.details["tuned"])),
    ]
    rows += fit_facts(result.details, result.training_error, result.validation_accuracy)
    rows += [("Skipped", counted(len(result.skipped), "file"))] if result.skipped else []
    return Group(*per_class_fit(result.details), facts([*rows, ("Time", duration(result.seconds))]))


def dry_run_view(plan: DryRun) -> RenderableType:
    classes = (
        f"{plan.classes} in {plan.dataset}" if plan.dataset else f"{plan.classes}, assumed: there is no dataset yet"
    )
    rows = [
        ("Method", f"{plan.method} with {plan.classifier}"),
        ("Settings", settings_line(plan.settings)),
        ("Classes", classes),
        ("Descriptor", f"{plan.length:,} values"),
    ]
    return Group(*layers_view(plan.layers), facts(rows), plain("Nothing was trained.", "dim"))
