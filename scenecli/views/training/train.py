"""Methods, and the outcome of training, in the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from scenecli.config.methods import CLASSIFIERS, DEFAULT_METHOD
from scenecli.documents.captions import brief, run_title, settings_line
from scenecli.results.training import DryRun, Extracted, MethodSummary, Trained
from scenecli.views.text import facts, plain, table
from scenecli.wording import counted, duration, percent, short_path


def methods_view(methods: Sequence[MethodSummary]) -> RenderableType:
    """One method in full, or all of them in brief."""
    if len(methods) == 1:
        (only,) = methods
        rows = [[each.key, brief(each.default), f"{each.help} ({each.accepts})"] for each in only.settings]
        title = plain(f"{only.method} with {only.classifier}. {only.summary}.", "bold")
        return Group(title, "", table(["Setting", "Default", "Meaning"], rows))
    listed = [
        [
            plain(method.method + ("*" if method.method == DEFAULT_METHOD else ""), "bold"),
            method.classifier,
            Text.assemble(method.summary, "\n", (settings_line({s.key: s.default for s in method.settings}), "dim")),
        ]
        for method in methods
    ]
    classifiers = table(["Classifier", "What it is"], ([name, summary] for name, (_, summary) in CLASSIFIERS.items()))
    hint = plain("* is the default. Join methods with +. `scene methods spm` explains each setting.", "dim")
    return Group(table(["Method", "Classifier", "Settings"], listed), "", classifiers, "", hint)


def extracted_view(result: Extracted) -> RenderableType:
    work = f"{result.computed:,} computed, {result.cached:,} from the cache, in {duration(result.seconds)}"
    rows = [("Dataset", result.dataset), ("Method", result.method), ("Descriptors", work)]
    rows += [("Skipped", counted(len(result.skipped), "file"))] if result.skipped else []
    return facts(rows + ([("Written to", short_path(result.out))] if result.out else []))


def trained_view(result: Trained) -> RenderableType:
    rows = [
        ("Run", plain(run_title(result), "bold")),
        ("Settings", settings_line(result.settings, result.details["tuned"])),
    ]
    rows += fit_facts(result.details, result.training_error, result.validation_accuracy)
    rows += [("Skipped", counted(len(result.skipped), "file"))] if result.skipped else []
    return Group(*per_class_fit(result.details), facts([*rows, ("Time", duration(result.seconds))]))


def fit_facts(
    details: Mapping[str, Any], training_error: float | None, validation: float | None
) -> list[tuple[str, Any]]:
    """What both `train` and `show` say of a finished fit."""
    photos = f"{details['images']['train']:,} in {counted(len(details['classes']), 'class')}"
    if details["images"]["val"]:
        photos += f", and {details['images']['val']:,} for validation"
    described = (
        f"{details['length']:,} values each; {details['computed']:,} computed, {details['cached']:,} from the cache"
    )
    rows: list[tuple[str, Any]] = [("Photos", photos), ("Descriptors", described)]
    own = {key: value for key, value in details["classifier"].items() if key != "per_class"}
    rows += [(key.replace("_", " ").capitalize(), brief(value)) for key, value in own.items()]
    rows.append(("Training error", percent(training_error)))
    if validation is None:
        rows.append(("Validation", "none: too few photos to hold any out"))
    else:
        rows.append(("Validation", Text.assemble((percent(validation), "bold"), f" on {details['validated_on']}")))
    if not details["calibrated"]:
        rows.append(("Confidence", "none: too few photos to calibrate"))
    return rows


def per_class_fit(details: Mapping[str, Any]) -> list[RenderableType]:
    """What a classifier reports class by class, such as each SVM's C; nothing for the others."""
    if not (per_class := details.get("classifier", {}).get("per_class")):
        return []
    columns = list(next(iter(per_class.values())))
    rows = [
        [name, *(percent(row[key]) if "error" in key else brief(row[key]) for key in columns)]
        for name, row in per_class.items()
    ]
    return [table(["Class", *(f">{key.replace('_', ' ').capitalize()}" for key in columns)], rows), ""]


def layers_view(layers: Sequence[Mapping[str, Any]]) -> list[RenderableType]:
    """A network's layers and parameter totals; nothing for other classifiers."""
    if not layers:
        return []
    rows = [
        [layer["name"], layer["kind"], " × ".join(map(str, layer["shape"])), layer["parameters"]] for layer in layers
    ]
    totals = [
        (title, sum(layer["parameters"] for layer in layers if kind in (None, layer["kind"])))
        for title, kind in (("Convolutional", "convolution"), ("Fully connected", "fully connected"), ("All", None))
    ]
    rows += [[plain(title, "bold"), "", "", plain(f"{count:,}", "bold")] for title, count in totals]
    return [table(["Layer", "Kind", "Output", ">Parameters"], rows), ""]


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
