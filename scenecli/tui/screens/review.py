"""Deciding with one key a photo: the unlabelled photos most worth labelling, and the audit's findings."""

import os
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from scenecli import command_line
from scenecli.command_line import dataset_flag
from scenecli.errors import SceneError
from scenecli.label_sets import as_cell
from scenecli.results.datasets import DatasetSummary
from scenecli.results.runs import RunDetail, RunSummary
from scenecli.tui.cases import COPIES, KINDS, POOL, SUSPECTS, Case, Kind, cases_in
from scenecli.tui.edits import Step
from scenecli.tui.launch import Launch
from scenecli.tui.screens.bulk import apply_in_bulk
from scenecli.tui.screens.dialogs import Picker
from scenecli.tui.screens.editing import Scope
from scenecli.tui.screens.gallery import PhotoPage
from scenecli.tui.screens.paths import PathPicker
from scenecli.tui.screens.run_choices import run_choices, validation_of
from scenecli.tui.screens.train import announce
from scenecli.tui.widgets.bars import KeyLine, hint
from scenecli.tui.widgets.case_list import CaseList
from scenecli.tui.widgets.class_keys import CLASS_KEYS, ClassKeys
from scenecli.tui.widgets.listing import Listing
from scenecli.tui.widgets.photo import Photo, Tile
from scenecli.views.inspection.audit import WEAK_AGREEMENT
from scenecli.views.text import plain

BEGIN = (
    "Press P to label the photos of the pool that would teach the model most, or A to add a folder to the pool. "
    "To clean the dataset, press S for the labels that the other photos speak against, O for outliers, or C for copies."
)


class Review(PhotoPage):
    HELP = """Enter accepts the suggestion, and a class's key gives that label instead. Labels are kept in the store;
        no photo is moved. Train again now and then, and the next suggestions will be better. In a multi-label dataset,
        a key puts its label on or takes it off, and Enter goes on."""
    AUTO_FOCUS = "#cases"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "train", "train again", show=False, tooltip="train again, as this run was"),
        Binding("r", "choose_run", "choose another run", show=False),
        *(Binding(key, f"find('{key}')", f"list the {kind.name}", show=False) for key, kind in KINDS.items()),
        Binding("A", "add", "add unlabelled photos", show=False),
    ]

    def body(self) -> ComposeResult:
        self.chosen_run: int | None = None
        # Any reason to doubt the list.
        self._caution = ""
        self._launch: Launch | None = None
        self.headline, self.advice = KeyLine(id="headline"), KeyLine(id="advice")
        self.question, self.legend = KeyLine(id="question"), ClassKeys()
        self.cases, self.photo, self.twin = CaseList(), Photo(), Photo(id="twin")
        yield self.headline
        yield self.advice
        yield Horizontal(self.cases, Vertical(self.photo, self.twin, id="right"))
        yield self.question
        yield self.legend

    @property
    def dataset(self) -> DatasetSummary:
        if self.app.dataset is None:
            raise SceneError("There are no photos yet. Press A to add a folder of them.")
        return self.app.dataset

    @property
    def runs(self) -> list[RunSummary]:
        name = self.app.dataset_name
        return [run for run in self.app.snapshot.runs if name and (run.dataset, run.status) == (name, "finished")]

    @property
    def run(self) -> RunSummary | None:
        return next((run for run in self.runs if run.run == self.chosen_run), None) or self.app.project.adviser(
            self.runs
        )

    @property
    def scope(self) -> Scope:
        return Scope(self.app.dataset_name, self.run.run if self.run else None)

    @property
    def tile(self) -> Tile | None:
        return self.cases.tile

    def sync(self) -> None:
        dataset, run = self.app.dataset, self.run
        if self.changed("dataset", self.app.dataset_name):
            self.cases.kind, self._launch = None, None
            self._show_letters(self.app.dataset_name, {})
            self._begin([], BEGIN)
        names = {key: kind.name for key, kind in KINDS.items()}
        names[POOL.key] = f"pool of {dataset.unlabelled if dataset else 0:,} unlabelled"
        hints = [hint(key, plain(name, "bold" if KINDS[key] is self.cases.kind else "")) for key, name in names.items()]
        self.headline.update(Text("  ").join([hints[0], hint("A", "add to it"), *hints[1:]]))
        self.advice.update(Text("  ").join([hint("r", _run_in_use(run)), hint("t", "train again" if run else "train")]))
        if dataset is not None and self.changed("classes", dataset.dataset, dataset.classes):
            self.cases.suggest_only(dataset.classes)
            shortcuts = partial(self.app.project.class_shortcuts, CLASS_KEYS, dataset=dataset.dataset)
            self.app.write(shortcuts, partial(self._show_letters, dataset.dataset))
        if self.changed("size", self.app.size):
            self.legend.fit()
        if self.changed("edits", self.app.edits.version):
            self.show_current()
        if self.changed("store", self.app.snapshot.version, self.app.edits.version):
            self.cases.read_again()

    def _show_letters(self, dataset: str | None, letters: dict[str, str]) -> None:
        if dataset == self.app.dataset_name:
            self.legend.show(letters, len(self.app.dataset.classes) if self.app.dataset and letters else 0)

    def action_add(self) -> None:
        into = ["--dataset", self.app.dataset.dataset] if self.app.dataset else []

        def added(launch: Launch, printed: list[Any]) -> None:
            for result in printed:
                self.app.use_dataset(result["dataset"])
                self.sync()
                self.action_find(POOL.key)

        def chosen(folder: Path) -> None:
            self.app.launch(["add", str(folder), "--unlabelled", *into, "--json"], folder.name, added)

        self.app.ask(PathPicker("A folder of unlabelled photos", self.app.project.folder), chosen)

    def action_choose_run(self) -> None:
        if (run := self.run) is None:
            raise SceneError("There is no run yet. Press t to train one.")

        def chosen(number: int) -> None:
            self.chosen_run = number
            self.sync()
            if self.cases.kind is not None:
                self.action_find(self.cases.kind.key)

        self.app.ask(Picker("The run to ask", run_choices(self.runs), run.run), chosen)

    def action_find(self, key: str) -> None:
        kind, dataset, run = KINDS[key], self.dataset, self.run
        if kind is SUSPECTS and dataset.multi_label:
            instead = f"See `scene mistakes{dataset_flag(dataset.dataset)}`."
            raise SceneError(f"Suspect labels are sought only where a photo has one label. {instead}")
        if self._launch is not None:
            self._launch.cancel()
        self.cases.kind = kind
        self._begin([], "Looking through the photos…")
        self.cases.border_title = kind.name.capitalize() + (f", by run {run.run}" if run and kind is not COPIES else "")
        command = [*kind.command, "--dataset", dataset.dataset, *(["--run", str(run.run)] if run else []), "--json"]
        self._launch = self.app.launch(command, dataset.dataset, partial(self._heard, kind))

    def _heard(self, kind: Kind, launch: Launch, printed: list[Any]) -> None:
        if launch is not self._launch:
            return
        for result in printed:
            caution = _doubt(result) if kind is SUSPECTS else ""
            found = partial(cases_in, self.app.project, kind, self.dataset.dataset, result)
            self.app.read(self, found, partial(self._found, launch, kind, caution))
        if launch.status in ("failed", "interrupted"):
            self._begin([], launch.error or "Cancelled.")

    def _found(self, launch: Launch, kind: Kind, caution: str, cases: list[Case]) -> None:
        if launch is self._launch:
            self._begin(cases, kind.if_none, caution)
            if caution:
                self.notify(f"{caution} Choose or train a stronger run first.", severity="warning", timeout=10)

    def _begin(self, cases: list[Case], empty: str, caution: str = "") -> None:
        self._caution = caution
        if self.cases.kind is None:
            self.cases.border_title = "Review"
        self.cases.begin(cases, empty)
        self.set_class(not cases, "-empty")
        self.show_current()

    @on(Listing.Moved, "#cases")
    @on(CaseList.Changed)
    def show_current(self) -> None:
        self.cases.update()
        self.photo.show(self.cases.tile)
        self.question.update(plain(self.cases.question, "bold"))
        self.twin.show(self.cases.twin_tile)
        self.twin.display = self.twin.tile is not None

    def on_key(self, event: events.Key) -> None:
        if event.character in self.legend.shown and (case := self.cases.current) is not None:
            event.stop()
            with self.app.reporting():
                photo, name = self.standing(), self.legend.shown[event.character]
                # A photo of the pool may have gone to test with its first letter, and is not asked about for that.
                asked = case.photo if self.cases.kind is POOL else photo
                self.confirm_if_tested(asked, f"Label it {name}?", lambda: self.choose_class(photo, name))

    def action_accept(self) -> None:
        if (case := self.cases.current) is None or self.cases.kind is None:
            return
        if case.photo.path in self.cases.decided:
            self.cases.move_to(self.cases.cursor + 1)
        elif self.cases.kind.removes:
            self.action_remove(case.twin)
        elif (label := case.suggested) is None:
            self.action_relabel()
        else:
            photo = self.standing()
            accept = partial(self.give_label, photo, label, suggested=True)
            self.confirm_if_tested(photo, f"Label it {as_cell(label)}?", accept)

    def action_keep(self) -> None:
        if (case := self.cases.current) is None or self.cases.kind is POOL or case.photo.path in self.cases.decided:
            self.cases.move_to(self.cases.cursor + 1)
        else:
            self.app.edits.keep(case.photo, said := f"Kept {os.path.basename(case.photo.path)}.")
            self.edited(said, done=True)

    def action_accept_all(self) -> None:
        if self.cases.kind is None:
            raise SceneError("There is no list yet. Press S for the suspect labels.")
        apply_in_bulk(
            self.app, self.cases.kind, self.cases.undecided, self.cases.rows[: self.cases.cursor + 1], self._caution
        )

    def edited(self, said: str, done: bool) -> None:
        self.cases.go(self.cases.cursor + done)
        self.show_current()
        if done and not self.cases.undecided:
            self.notify("Press t to train again, with these changes.", title="All done")

    def undone(self, step: Step) -> None:
        places = (place for place, case in enumerate(self.cases.rows) if case.photo.path in step.before)
        self.cases.go(next(places, self.cases.cursor))
        self.show_current()

    def action_train(self) -> None:
        """It waits its turn behind the labels that are still being stored."""
        dataset, used = self.dataset.dataset, self.run

        def start(run: RunDetail | None) -> None:
            arguments = command_line.split(run.command)[1:] if run else ["train", "--dataset", dataset]
            self.app.launch(
                [*arguments, "--json"], f"{run.method if run else 'the default'} on {dataset}", self._trained
            )

        self.app.write(lambda: self.app.project.show(used.run) if used else None, start)

    def _trained(self, launch: Launch, printed: list[Any]) -> None:
        for trained in printed:
            announce(self, trained)
            self.chosen_run = trained["run"]
            if self.cases.kind is POOL and not self.cases.undecided:
                self.action_find(POOL.key)


def _run_in_use(run: RunSummary | None) -> Text:
    if run is None:
        return plain("no run yet")
    validated = "not validated" if run.validation_accuracy is None else f"validation {validation_of(run)}"
    return plain(f"run {run.run}: {run.method}", "bold") + plain(f", {validated}")


def _doubt(audit: dict[str, Any]) -> str:
    if audit["agreement"] is None or audit["agreement"] >= WEAK_AGREEMENT:
        return ""
    return f"{audit['method']} bears out only {audit['agreement']:.0%} of the labels, so doubt these suspects."
