"""The report's page. Everything is in the one file, and every value is escaped as the template prints it."""

import base64
import os
from typing import Any

import jinja2

from scenecli.documents import comparison, experiments, label_sets
from scenecli.documents.captions import brief, confidence_text, flattered, run_title, scored_on, why_excluded
from scenecli.documents.confusion import most_confused
from scenecli.documents.curves import LinePlot, curve_of, epoch_curve
from scenecli.documents.figures import plot_figure, rendered
from scenecli.results.experiments import ReportContent, ReportedRun, Sweep
from scenecli.wording import counted, duration, percent, printable, score, share

# In inches: narrow enough that its text can be read on a phone.
PLOT_WIDTH = 4.8
# A larger matrix shows only its most confused classes.
MOST_CLASSES = 40


def report_page(content: ReportContent) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("scenecli.documents", "."),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "percent": percent,
        "score": score,
        "share": share,
        "confidence": confidence_text,
        "duration": duration,
        "brief": brief,
        "basename": os.path.basename,
    }
    environment.filters |= {"points": comparison.points, "thousands": "{:,}".format, "plot": _plot_source}
    coverage = {
        _legend(run): [(round(100 * kept, 1), accuracy) for kept, accuracy in run.accuracy_by_coverage]
        for run in content.runs
        if run.accuracy_by_coverage
    }
    return environment.get_template("report.html.jinja").render(
        vars(content),
        sources={key: _data("image/jpeg", data) for key, data in content.thumbnails.items()},
        coverage=coverage and LinePlot(coverage, "Photos kept (%), the most confident first", "Right", log_x=False),
        experiments=[_experiment(each) for each in content.experiments],
        versus=comparison,
        several=label_sets,
        shown_classes=lambda scored: most_confused(scored.confusion, MOST_CLASSES),
        epoch_curve=epoch_curve,
        run_title=run_title,
        scored_on=scored_on,
        flattered=flattered,
        why_excluded=why_excluded,
    )


def _legend(run: ReportedRun) -> str:
    """The name comes early, since a long legend is cut short."""
    detail = run.detail
    name = detail.name or detail.experiment
    called = f"Run {detail.run} ({name})" if name else f"Run {detail.run}"
    marks = flattered(run.evaluation) + ", exact match" * detail.multi_label
    return f"{called}{marks}: {run_title(detail).partition(': ')[2]}"


def _experiment(result: Any) -> dict[str, Any]:
    is_sweep = isinstance(result, Sweep)
    return {
        "title": f"{'Sweep' if is_sweep else 'Repeat'} {result.name}"
        + (f" on {result.dataset}" if result.dataset else ""),
        "table": (experiments.sweep_table if is_sweep else experiments.repeat_table)(result),
        "facts": (experiments.sweep_facts if is_sweep else experiments.repeat_facts)(result),
        "curve": curve_of(result),
    }


def _as_text(value: Any) -> Any:
    """What a macro gives is HTML already. In any other text, control characters and stray bytes are spelled out."""
    return printable(value) if type(value) is str else value


def _plot_source(plot: LinePlot) -> str:
    return _data("image/svg+xml", rendered(lambda: plot_figure(plot, width=PLOT_WIDTH), "svg"))


def _data(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
