"""Results as plots, for the terminal, for files and for the report alike."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from scenecli.documents.captions import brief
from scenecli.results.experiments import Repeat, Sweep
from scenecli.views.plot import LinePlot, Point


def curve_of(result: Sweep | Repeat) -> LinePlot:
    return sweep_curve(result) if isinstance(result, Sweep) else repeat_curve(result)


def sweep_curve(sweep: Sweep) -> LinePlot:
    """Along the key that has most values, numbers before others. The other keys make the series."""
    varied = {key: values for key, values in sweep.grid.items() if len(values) > 1} or sweep.grid
    numeric = {key: all(type(value) in (int, float) for value in values) for key, values in varied.items()}
    along = max(varied, key=lambda key: (numeric[key], len(varied[key])))
    series: dict[str, list[Point]] = defaultdict(list)
    for trial in (trial for trial in sweep.trials if trial.status == "finished"):
        others = [f"{key}={brief(value)}" for key, value in trial.point.items() if key in varied and key != along]
        # A trial that has no such setting scores the same all the way along.
        for value in [trial.point[along]] if along in trial.point else varied[along]:
            series[" ".join(others)].append((value if numeric[along] else brief(value), trial.validation_accuracy))
    return LinePlot(series, along, "Validation accuracy", height=11)


def repeat_curve(repeat: Repeat) -> LinePlot:
    """The learning curve; or, for one size, each draw in turn."""
    if len(repeat.sizes) < 2:
        return LinePlot(
            {"": [(draw.seed, draw.accuracy) for draw in repeat.draws]}, "seed", "Test accuracy", joined=False
        )
    return LinePlot(
        {"": [(size.train or 0, size.accuracy) for size in repeat.sizes]},
        "training photos" + (" per class" if repeat.per_class else ""),
        "Test accuracy, mean ± SD",
        height=11,
        errors={"": [size.deviation for size in repeat.sizes]},
    )


def epoch_curve(epochs: Sequence[Mapping[str, Any]], measure: str) -> LinePlot:
    """`measure` is accuracy or loss."""
    keys = {"training": measure, "validation": f"validation_{measure}"}
    series = {name: [(row["epoch"], row[key]) for row in epochs] for name, key in keys.items()}
    return LinePlot(series, "epoch", measure.title(), percent=measure == "accuracy", log_x=False)
