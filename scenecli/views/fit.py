"""What both `train` and `show` say of a fit."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from scenecli.documents.captions import brief, extraction, threshold_text
from scenecli.results.runs import knows_one_class
from scenecli.views.text import plain, prose, table, with_interval
from scenecli.wording import counted, percent, score, share, some
from store.records import LabelFit, Promise


def fit_facts(
    details: Mapping[str, Any], training_error: float | None, validation: float | None
) -> list[tuple[str, Any]]:
    """All that `show` says of a finished fit."""
    solver = {key: value for key, value in details["classifier"].items() if key != "per_class"}
    rows = [*photo_facts(details), ("Descriptor length", f"{details['length']:,} values")]
    rows += [(key.replace("_", " ").capitalize(), brief(value)) for key, value in solver.items()]
    if not knows_one_class(details):
        rows.append(("Training error", percent(training_error)))
    return rows + validation_facts(details, validation) + answer_facts(details)


def photo_facts(details: Mapping[str, Any]) -> list[tuple[str, Any]]:
    photos = f"{details['images']['train']:,} in {counted(len(details['classes']), 'class')}"
    if "several_labels" in details:
        photos = f"{details['images']['train']:,}, each with any of {counted(len(details['classes']), 'label')}"
    if details["images"]["val"]:
        photos += f", and {details['images']['val']:,} for validation"
    return [("Photos", photos), ("Descriptors", extraction(details["computed"], details["cached"]))]


def validation_facts(details: Mapping[str, Any], validation: float | None) -> list[tuple[str, Any]]:
    """The fit's result, the chief figure first."""
    if knows_one_class(details):
        return [("Validation", prose("none: with one class, there is no other to tell it from"))]
    if validation is None:
        return [("Validation", "none: too few photos to hold any out")]
    photos = details["validation_images"]
    right = with_interval(score(validation, photos), details.get("validation_interval"))
    measured = ("Validated on", f"{details['validated_on']} ({counted(photos, 'photo')})")
    if not (several := details.get("several_labels")):
        return [("Validation accuracy", right), measured]
    return [
        ("Validation mean average precision", with_interval(share(several["mean_average_precision"], photos))),
        ("Validation macro F1", with_interval(share(several["macro_f1"], photos))),
        ("Validation exact match", right),
        measured,
    ]


def answer_facts(details: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """What to know before relying on the model's answers."""
    rows: list[tuple[str, Any]] = []
    if "promise" in details:
        rows.append(("Precision", _promise_view(details["promise"])))
    labels = details["several_labels"]["labels"] if "several_labels" in details else {}
    if promises := {name: own["promise"] for name, own in labels.items() if own["promise"]}:
        rows.append(("Precision", _promises_view(promises)))
    if "finetuning" in details:
        rows.append(("Fine-tuning", prose(_finetuning(details["finetuning"]))))
    if knows_one_class(details):
        rows.append(("Answers", prose("this class, or unknown for a photo that is unlike these")))
    elif not details["calibrated"]:
        rows.append(("Confidence", "none: too few photos to calibrate"))
    elif details.get("confidence_assumed"):
        rows.append(("Confidence", prose("assumed: too few photos to calibrate, so it is a rough guide")))
    if "warning" in details:
        rows.append(("Warning", prose(details["warning"], "yellow")))
    return rows


def _promises_view(promises: Mapping[str, Promise]) -> Text:
    first = next(iter(promises.values()))
    target = f"{first['target'] * 100:g}%"
    if not (unkept := [name for name, promise in promises.items() if promise["threshold"] is None]):
        return prose(f"{target} for each label, from its threshold")
    reason = f"it takes {first['needed']:,} held-out photos of a label that are both confident and right"
    return prose(f"{target} cannot be promised for {some(unkept, 10)}, so these are never given: {reason}.", "yellow")


def _promise_view(promise: Promise) -> Text:
    target = f"{promise['target'] * 100:g}%"
    if promise["threshold"] is not None:
        return prose(
            f"{target} from a confidence of {threshold_text(promise['threshold'])}, which keeps "
            f"{promise['kept']:.0%} of held-out photos; {percent(promise['precision'])} of those were right"
        )
    if promise["images"] < promise["needed"]:
        reason = (
            f"too few photos to promise {target}: it takes {promise['needed']:,} held out, not {promise['images']:,}"
            " (relatives and the photos of one group count once)"
        )
    else:
        reason = f"too few photos were both confident and right to promise {target}"
    return prose(f"{reason}. This model accepts no answer. Add photos, or ask for less.", "yellow")


def _finetuning(report: Mapping[str, Any]) -> str:
    if "reason" in report:
        return f"not tried: {report['reason']}"
    tuned, frozen = (
        f"{percent(report[own]['accuracy'])} (loss {report[own]['loss']:.3f})" for own in ("tuned", "frozen")
    )
    outcome = f"{report['backbone']} is tuned" if report["kept"] else "the frozen model is kept"
    figures = f"{outcome}: {tuned} tuned against {frozen} frozen, on {report['photos']:,} held-out photos"
    return (
        figures
        if report["kept"]
        else f"{figures}. Tuning must lower the loss, and lose no more accuracy than chance would."
    )


def per_class_fit(details: Mapping[str, Any]) -> list[RenderableType]:
    """What a classifier reports class by class, such as each SVM's C; nothing for the others."""
    if several := details.get("several_labels"):
        return [_labels_view(several["labels"], details["validation_images"]), ""]
    if not (per_class := details.get("classifier", {}).get("per_class")):
        return []
    columns = list(next(iter(per_class.values())))
    rows = [
        [name, *(percent(row[key]) if "error" in key else brief(row[key]) for key in columns)]
        for name, row in per_class.items()
    ]
    return [table(["Class", *(f">{key.replace('_', ' ').capitalize()}" for key in columns)], rows), ""]


def _labels_view(labels: Mapping[str, LabelFit], held_out: int) -> RenderableType:
    def threshold(fit: LabelFit) -> str:
        precise = fit["promise"]["threshold"] if fit["promise"] else 0.0
        return "never" if precise is None else threshold_text(max(precise, fit["threshold"]))

    rows = [
        [
            name,
            fit["images"],
            threshold(fit),
            *(share(own, min(held_out, fit["images"])) for own in (fit["f1"], fit["average_precision"])),
        ]
        for name, fit in labels.items()
    ]
    return table(["Label", ">Photos", ">Threshold", ">Validation F1", ">Average precision?"], rows)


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
