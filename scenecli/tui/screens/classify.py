"""New photos, each with its top labels."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from scenecli.documents.captions import confidence_text, run_title
from scenecli.errors import SceneError
from scenecli.results.runs import RunSummary
from scenecli.results.scoring import Classification, Guess, Unreadable
from scenecli.tui.launch import Launch
from scenecli.tui.screens.dialogs import Choice, Picker
from scenecli.tui.screens.page import Page
from scenecli.tui.screens.paths import PathPicker
from scenecli.tui.widgets.bars import KeyLine, hint
from scenecli.tui.widgets.listing import Bar, Column, Listing
from scenecli.tui.widgets.photo import OPEN, Photo, Tile, open_original
from scenecli.tui.widgets.run_columns import names
from scenecli.views.scoring.classify import label_view
from scenecli.views.text import plain
from scenecli.wording import counted, score, short_path

Result = Classification | Unreadable
TOP = 3


class Classify(Page):
    HELP = """Labels a file, or every photo in a folder, with the dataset's latest run or another; with no run, with
        the built-in scenes. The photos are not added to any dataset."""
    AUTO_FOCUS = "#results"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f", "choose_photos", "file or folder"),
        Binding("r", "choose_run", "run", tooltip="choose another run"),
        Binding("s", "sort", "sort", tooltip="the least sure first, or by path"),
        OPEN,
    ]

    def body(self) -> ComposeResult:
        self.path: Path | None = None
        self.chosen_run: int | None = None
        self.results: list[Result] = []
        self.least_sure_first = False
        self._launch: Launch | None = None
        self.headline, self.photo = KeyLine(id="headline"), Photo()
        self.table: Listing[Result] = Listing(
            [
                Column("Photo", lambda each: os.path.basename(each.path or "")),
                Column("Label", label_view),
                Column(
                    ">Sure", lambda each: "" if isinstance(each, Unreadable) else confidence_text(each.confidence), 1
                ),
            ],
            id="results",
            title="Photos",
            empty="Press f to choose a file or a folder.",
        )
        columns: list[Column[Guess]] = [
            Column("", lambda guess: guess.label),
            Column(">", lambda guess: confidence_text(guess.confidence)),
            Column("", lambda guess: Bar(guess.confidence, "cyan")),
        ]
        self.guesses = Listing(columns, id="guesses", title="Top labels")
        self.guesses.can_focus = False
        yield self.headline
        yield Horizontal(self.table, Vertical(self.photo, self.guesses, id="right"))

    @property
    def run(self) -> RunSummary | None:
        """The chosen one, or else the one that `scene classify` would use."""
        finished = [run for run in self.app.snapshot.runs if run.status == "finished"]
        dataset = self.app.dataset_name
        usual = (run for run in finished if run.origin == "import" or (run.origin, run.dataset) == ("train", dataset))
        return next((run for run in finished if run.run == self.chosen_run), None) or next(usual, None)

    def sync(self) -> None:
        run = self.run
        self.set_class(not self.results, "-empty")
        self.headline.update(
            hint("r", plain("run ") + plain(run_title(run) if run else "none: built-in scenes", "bold"))
            + "   "
            + hint("f", plain("photos ") + plain(short_path(str(self.path or "")), "bold"))
        )

    def action_choose_photos(self) -> None:
        def chosen(path: Path) -> None:
            self.path = path
            self._start()

        folder = self.path.parent if self.path else self.app.project.folder
        self.app.ask(PathPicker("A photo, or a folder of them", folder), chosen)

    def action_choose_run(self) -> None:
        choices = [
            Choice(run.run, f"{run_title(run)} {names(run)}", score(run.validation_accuracy, run.validation_images))
            for run in self.app.snapshot.runs
            if run.status == "finished"
        ]
        if not choices:
            raise SceneError("There is no run yet. Press 2 to train one.")

        def chosen(run: int) -> None:
            self.chosen_run = run
            self._start()

        self.app.ask(Picker("Run", choices, self.run.run if self.run else None), chosen)

    def _start(self) -> None:
        if self.path is not None:
            if self._launch is not None:
                self._launch.cancel()
            self.results, self.table.empty = [], "Classifying…"
            run = self.run
            title, choice = (f"run {run.run}", ["--run", str(run.run)]) if run else ("built-in scenes", ["--builtin"])
            self.table.border_title = f"Labels by {title}"
            arguments = ["classify", str(self.path), *choice, "--top", str(TOP), "--jsonl"]
            self._launch = self.app.launch(arguments, title, self._heard)
            self._list()
        self.sync()

    def _heard(self, launch: Launch, printed: list[Any]) -> None:
        if launch is self._launch and (printed or launch.status != "running"):
            self.results += map(_result, printed)
            if launch.status != "running":
                self.table.empty = launch.error or "Cancelled."
            self._list()

    def _list(self) -> None:
        self.table.fill(sorted(self.results, key=_sureness) if self.least_sure_first else self.results)
        order = ", least sure first" if self.least_sure_first else ""
        self.table.border_subtitle = counted(len(self.results), "photo") + order if self.results else ""
        self.show_current()

    def action_sort(self) -> None:
        self.least_sure_first = not self.least_sure_first
        self.table.go(0)
        self._list()

    @on(Listing.Moved, "#results")
    def show_current(self) -> None:
        result = self.table.current
        self.photo.show(Tile(result.path or "", None, "", label_view(result).plain) if result else None)
        self.guesses.empty = result.error if isinstance(result, Unreadable) else ""
        self.guesses.fill(result.top if isinstance(result, Classification) else [])

    def action_open(self) -> None:
        if self.photo.tile is not None:
            open_original(self.app, self.photo.tile.path)


def _result(line: dict[str, Any]) -> Result:
    if line["label"] is None:
        return Unreadable(line["path"], None, line["error"])
    return replace(Classification(**line), top=[Guess(**guess) for guess in line["top"]])


def _sureness(result: Result) -> tuple[bool, float]:
    return (False, 0.0) if isinstance(result, Unreadable) else (not result.unfamiliar, result.confidence or 0.0)
