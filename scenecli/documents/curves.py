"""Results as plots, for the terminal, for files and for the report alike."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from scenecli.documents.captions import brief
from scenecli.results.experiments import Repeat, Sweep

# Positive values that span this factor are spread on a logarithmic axis.
LOGARITHMIC_SPAN = 16
Point = tuple[float | str, float | None]


class Spread(NamedTuple):
    x: float
    mean: float
    deviation: float

    def edge(self, side: int) -> float:
        """So many deviations from the mean, as far as a share can go."""
        return min(1.0, max(0.0, self.mean + side * self.deviation))


@dataclass(frozen=True)
class LinePlot:
    """Named series of (x, y). If any x is text, they are all categories, and the points are not joined."""

    series: Mapping[str, Sequence[Point]]
    x_label: str = ""
    y_label: str = ""
    # Lines for the plot itself. Its labels take up to four more.
    height: int = 10
    percent: bool = True
    joined: bool = True
    # None decides by the values.
    log_x: bool | None = None
    # A line through the means, in a band of one deviation either way. Its xs are among those of the series, in order.
    band: Sequence[Spread] = ()

    @property
    def points(self) -> dict[str, list[tuple[float | str, float]]]:
        """By series, each x and y that can be drawn."""
        return {
            name: [(x, y) for x, y in own if y is not None and math.isfinite(y)] for name, own in self.series.items()
        }

    @property
    def xs(self) -> list[float | str]:
        """Each x once: categories as they come, numbers in order."""
        found = list(dict.fromkeys(x for own in self.series.values() for x, _ in own))
        return found if self.categorical else sorted(found)

    @property
    def categorical(self) -> bool:
        return any(isinstance(x, str) for own in self.series.values() for x, _ in own)

    @property
    def logarithmic(self) -> bool:
        numbers = [] if self.categorical else [float(x) for x in self.xs]
        if len(numbers) < 3 or numbers[0] <= 0 or not self.joined:
            return False
        if self.log_x is not None:
            return self.log_x
        # Evenly spaced values, such as epochs, have their middle one halfway along.
        crowded = numbers[(len(numbers) - 1) // 2] - numbers[0] < (numbers[-1] - numbers[0]) / 3
        return crowded and numbers[-1] >= LOGARITHMIC_SPAN * numbers[0]


def x_text(x: float | str) -> str:
    return x if isinstance(x, str) else f"{x:g}"


def curve_of(result: Sweep | Repeat) -> LinePlot:
    return sweep_curve(result) if isinstance(result, Sweep) else repeat_curve(result)


def sweep_curve(sweep: Sweep) -> LinePlot:
    """Along the key that has most values, numbers before others. The other keys make the series.

    It shows test accuracy once every finished trial has one, and validation beside it if there is only one series.
    """
    varied = {key: values for key, values in sweep.grid.items() if len(values) > 1} or sweep.grid
    numeric = {key: all(type(value) in (int, float) for value in values) for key, values in varied.items()}
    along = max(varied, key=lambda key: (numeric[key], len(varied[key])))
    finished = [trial for trial in sweep.trials if trial.status == "finished"]
    validation: dict[str, list[Point]] = defaultdict(list)
    test: dict[str, list[Point]] = defaultdict(list)
    for trial in finished:
        others = [f"{key}={brief(value)}" for key, value in trial.point.items() if key in varied and key != along]
        # A trial that has no such setting scores the same all the way along.
        for value in [trial.point[along]] if along in trial.point else varied[along]:
            x = value if numeric[along] else brief(value)
            validation[" ".join(others)].append((x, trial.validation_accuracy))
            test[" ".join(others)].append((x, trial.accuracy))
    measure = _measure(sweep)
    if not finished or any(trial.accuracy is None for trial in finished):
        return LinePlot(validation, along, f"Validation {measure}", height=11)
    if len(test) > 1:
        return LinePlot(test, along, f"Test {measure}", height=11)
    (name,) = test
    return LinePlot({"test": test[name], "validation": validation[name]}, along, f"Test and validation {measure}", 11)


def repeat_curve(repeat: Repeat) -> LinePlot:
    """The learning curve; or, for one size, each draw in turn."""
    y_label = f"Test {_measure(repeat)}, mean ± SD"
    if len(repeat.sizes) < 2:
        points = [(draw.fold or draw.seed, draw.accuracy) for draw in repeat.draws]
        xs = sorted(x for x, _ in points)
        band = [Spread(x, size.accuracy, size.deviation or 0.0) for size in repeat.sizes for x in (xs[0], xs[-1])]
        return LinePlot({"": points}, "fold" if repeat.folds else "seed", y_label, joined=False, band=band)
    return LinePlot(
        {"": [(size.train or 0, size.accuracy) for size in repeat.sizes]},
        "training photos" + (" per class" if repeat.per_class else ""),
        y_label,
        height=11,
        band=[Spread(size.train or 0, size.accuracy, size.deviation or 0.0) for size in repeat.sizes],
    )


def _measure(result: Sweep | Repeat) -> str:
    return "exact match" if result.multi_label else "accuracy"


def epoch_curve(epochs: Sequence[Mapping[str, Any]], measure: str) -> LinePlot:
    """`measure` is accuracy or loss."""
    keys = {"training": measure, "validation": f"validation_{measure}"}
    series = {name: [(row["epoch"], row[key]) for row in epochs] for name, key in keys.items()}
    return LinePlot(series, "epoch", measure.title(), percent=measure == "accuracy", log_x=False)
