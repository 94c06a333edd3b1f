"""New photos, each with its top labels."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from scenecli.documents.captions import confidence_text, run_title
from scenecli.errors import SceneError
from scenecli.label_sets import names_in
from scenecli.results.datasets import Standing
from scenecli.results.runs import RunSummary
from scenecli.results.scoring import Classification, Guess, Unreadable
from scenecli.tui.edits import verdict
from scenecli.tui.launch import Launch
from scenecli.tui.screens import saving
from scenecli.tui.screens.dialogs import Choice, Confirm, Picker, Prompt
from scenecli.tui.screens.editing import Scope
from scenecli.tui.screens.gallery import PhotoPage
from scenecli.tui.screens.paths import PathPicker
from scenecli.tui.screens.run_choices import run_choices
from scenecli.tui.widgets.bars import KeyLine, hint
from scenecli.tui.widgets.listing import Bar, Column, Listing
from scenecli.tui.widgets.photo import Photo, Tile
from scenecli.views.scoring.classify import confidence_view, guesses_shown, label_view
from scenecli.views.text import plain
from scenecli.wording import counted, short_path

Result = Classification | Unreadable
TOP = 3


@dataclass(frozen=True)
class Labeller:
    """A run, the built-in scenes, or some words."""

    title: str
    # As `scene classify` is told of it.
    flag: str
    run: RunSummary | None = None

    @classmethod
    def of_run(cls, run: RunSummary) -> "Labeller":
        return cls(f"run {run_title(run)}", f"--run={run.run}", run)


BUILT_IN = Labeller("built-in scenes", "--builtin")
# No run has this number.
NO_RUN = 0


class Classify(PhotoPage):
    HELP = """Labels a file, or every photo in a folder: with the dataset's latest run or another, with the built-in
        scenes, or with words of your own. The photos are not added to any dataset."""
    AUTO_FOCUS = "#results"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f", "choose_photos", "choose a file or folder", show=False),
        Binding("r", "choose_run", "choose a run, or the built-in scenes", show=False),
        Binding("w", "choose_words", "choose among your own words", show=False),
        Binding("s", "sort", "the least sure first, or by path", show=False),
        Binding("S", "save", "save the answers as CSV", show=False),
        Binding("F", "folders", "copy the photos into folders", show=False),
        Binding("K", "keywords", "write keywords to sidecars", show=False),
    ]

    def body(self) -> ComposeResult:
        self.path: Path | None = None
        self.chosen: Labeller | None = None
        self.words = ""
        # The one that gave the results.
        self.used: Labeller | None = None
        self.decided: dict[str, Standing] = {}
        self.results: list[Result] = []
        self.least_sure_first = False
        self._launch: Launch | None = None
        self.headline, self.legend, self.photo = KeyLine(id="headline"), KeyLine(id="legend"), Photo()
        self.table: Listing[Result] = Listing(
            [
                Column("Photo", lambda each: os.path.basename(each.path or "")),
                Column("Label", self._label),
                Column(">Confidence", lambda each: "" if each.path in self.decided else confidence_view(each), 1),
            ],
            id="results",
            title="Photos",
            empty="Press f to choose a file or a folder.",
        )
        columns: list[Column[Guess]] = [
            Column("", lambda guess: guess.label),
            Column(">", lambda guess: "" if guess.confidence is None else confidence_text(guess.confidence)),
            Column("", lambda guess: Bar(guess.confidence, "cyan")),
        ]
        self.guesses = Listing(columns, id="guesses", title="Top labels")
        self.guesses.can_focus = False
        yield self.headline
        yield Horizontal(self.table, Vertical(self.photo, self.guesses, id="right"))
        yield self.legend

    @property
    def labeller(self) -> Labeller:
        """The chosen one, or else the one that `scene classify` would use."""
        finished = [run for run in self.app.snapshot.runs if run.status == "finished"]
        if self.chosen and (self.chosen.run is None or any(run.run == self.chosen.run.run for run in finished)):
            return self.chosen
        dataset = self.app.dataset_name
        usual = (run for run in finished if run.origin == "import" or (run.origin, run.dataset) == ("train", dataset))
        return next(map(Labeller.of_run, usual), BUILT_IN)

    @property
    def scope(self) -> Scope:
        run = (self.used or self.labeller).run
        folder = str(self.path) if self.path and self.path.is_dir() else None
        return Scope((run and run.dataset) or self.app.dataset_name, run.run if run else None, folder)

    @property
    def tile(self) -> Tile | None:
        if (result := self.table.current) is None:
            return None
        answer, now = label_view(result).plain, self.decided.get(result.path or "")
        return Tile(result.path or "", None, "", f"{verdict(now)}; the model says {answer}" if now else answer)

    def sync(self) -> None:
        self.set_class(not self.results, "-empty")
        hints = [
            hint("r", plain(self.labeller.title, "bold")),
            hint("w", "words"),
            hint("f", plain("photos ") + plain(short_path(str(self.path or "")), "bold")),
        ]
        self.headline.update(Text("   ").join(hints))
        keys = {"S": "save as CSV", "F": "sort into folders", "K": "write keywords", "s": "least sure first"}
        self.legend.update(Text("   ").join(hint(key, does) for key, does in keys.items()))
        if self.changed("edits", self.app.edits.version):
            self.decided = self.app.edits.decided()
            self.table.fit()
            self.show_current()

    def _label(self, result: Result) -> Text:
        if (now := self.decided.get(result.path or "")) is not None:
            return plain(verdict(now), "red" if now.removed else "green")
        # An unknown photo's closest class is named beside it, where there is room.
        unknown = isinstance(result, Classification) and result.unfamiliar
        return plain("unknown", "yellow") if unknown else label_view(result)

    def action_choose_photos(self) -> None:
        def chosen(path: Path) -> None:
            self.path = path
            self._start()

        folder = self.path.parent if self.path else self.app.project.folder
        self.app.ask(PathPicker("A photo, or a folder of them", folder), chosen)

    def action_choose_run(self) -> None:
        runs, current = {run.run: run for run in self.app.snapshot.runs}, self.labeller.run
        choices = [*run_choices(runs.values()), Choice(NO_RUN, BUILT_IN.title, "needs no training")]
        picker = Picker("Run", choices, current.run if current else NO_RUN)
        self.app.ask(picker, lambda run: self._use(BUILT_IN if run == NO_RUN else Labeller.of_run(runs[run])))

    def action_choose_words(self) -> None:
        def chosen(words: str) -> None:
            if words:
                self.words = words
                self._use(Labeller(f"“{words}”", f"--labels={words}"))

        self.app.ask(Prompt("Words to choose among", self.words, "With commas between: beach, forest, city"), chosen)

    def _use(self, labeller: Labeller) -> None:
        self.chosen = labeller
        self._start()

    def _start(self) -> None:
        if self.path is not None:
            if self._launch is not None:
                self._launch.cancel()
            self.results, self.table.empty, self.used = [], "Classifying…", self.labeller
            self.table.border_title = plain(
                f"Labels by {f'run {self.used.run.run}' if self.used.run else self.used.title}"
            )
            arguments = ["classify", str(self.path), self.used.flag, "--top", str(TOP), "--jsonl"]
            self._launch = self.app.launch(arguments, self.used.title, self._heard)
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
        self.photo.show(self.tile)
        self.guesses.empty = result.error if isinstance(result, Unreadable) else ""
        self.guesses.fill(guesses_shown(result) if isinstance(result, Classification) else [])

    def action_explain(self) -> None:
        if self.used is not None and self.used.run is None:
            raise SceneError("Only the answer of a trained run can be explained. Press r to choose one.")
        super().action_explain()

    def _finished(self) -> list[str]:
        """The command that gave the results, which must be all there."""
        if self._launch is not None and self._launch.status == "running":
            raise SceneError("It is still classifying. Try again when it has finished.")
        if self._launch is None or self.used is None or self._launch.status != "finished":
            raise SceneError("There is no whole list of answers yet. Press f to choose a file or a folder.")
        return ["classify", str(self.path), self.used.flag]

    def _despite_changes(self, write: Callable[[], object]) -> None:
        """Files hold the model's answers. A user who has corrected some here might expect to find their own."""
        corrected = [
            each.path
            for each in self.results
            if isinstance(each, Classification)
            and (now := self.decided.get(each.path or ""))
            and set(names_in(now.label)) != set(each.labels)
        ]
        if corrected:
            said = f"You have labelled {counted(len(corrected), 'photo')} otherwise. Your labels are in the dataset, "
            said += "and a model learns them when you train again. This writes the model's present answers."
            self.app.ask(Confirm("The model's answers", said, "", "Go on?"), lambda _: write())
        else:
            write()

    def action_save(self) -> None:
        self._finished()
        self._despite_changes(lambda: saving.save_list(self.app, self.table.rows))

    def action_folders(self) -> None:
        self._despite_changes(partial(saving.sort_into_folders, self.app, self._finished()))

    def action_keywords(self) -> None:
        self._despite_changes(partial(saving.write_keywords, self.app, self._finished()))


def _result(line: dict[str, Any]) -> Result:
    if line["label"] is None:
        return Unreadable(line["path"], None, line["error"])
    return replace(Classification(**line), top=[Guess(**guess) for guess in line["top"]])


def _sureness(result: Result) -> tuple[bool, float]:
    return (False, 0.0) if isinstance(result, Unreadable) else (not result.unfamiliar, result.confidence or 0.0)
