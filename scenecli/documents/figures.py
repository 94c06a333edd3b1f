"""Plots and pictures as files, drawn with Matplotlib. Users' text is never read as mathematics."""

import io
import itertools
import math
import os
import textwrap
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from scenecli.documents.curves import LinePlot, x_text
from scenecli.documents.panels import drawn, title_of
from scenecli.outputs import writing_output
from scenecli.results.inspection import Picture
from scenecli.wording import printable

STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.hashsalt": "scene",
}
MOST_TICKS = 12
MOST_MARKERS = 30
# Past this many classes, a cell has no room for its count.
MOST_COUNTED_CLASSES = 40
MOST_NAMED_CLASSES = 150
LONGEST_NAME = 28
# Inches, for all the rows of panels together.
TALLEST = 60


def rendered(draw: Callable[[], Figure], format: str) -> bytes:
    """The style must hold while the figure is made, and while it is written."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw().savefig(data := io.BytesIO(), format=format)
    return data.getvalue()


def save(draw: Callable[[], Figure], path: Path) -> None:
    data = rendered(draw, path.suffix.lower().removeprefix("."))
    with writing_output(path) as file:
        file.write(data)


def plot_figure(plot: LinePlot, title: str = "", width: float = 6.4) -> Figure:
    legend_lines = len(plot.series) if any(plot.series) else 0
    figure = Figure((width, 0.62 * width + 0.21 * legend_lines))
    axes, xs = figure.subplots(), plot.xs
    place = {x: number if plot.categorical else float(x) for number, x in enumerate(xs)}
    if plot.band:
        x, mean, low, high = np.array([(each.x, each.mean, each.edge(-1), each.edge(1)) for each in plot.band]).T
        axes.fill_between(x, low, high, color="C0", alpha=0.18, linewidth=0)
        axes.plot(x, mean, "C0")
    lines: list[Any] = []
    for points, marker in zip(plot.points.values(), itertools.cycle("os^Dv")):
        x, y = np.array(sorted((place[x], y) for x, y in points)).reshape(-1, 2).T
        joined = plot.joined and not plot.categorical
        style = ("" if joined and len(x) > MOST_MARKERS else marker) + ("-" if joined else "")
        size = 8 if plot.categorical else 4
        lines += axes.plot(x, y, style, markersize=size)
    if plot.logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    if plot.categorical or plot.logarithmic or len(xs) <= MOST_TICKS:
        ticks = xs if plot.categorical else xs[:: max(1, math.ceil(len(xs) / MOST_TICKS))]
        names = [_short(x_text(x)) for x in ticks]
        slanted: Any = {"rotation": 30, "ha": "right"} if sum(map(len, names)) > 8 * width else {}
        axes.set_xticks([place[x] for x in ticks], names, **slanted)
    elif all(float(x).is_integer() for x in xs):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if plot.categorical:
        axes.set_xlim(-0.5, len(xs) - 0.5)
    if plot.percent:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=int(np.ptp(axes.get_ylim()) < 0.04)))
    axes.grid(alpha=0.3)
    axes.set(xlabel=printable(plot.x_label), ylabel=printable(plot.y_label), title=printable(title))
    if legend_lines:
        figure.legend(lines, [_short(name, 60) for name in plot.series], loc="outside lower center")
    return figure


def picture_figure(picture: Picture) -> Figure:
    figure = (
        _confusion(picture) if picture.kind == "confusion" else _panels(picture) if picture.panels else _bars(picture)
    )
    title = title_of(picture).replace(os.path.join(os.path.dirname(picture.photo or ""), ""), "", 1)
    lines = [textwrap.fill(printable(text), round(12 * figure.get_figwidth())) for text in (title, picture.caption)]
    figure.suptitle("\n".join(lines), fontsize=10)
    return figure


def _panels(picture: Picture) -> Figure:
    """Each column is as wide as its widest panel. Those of several photos leave room for a file's name."""
    rows = picture.panels
    narrowest = 1.0 if len(picture.photos) > 1 else 0.25
    shapes = [
        min(4, max(narrowest, *(panel.image.width / panel.image.height for panel in column if panel)))
        for column in itertools.zip_longest(*rows)
    ]
    height = min(6.0, (6.4 if len(shapes) == 1 else 10) / sum(shapes), TALLEST / len(rows))
    title_height = 0.15 * (2 + rows[0][0].title.count("\n"))
    figure = Figure((max(5.0, height * sum(shapes)), len(rows) * (height + title_height) + 0.55))
    grid = figure.subplots(len(rows), len(shapes), squeeze=False, width_ratios=shapes)
    for axes in grid.ravel():
        axes.set_axis_off()
    for axes, panel in zip(grid.ravel(), itertools.chain(*rows), strict=False):
        scale = min(STYLE["savefig.dpi"] * height / panel.image.height, 2000 / panel.image.width)
        axes.imshow(drawn(panel, *(max(1, round(scale * side)) for side in panel.image.size)))
        axes.set_title(panel.title)
    return figure


def _bars(picture: Picture) -> Figure:
    figure = Figure((10, 0.6 + 2.6 * len(picture.bars)))
    for axes, bars in zip(figure.subplots(len(picture.bars), squeeze=False)[:, 0], picture.bars, strict=True):
        start = 1
        for number, (name, values) in enumerate(bars.parts.items()):
            width = max(0.6, 560 / sum(map(len, bars.parts.values())))
            axes.vlines(start + np.arange(len(values)), 0, values, f"C{number}", label=name, linewidth=width)
            start += len(values)
        axes.set(title=bars.title, xlabel=bars.x_label, ylabel="share", xlim=(0, start), ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        if len(bars.parts) > 1:
            for line in axes.legend(ncols=len(bars.parts), loc="upper right").get_lines():
                line.set_linewidth(4)
    return figure


def _confusion(picture: Picture) -> Figure:
    counts, names = np.array(picture.data["confusion"]), [_short(name) for name in picture.data["classes"]]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(24.0, 3.6 + len(names) * (0.34 if len(names) <= MOST_COUNTED_CLASSES else 0.15))
    figure = Figure((side + 0.8, side))
    axes: Axes = figure.subplots()
    # Mistakes are mostly small shares, so the square root spreads them over the scale.
    shown = axes.imshow(shares, "Blues", norm=matplotlib.colors.PowerNorm(0.5, 0, 1))
    figure.colorbar(shown, shrink=0.6, format=PercentFormatter(1), label="share of the true class")
    if len(names) <= MOST_NAMED_CLASSES:
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted", ylabel="True")
    axes.spines[:].set_visible(True)
    for row, column in np.argwhere(counts) if len(names) <= MOST_COUNTED_CLASSES else ():
        colour = "white" if shares[row, column] > 0.36 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=8)
    return figure


def _short(text: str, most: int = LONGEST_NAME) -> str:
    text = printable(text)
    return text if len(text) <= most else text[: most - 1] + "…"
