"""The outcome of training, or its plan, in the terminal."""

from collections.abc import Mapping
from typing import Any

from rich.console import Group, RenderableType

from scenecli.documents.captions import run_title, settings_line
from scenecli.results.runs import knows_one_class
from scenecli.results.training import DryRun, Trained
from scenecli.views.fit import answer_facts, layers_view, photo_facts, validation_facts
from scenecli.views.hints import classify_next, hint, next_step
from scenecli.views.text import facts, plain
from scenecli.wording import counted, duration


def trained_view(result: Trained, can_be_scored: bool) -> RenderableType:
    """`can_be_scored` says whether the dataset has photos that the run did not learn from."""
    details = result.details
    rows = [*validation_facts(details, result.validation_accuracy), *answer_facts(details)]
    rows += [("Run", run_title(result)), *photo_facts(details)]
    rows += [("Skipped", counted(len(result.skipped), "file"))] if result.skipped else []
    rows.append(("Time", duration(result.seconds)))
    if can_be_scored and not knows_one_class(details):
        following = next_step("score it on photos that it did not learn from", "evaluate", result.run)
    else:
        following = classify_next(result.run)
    return Group(facts(rows), "", hint(f"`scene show {result.run}` has {_left_to_show(details)}.", "dim"), following)


def _left_to_show(details: Mapping[str, Any]) -> str:
    if "several_labels" in details:
        return "the settings, and each label's threshold and figures"
    if details.get("layers"):
        return "the settings, the training error and the network's layers"
    if details["classifier"].get("per_class"):
        return "the settings, the training error and each class's SVM"
    return "the settings and the details of the fit"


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
