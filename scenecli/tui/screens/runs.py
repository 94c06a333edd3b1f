"""Every run: sort, filter, compare, rename, delete, evaluate, and all of `RunKeys`."""

from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from scenecli.documents.captions import run_title, settings_line
from scenecli.errors import UsageError
from scenecli.results.runs import ORDERS, RunSummary
from scenecli.tui.scoring import evaluate
from scenecli.tui.screens.dialogs import Choice, Confirm, Line, Picker, Prompt
from scenecli.tui.screens.run_keys import Reporting, RunKeys
from scenecli.tui.widgets import run_columns as columns
from scenecli.tui.widgets.listing import Column, Listing
from scenecli.views.text import plain
from scenecli.wording import counted, printable, some

# The columns that sort, each with its key in ORDERS.
SORT_KEYS = {"Run": "run", "Val": "validation", "Test": "accuracy", "Time": "time"}
SORT_KEYS |= {title: title.lower() for title in ("Name", "Dataset", "Method", "Classifier")}


class Filter(Line):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.leave_filter", "keep"),
        Binding("down", "screen.leave_filter", show=False),
        Binding("escape", "screen.clear", "clear"),
    ]


class Runs(RunKeys):
    HELP = """Mark runs with the space bar to compare, report or delete them together. The filter keeps the runs that
        have all its words, in any column or among their settings, such as: spm words=200 failed."""
    AUTO_FOCUS = "#runs"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "filter", "filter"),
        Binding("s", "choose_order", "sort"),
        Binding("space", "mark", "mark", key_display="spc"),
        Binding("c", "compare", "compare", tooltip="compare the marked runs, or one with this"),
        Binding("e", "evaluate", "evaluate"),
        Binding("r", "rename", "rename"),
        Binding("D,delete", "delete", "delete"),
        *RunKeys.KEYS,
        Binding("S", "reverse", "reverse the order", show=False),
        Binding("escape", "clear", "clear the filter and marks", show=False),
    ]

    def body(self) -> ComposeResult:
        self.marked: list[int] = []
        self.order, self.reverse = "Run", False
        self._words: dict[int, str] = {}
        mark: Column[RunSummary] = Column("", lambda run: plain("●" if run.run in self.marked else " ", "yellow"))
        shown = [mark, columns.RUN, columns.NAME, columns.DATASET, columns.METHOD, columns.CLASSIFIER]
        shown += [columns.SETTINGS, columns.VAL, columns.VAL_BAR, columns.TEST, columns.TIME, columns.STARTED]
        self.table = Listing(shown, key=lambda run: run.run, id="runs", title="Runs")
        self.filter, self.about = Filter(placeholder="Words that a run must have"), Static(id="about", classes="panel")
        self.filter.display = False
        yield from (self.filter, self.table, self.about)

    @property
    def chosen_run(self) -> RunSummary | None:
        return self.table.current

    def sync(self) -> None:
        runs = self.app.snapshot.runs
        if self.changed("runs", runs):
            self._words, known = {}, {run.run for run in runs}
            self.marked = [run for run in self.marked if run in known]
        if self.changed("rows", runs, self.filter.value, self.order, self.reverse):
            wanted, key = self.filter.value.casefold().split(), SORT_KEYS[self.order]
            kept = [run for run in runs if all(word in self._searched(run) for word in wanted)]
            _, largest_first = ORDERS[key]
            self.table.sorted_by = (self.order, "↓" if largest_first != self.reverse else "↑")
            self.table.empty = (
                "No run matches. Escape clears the filter." if runs else "No runs yet. Press 2 to train one."
            )
            self.table.fill(self.app.project.sorted_runs(kept, key, self.reverse))
        self.describe()

    def _searched(self, run: RunSummary) -> str:
        if run.run not in self._words:
            words = f"{run_title(run)} {columns.names(run)} {run.status} {settings_line(run.settings)} seed={run.seed}"
            self._words[run.run] = printable(words).casefold()
        return self._words[run.run]

    @on(Listing.Moved)
    def describe(self) -> None:
        every, run = len(self.app.snapshot.runs), self.table.current
        count = (
            counted(every, "run") if len(self.table.rows) == every else f"{len(self.table.rows):,} of {every:,} runs"
        )
        self.table.border_subtitle = count + (f", {len(self.marked)} marked" if self.marked else "")
        self.about.display = run is not None
        if self.changed("keys", run is None, run and run.experiment):
            self.refresh_bindings()
            # The foot of a narrow screen has no room for these.
            keys = [("p", f"plot {run.experiment}")] if run and run.experiment else []
            keys += [("#", "tag"), ("X", "export"), ("R", "report")]
            self.about.border_subtitle = Text("  ").join(
                Text.assemble((key, "bold"), " ", plain(does)) for key, does in keys
            )
        if run is not None and self.changed("about", run):
            self.about.border_title = plain(f"Run {run_title(run)}")
            self.about.update(plain(f"{settings_line(run.settings)}  seed={run.seed}"), layout=False)

    @on(Listing.Chosen)
    def open_run(self) -> None:
        if self.table.current is not None:
            self.app.open_run(self.table.current.run)

    def action_filter(self) -> None:
        self.filter.display = True
        self.set_focus(self.filter)

    def on_input_changed(self) -> None:
        self.sync()

    def action_leave_filter(self) -> None:
        self.set_focus(self.table)
        self.filter.display = bool(self.filter.value)

    def action_clear(self) -> None:
        if self.filter.display:
            self.filter.value = ""
        else:
            self.marked = []
        self.action_leave_filter()
        self.table.refresh()
        self.sync()

    def action_choose_order(self) -> None:
        self.app.ask(Picker("Sort by", [Choice(name, name) for name in SORT_KEYS], self.order), self.sort_by)

    def on_listing_heading_clicked(self, event: Listing.HeadingClicked) -> None:
        self.sort_by(event.title)

    def sort_by(self, column: str) -> None:
        if column in SORT_KEYS:
            self.order, self.reverse = column, column == self.order and not self.reverse
            self.sync()
            self.table.move_to(0)

    def action_reverse(self) -> None:
        self.sort_by(self.order)

    def action_mark(self) -> None:
        if (run := self.table.current) is not None:
            self.marked = (
                [n for n in self.marked if n != run.run] if run.run in self.marked else [*self.marked, run.run]
            )
            self.table.go(self.table.cursor + 1)
            self.describe()

    def _numbered(self, numbers: list[int]) -> list[RunSummary]:
        runs = {run.run: run for run in self.app.snapshot.runs}
        return [runs[number] for number in dict.fromkeys(numbers) if number in runs]

    def _marked_in_sight(self) -> list[int]:
        listed = {run.run for run in self.table.rows}
        return [number for number in self.marked if number in listed]

    @property
    def _here(self) -> list[int]:
        return [] if self.table.current is None else [self.table.current.run]

    def action_compare(self) -> None:
        from scenecli.tui.screens.compare import Compare

        if len(chosen := self._numbered(self.marked if len(self.marked) > 1 else self.marked + self._here)) < 2:
            raise UsageError("Mark a run with the space bar, move to another, and press c.")
        self.app.push_screen(Compare(chosen))

    def action_report(self) -> None:
        if marked := self._marked_in_sight():
            self.app.push_screen(Reporting(counted(len(marked), "marked run"), list(map(str, marked))))
        else:
            super().action_report()

    def action_evaluate(self) -> None:
        for run in self._here:
            evaluate(self.app, run)

    def action_rename(self) -> None:
        if (run := self.table.current) is None:
            return

        def rename(name: str) -> None:
            if name != printable(run.name or ""):
                self.app.project.rename(run.run, name or None)

        about = "An empty line takes the name away."
        self.app.push_screen(Prompt(f"Name of run {run.run}", run.name or "", about, rename))

    def action_delete(self) -> None:
        marked = self._marked_in_sight()
        if not (numbers := marked or self._here):
            return
        named = counted(len(numbers), "marked run") if marked else f"run {run_title(self._numbered(numbers)[0])}"
        listed = f" ({some([str(number) for number in numbers], 10)})" if marked else ""

        def answered(_: bool) -> None:
            self.app.write(partial(self.app.project.remove, runs=numbers), lambda _: self.notify(f"Deleted {named}."))

        question = f"Delete {named}{listed}? Models and evaluations cannot be brought back."
        if hidden := len(self.marked) - len(marked):
            question += f" This leaves out the {counted(hidden, 'marked run')} that the filter hides."
        self.app.ask(Confirm("Delete", question), answered)
