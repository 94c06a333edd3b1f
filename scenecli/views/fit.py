"""What both `train` and `show` say of a fit."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from scenecli.documents.captions import brief
from scenecli.views.text import plain, table
from scenecli.wording import counted, interval, percent, score
from store.records import Promise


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
    if len(details["classes"]) == 1:
        return [
            *rows,
            ("Answers", "this class, or unknown for a photo that is unlike these"),
            ("Validation", "none: with no other class, how many strangers get in cannot be measured"),
        ]
    rows.append(("Training error", percent(training_error)))
    if validation is None:
        rows.append(("Validation", "none: too few photos to hold any out"))
    else:
        bounds = f" ({interval(details['validation_interval'])})" if "validation_interval" in details else ""
        figure = score(validation, details["validation_images"])
        rows.append(("Validation", Text.assemble((figure, "bold"), f" on {details['validated_on']}{bounds}")))
    if not details["calibrated"]:
        rows.append(("Confidence", "none: too few photos to calibrate"))
    elif details.get("confidence_assumed"):
        rows.append(("Confidence", "assumed: too few photos to calibrate, so it is a rough guide"))
    if "promise" in details:
        rows.append(("Precision", _promise_view(details["promise"])))
    if "warning" in details:
        rows.append(("Warning", plain(details["warning"], "yellow")))
    return rows


def _promise_view(promise: Promise) -> Text:
    target = f"{promise['target'] * 100:g}%"
    if promise["threshold"] is not None:
        return plain(
            f"{target} from a confidence of {promise['threshold']:.4g}, which keeps {promise['kept']:.0%} of held-out "
            f"photos; {percent(promise['precision'])} of those were right"
        )
    if promise["images"] < promise["needed"]:
        reason = (
            f"too few photos to promise {target}: it takes {promise['needed']:,} held out, not {promise['images']:,}"
        )
    else:
        reason = f"too few photos were both confident and right to promise {target}"
    return plain(f"{reason}. This model accepts no answer. Add photos, or ask for less.", "yellow")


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
