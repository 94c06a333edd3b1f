"""One run: its confusions, its classes, its settings and timings, and a network's curves."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.geometry import Size
from textual.widget import Widget
from textual.widgets import Static

from scenecli.documents.captions import flattered, run_title
from scenecli.results.label_sets import AnyEvaluation, LabelScore, MultiLabelEvaluation
from scenecli.results.runs import RunDetail, RunSummary
from scenecli.results.scoring import ClassScore
from scenecli.tui.launch import Launch
from scenecli.tui.scoring import evaluate, never_learned
from scenecli.tui.screens.gallery import Gallery
from scenecli.tui.screens.job_list import progress_line
from scenecli.tui.screens.page import Subpage
from scenecli.tui.screens.run_keys import RunKeys
from scenecli.tui.widgets.bars import KeyLine, pressing
from scenecli.tui.widgets.curves import Curves
from scenecli.tui.widgets.heat_map import HeatMap
from scenecli.tui.widgets.listing import Bar, Column, Listing
from scenecli.tui.widgets.photo import Tile
from scenecli.views.hints import ForStore
from scenecli.views.runs.show import run_view
from scenecli.views.scoring.evaluate import headline_view
from scenecli.views.text import STATUS_STYLES, plain
from scenecli.wording import counted, percent, rating, score, share

ROOMY = Size(120, 36)
CLASS_COLUMNS: list[Column[ClassScore]] = [
    Column("Class", lambda row: row.class_),
    Column(">Photos", lambda row: row.images, 1),
    Column(">Accuracy", lambda row: share(row.accuracy, row.images)),
    Column("", lambda row: Bar(row.accuracy)),
    Column(">Precision", lambda row: share(row.precision, row.images), 2),
    Column(">F1", lambda row: share(row.f1, row.images), 3),
]
LABEL_COLUMNS: list[Column[LabelScore]] = [
    Column("Label", lambda row: row.class_),
    Column(">Photos", lambda row: row.images, 1),
    Column(">Precision", lambda row: share(row.precision, row.given), 2),
    Column(">Recall", lambda row: share(row.recall, row.images), 2),
    Column(">F1", lambda row: share(row.f1, row.images)),
    Column(">Avg precision", lambda row: share(row.average_precision, row.images)),
    Column("", lambda row: Bar(row.average_precision), 3),
]


class RunPage(RunKeys, Subpage):
    HELP = """Rows of the heat map are true classes, and its columns are the predicted ones. Enter on a cell or
        on a class shows the photos behind it. Opening a run evaluates it, unless it is a trial. A large
        terminal shows every panel at once."""
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "turn(1)", "panel", tooltip="next panel"),
        Binding("shift+tab", "turn(-1)", show=False),
        Binding("e", "evaluate", "evaluate again", show=False),
        Binding("m", "mistakes", "mistakes", tooltip="every photo that it got wrong"),
        *RunKeys.KEYS,
        Binding("y", "copy", "copy the command", show=False),
    ]

    def __init__(self, run: int) -> None:
        super().__init__()
        self.run = run
        self.detail: RunDetail | None = None
        self.evaluation: AnyEvaluation | None = None
        self.headline, self.heat_map, self.curves = KeyLine(id="headline"), HeatMap(), Curves()
        self.scores = Listing(CLASS_COLUMNS, id="scores", title="Classes")
        self.labels = Listing(LABEL_COLUMNS, id="labels", title="Labels")
        self.facts, self.figures = Static(), Static(id="figures")
        self.details = VerticalScroll(self.facts, self.figures, id="details", classes="panel")
        self.curves.can_focus = True
        self._panels: dict[str, Widget] = {
            "Confusion": self.heat_map,
            "Classes": self.scores,
            "Labels": self.labels,
            "Details": self.details,
            "Curves": self.curves,
        }
        self._offered: list[str] = []
        self._turned_to = ""
        self._evaluating: Launch | None = None
        # How many test photos have come, gone or changed since it was scored.
        self._outdated = 0

    @property
    def chosen_run(self) -> RunSummary | None:
        return self.detail

    def body(self) -> ComposeResult:
        yield self.headline
        with Container(id="panels"):
            yield Container(self.heat_map, self.labels, self.curves, id="left")
            yield Container(self.scores, self.details, id="right")

    def sync(self) -> None:
        snapshot = self.app.snapshot
        own = [run for run in snapshot.runs if run.run == self.run]
        scored = [(job.id, job.status) for job in snapshot.jobs if job.kind == "evaluate"]
        if self.changed("run", own, scored, snapshot.epochs.get(self.run)):
            self.app.read(self, partial(self.app.project.show, self.run), self._show)
        self._count_changes()
        self._head()

    def _count_changes(self) -> None:
        def found(count: int) -> None:
            self._outdated = count
            self._head()

        if self.evaluation is not None and self.changed("store", self.app.snapshot.version):
            self.app.read(self, partial(self.app.project.changed_since_scored, self.run), found, "changes")

    def _show(self, detail: RunDetail) -> None:
        self.detail, evaluation = detail, detail.own_evaluation
        self.facts.update(ForStore(run_view(detail), self.app.named_store))
        self.curves.show(detail.run, detail.epochs)
        newly_scored = evaluation != self.evaluation
        if evaluation is not None and newly_scored:
            self.evaluation = evaluation
            if isinstance(evaluation, MultiLabelEvaluation):
                self.labels.fill(evaluation.per_class)
            else:
                self.heat_map.fill(evaluation.classes, evaluation.confusion)
                self.scores.fill(evaluation.per_class)
            self.figures.update(headline_view(evaluation))
        scored = ["Labels"] if detail.multi_label else ["Confusion", "Classes"]
        self._offered = [*(scored * bool(evaluation)), "Details", *(["Curves"] * bool(detail.epochs))]
        first = "Curves" if detail.status == "running" and detail.epochs else self._offered[0]
        self._turn_to(self._turned_to if self._turned_to and not newly_scored else first)
        if evaluation is None and self._evaluating is None and _is_tested_on_sight(detail):
            self._evaluating = self.app.launch(["evaluate", str(self.run), "--json"], f"run {self.run}")
        self.refresh_bindings()
        self._count_changes()
        self._head()

    def _head(self) -> None:
        if (detail := self.detail) is None:
            return
        several = detail.details.get("several_labels")
        validation = several["mean_average_precision"] if several else detail.validation_accuracy
        figure = (rating if several else score)(validation, detail.validation_images)
        line = Text(f"{'mean average precision: ' if several else ''}val {figure}  ")
        if isinstance(scored := self.evaluation, MultiLabelEvaluation):
            line.append(
                f"{scored.split} {rating(scored.mean_average_precision, scored.images)}{flattered(scored)}", "bold"
            )
            line.append(f"  macro F1 {share(scored.macro_f1, scored.images)}")
        elif scored is not None and scored.accuracy_interval is None:
            line.append(f"{scored.unfamiliar or 0:,} of {scored.images:,} unknown", "bold")
        elif scored is not None:
            low, high = map(percent, scored.accuracy_interval or ())
            line += Text.assemble(
                (f"{scored.split} {score(scored.accuracy, scored.images)}{flattered(scored)}", "bold"),
                (f" (95%: {low} to {high})", "dim"),
            )
        elif self._evaluating is not None and self._evaluating.status == "running":
            line += Text.assemble(("evaluating: ", "yellow"), progress_line(self.app, self._evaluating))
        elif detail.status == "finished" and detail.all:
            line += plain("it learned from every photo, so none is left to test it on", "dim")
        elif detail.status == "finished":
            line += pressing("e", "not evaluated: press ", ("e", "bold yellow"))
        else:
            line += plain(detail.status, STATUS_STYLES[detail.status])
        title = plain(f"Run {run_title(detail)}", "bold")
        apart = title.cell_len + line.cell_len + 5 > self.app.size.width
        self.headline.update(Text("\n").join([Text.assemble(title, "\n" if apart else "   ", line), *self._cautions()]))

    def _cautions(self) -> Iterator[Text]:
        if self._outdated:
            said = f"Out of date: {counted(self._outdated, 'test photo')} came, went or changed. Press e to score it."
            yield pressing("e", (said, "yellow"))
        if self.evaluation is not None and (caution := never_learned(self.evaluation)):
            yield plain(caution, "yellow")

    def on_resize(self) -> None:
        self._arrange_panels()
        self._head()

    def _arrange_panels(self) -> None:
        """On a small terminal only one panel shows, and its frame names the others."""
        roomy = self.app.size.width >= ROOMY.width and self.app.size.height >= ROOMY.height
        self.set_class(roomy, "-roomy")
        tabs = Text("  ").join(
            plain(name, "bold" if name == self._turned_to else "not bold dim") for name in self._offered
        )
        for name, panel in self._panels.items():
            panel.display = name in self._offered if roomy else name == self._turned_to
            panel.border_title = name if roomy else tabs
        for side in self.query("#left, #right"):
            side.display = any(panel.display for panel in side.children)

    def _turn_to(self, name: str) -> None:
        self._turned_to = name
        self._arrange_panels()
        self.set_focus(self._panels[name], scroll_visible=False)

    def on_descendant_focus(self) -> None:
        self._turned_to = next((name for name, panel in self._panels.items() if panel is self.focused), self._turned_to)

    def action_turn(self, by: int) -> None:
        if self._turned_to in self._offered:
            self._turn_to(self._offered[(self._offered.index(self._turned_to) + by) % len(self._offered)])

    def action_evaluate(self) -> None:
        self._evaluating = evaluate(self.app, self.run)

    def action_copy(self) -> None:
        if self.detail is not None:
            self.app.copy_command(self.detail.command)

    def action_mistakes(self) -> None:
        if self.evaluation is None:
            self.notify("It is not evaluated yet.")
        else:
            find = partial(self.app.project.mistakes, self.run, rescan=False)
            self.app.push_screen(
                Gallery(f"Mistakes of run {self.run}", lambda: [*map(Tile.of_prediction, find())], self.run)
            )

    @on(HeatMap.Chosen, "#confusion")
    def open_cell(self) -> None:
        true, predicted = self.heat_map.current
        self._open(f"{true}, taken for {predicted}" if true != predicted else f"{true}, rightly", true, predicted)

    @on(Listing.Chosen, "#scores, #labels")
    def open_class(self) -> None:
        if (row := self.scores.current or self.labels.current) is not None:
            self._open(row.class_, row.class_, None)

    def _open(self, title: str, true: str, predicted: str | None) -> None:
        find = partial(self.app.project.predictions, self.run, true=true, predicted=predicted, rescan=False)
        self.app.push_screen(Gallery(f"Run {self.run}: {title}", lambda: [*map(Tile.of_prediction, find())], self.run))


def _is_tested_on_sight(run: RunDetail) -> bool:
    """Not a trial: test figures met while browsing a sweep would steer the choice among its trials."""
    return run.status == "finished" and run.dataset is not None and not run.all and run.origin != "trial"
