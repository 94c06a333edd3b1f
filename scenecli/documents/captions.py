"""How runs, settings and scores are named, in files and in the terminal alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from scenecli.config.settings import format_value
from scenecli.results.scoring import Scored
from scenecli.wording import as_threshold, percent, short_path


def run_title(run: Any) -> str:
    """For any result that names its run, method, classifier and dataset."""
    return f"{run.run}: {run.method} with {run.classifier}" + (f" on {run.dataset}" if run.dataset else "")


def scored_on(evaluation: Scored) -> str:
    if evaluation.split is None:
        return short_path(evaluation.source) + flattered(evaluation)
    return (
        f"the {evaluation.split} split"
        + (f" of {evaluation.source}" if evaluation.source else "")
        + flattered(evaluation)
    )


def flattered(evaluation: Scored) -> str:
    """The mark that goes wherever a figure from --keep-duplicates does."""
    return ", duplicates kept" if evaluation.keep_duplicates else ""


def why_excluded(photos: int) -> str:
    return f"as the model had seen {'it or a relative' if photos == 1 else 'them or their relatives'}"


def extraction(computed: int, cached: int) -> str:
    return f"{computed:,} extracted, {cached:,} from the cache"


def answer_text(label: str, unfamiliar: bool | None) -> str:
    return f"unknown (closest: {label})" if unfamiliar else label


def answer_confidence(confidence: float | None, unfamiliar: bool | None) -> str:
    """What stands beside an answer. A confidence only weighs the model's classes against each other, so beside
    "unknown" it would mislead."""
    return "" if unfamiliar or confidence is None else confidence_text(confidence)


def confidence_text(confidence: float | None) -> str:
    """No model is certain, so no confidence is rounded up to 100%."""
    return ">99.9%" if confidence is not None and confidence >= 0.9995 else percent(confidence)


def threshold_text(confidence: float) -> str:
    return f"{as_threshold(confidence):%}"


def plus_minus(deviation: float) -> str:
    """Draws that did not differ have measured no spread, which is not the same as a spread of zero."""
    if not deviation:
        return "each time"
    return f"± {deviation * 100:.1f}" if deviation >= 0.0005 else "± <0.1"


def brief(value: Any) -> str:
    """A value as `--set` takes it, with long numbers rounded."""
    if isinstance(value, dict):
        return "per class"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(brief, value))}]"
    return f"{float(f'{value:.4g}'):g}" if isinstance(value, float) else format_value(value)


def settings_line(settings: Mapping[str, Any], tuned: Sequence[str] = ()) -> str:
    marks = {key: " (tuned)" if key.rpartition(".")[2] in tuned else "" for key in settings}
    return "  ".join(f"{key}={brief(value)}{marks[key]}" for key, value in settings.items())
