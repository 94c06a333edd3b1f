"""What `runs` lists."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.text import Text

from scenecli.documents.captions import brief, plus_minus
from scenecli.documents.label_sets import EXACT_MATCH
from scenecli.results.runs import BestRun, RunSummary
from scenecli.sources.labels import natural_order
from scenecli.views.hints import hint
from scenecli.views.layout import room_in
from scenecli.views.text import STATUS_STYLES, plain, table
from scenecli.wording import ABSENT, counted, duration, printable, score

# A narrower last column would be harder to read than a line of its own.
NARROWEST_NOTES = 18


def runs_view(runs: Sequence[RunSummary], filtered: bool = False) -> RenderableType:
    if not runs:
        return hint("No runs match." if filtered else "No runs yet. Train one with `scene train PHOTOS`.")
    datasets = {run.dataset for run in runs}
    footer = [f"Dataset: {runs[0].dataset}."] if len(datasets) == 1 and runs[0].dataset else []
    if any(run.cached for run in runs):
        footer.append("Descriptors from the cache: * all, + some.")
    if any(run.multi_label for run in runs):
        footer.append(EXACT_MATCH)
    if any(run.trials for run in runs):
        footer.append("A sweep shows its winner and a repeat its mean; --expand lists their runs.")
    return Group(_Listing(runs, len(datasets) > 1), *([plain(" ".join(footer), "dim")] if footer else []))


def best_runs_view(cells: Sequence[BestRun]) -> RenderableType:
    """Methods by datasets."""
    if not cells:
        return hint("No run has a validation accuracy to rank. Train one with `scene train PHOTOS`.")
    datasets = natural_order({cell.dataset for cell in cells})
    rows: dict[tuple[str, str], dict[str, Text]] = {}
    for cell in cells:
        top = cell is next(each for each in cells if each.dataset == cell.dataset)
        scores = " / ".join(
            f"{figure.removesuffix('%'):>4}"
            for figure in (
                score(cell.validation_accuracy, cell.validation_images),
                score(cell.accuracy, cell.test_images),
            )
        )
        text = Text.assemble((scores, "bold green" if top else ""), (f" #{cell.run}", "dim"))
        rows.setdefault((cell.method, cell.classifier), {})[cell.dataset] = text
    listed = ([*recipe, *(own.get(name, "") for name in datasets)] for recipe, own in rows.items())
    legend = plain("Validation / test accuracy in %, and the run: each method's best on validation.", "dim")
    if any(cell.multi_label for cell in cells):
        legend.append(f" {EXACT_MATCH}")
    return Group(table(["Method", "Classifier", *datasets], listed), legend)


@dataclass(frozen=True)
class _Listing:
    """Fixed columns, then notes. Notes that do not fit go below their run."""

    runs: Sequence[RunSummary]
    with_dataset: bool

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        names = ["Dataset"] * self.with_dataset + ["Method", "Classifier"]
        rows = [["Run", *names, "Val", "Test", "Time "], *map(self._cells, self.runs)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        width = room_in(console, options)
        room = width - sum(widths) - 2 * len(widths) + 1
        indent = widths[0] + 2
        for row, notes in zip(rows, [[("Notes", "bold")] * (room >= 5), *map(_notes, self.runs)], strict=True):
            padded = (
                cell + gap if 1 <= place <= len(names) else gap + cell
                for place, (cell, own) in enumerate(zip(row, widths, strict=True))
                for gap in [" " * (own - cell_len(cell))]
            )
            yield Segment("  ".join(padded), console.get_style("bold") if row is rows[0] else None)
            fits = sum(cell_len(text) + 1 for text, _ in notes) - 1 <= room
            left = room + 1 if fits or room >= NARROWEST_NOTES else 0
            for text, style in notes:
                if cell_len(text) + 1 > left:
                    yield Segment("\n" + " " * (indent + 1))
                    left = width - indent - 1
                yield Segment(" " + text, console.get_style(style))
                left -= cell_len(text) + 1
            yield Segment.line()

    def _cells(self, run: RunSummary) -> list[str]:
        cached = " " if not run.cached else "+" if run.computed else "*"
        dataset = [printable(run.dataset or ABSENT)] * self.with_dataset
        scores = (score(run.validation_accuracy, run.validation_images), score(run.accuracy, run.test_images))
        return [str(run.run), *dataset, printable(run.method), run.classifier, *scores, duration(run.seconds) + cached]


def _notes(run: RunSummary) -> list[tuple[str, str]]:
    """Each with its style."""
    notes = [] if run.status == "finished" else [(run.status, STATUS_STYLES[run.status])]
    notes += [(run.name, "bold")] if run.name else []
    notes += [("multi-label", "dim")] if run.multi_label else []
    notes += [(f"[{tag}]", "magenta") for tag in run.tags]
    if run.trials:
        spread = "" if run.deviation is None else f", {plus_minus(run.deviation)}" if run.deviation else ", all alike"
        notes.append((f"({counted(run.trials, 'trial' if run.experiment_kind == 'sweep' else 'run')}{spread})", "cyan"))
    elif run.experiment or run.origin == "import":
        notes.append((f"({run.experiment or 'imported'})", "cyan"))
    notes += [(f"{key}={brief(value)}", "dim") for key, value in run.differing.items()]
    return [(printable(text), style) for text, style in notes]
