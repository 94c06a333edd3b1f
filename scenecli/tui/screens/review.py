"""Labelling with one key a photo: the unlabelled photos most worth it, and the labels that the audit doubts."""

import os
import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from scenecli import command_line
from scenecli.documents.captions import confidence_text
from scenecli.errors import SceneError
from scenecli.label_sets import as_cell
from scenecli.results.datasets import Labelled
from scenecli.results.runs import RunDetail
from scenecli.sources.label_cells import names_in_cell
from scenecli.sources.labels import natural_order
from scenecli.tui.launch import Launch
from scenecli.tui.screens.dialogs import Choice, Picker
from scenecli.tui.screens.page import Page
from scenecli.tui.screens.paths import PathPicker
from scenecli.tui.screens.train import announce
from scenecli.tui.widgets.bars import KeyLine, hint
from scenecli.tui.widgets.listing import Column, Listing
from scenecli.tui.widgets.photo import OPEN, Photo, Tile, open_original
from scenecli.views.inspection.audit import WEAK_AGREEMENT
from scenecli.views.text import plain

SUGGESTIONS = 50
# The letters that do something else here.
TAKEN = "dgGjkoqtTuxAPS"
BEGIN = (
    "Press P to label the photos of the pool that would teach the model most, A to add a folder to the pool, "
    "or S to check the labels that the other photos speak against."
)


@dataclass(eq=False)
class Case:
    path: str
    hash: str
    label: str | None
    suggested: str | None
    confidence: float | None
    verdict: str | None = None


@dataclass(eq=False)
class Decision:
    case: Case
    before: str | None
    # Keeping a label writes nothing, and so leaves nothing in the store to undo.
    wrote: bool = False


class ClassPicker(Picker[str]):
    def matches(self, typed: str) -> list[Choice[str]]:
        found = super().matches(typed)
        known = not typed.strip() or any(choice.name.casefold() == typed.strip().casefold() for choice in found)
        return found if known else [*found, Choice(typed.strip(), typed.strip(), "a new class")]


class Review(Page):
    HELP = """Enter accepts the suggestion, and a class's letter gives that label instead. Labels are kept in the store;
        no photo is moved. Train again now and then, and the next suggestions will be better. In a multi-label dataset,
        a letter puts its label on or takes it off, and Enter goes on."""
    AUTO_FOCUS = "#cases"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "keep", "keep", tooltip="keep it as it is, and go on"),
        Binding("slash", "choose_class", "other", tooltip="any class by name, or a new one"),
        Binding("u", "undo", "undo"),
        Binding("t", "train", "train again"),
        Binding("P", "find('pool')", "suggest labels for the pool", show=False),
        Binding("S", "find('suspects')", "find suspect labels", show=False),
        Binding("A", "add", "add unlabelled photos", show=False),
        OPEN,
    ]

    class Cases(Listing[Case]):
        BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "screen.accept", "accept")]

    def body(self) -> ComposeResult:
        self.kind: str | None = None
        self.decisions: list[Decision] = []
        self.letters: dict[str, str] = {}
        self._launch: Launch | None = None
        self.headline, self.legend, self.photo = KeyLine(id="headline"), KeyLine(id="legend"), Photo()
        columns: list[Column[Case]] = [
            Column("Photo", lambda case: os.path.basename(case.path), 3),
            Column("Label", _label),
            Column("Suggested", lambda case: case.suggested or "", 1),
            Column(">Sure", lambda case: "" if case.confidence is None else confidence_text(case.confidence), 2),
        ]
        self.cases = self.Cases(columns, id="cases", title="Review")
        yield self.headline
        yield Horizontal(self.cases, Vertical(self.photo, id="right"))
        yield self.legend

    def sync(self) -> None:
        dataset = self.app.dataset
        if self.changed("dataset", self.app.dataset_name):
            self.kind, self._launch, self.letters = None, None, {}
            self._begin([], BEGIN)
        pool, suspects = ("bold" * (self.kind == kind) for kind in ("pool", "suspects"))
        hints = [
            hint("P", plain(f"pool of {dataset.unlabelled if dataset else 0:,} unlabelled", pool)),
            hint("S", plain("suspect labels", suspects)),
            hint("A", "add to the pool"),
        ]
        self.headline.update(Text("   ").join(hints))
        self._give_letters(dataset.classes if dataset else [])

    def _give_letters(self, classes: Sequence[str]) -> None:
        """A letter of its own name where one is free. Once given, a letter keeps its class."""
        for name in classes:
            if name not in self.letters.values():
                own = [
                    case(letter) for letter in name if letter in string.ascii_letters for case in (str.lower, str.upper)
                ]
                free = (key for key in (*own, *string.ascii_letters) if key not in self.letters and key not in TAKEN)
                if letter := next(free, None):
                    self.letters[letter] = name
        # Spaces that do not break keep each letter on the line of its class.
        hints = [hint(letter, plain(name)) for letter, name in self.letters.items()]
        for each in hints:
            each.plain = each.plain.replace(" ", "\N{NO-BREAK SPACE}")
        self.legend.update(Text("  ").join(hints))

    def action_add(self) -> None:
        into = ["--dataset", self.app.dataset.dataset] if self.app.dataset else []

        def added(launch: Launch, printed: list[Any]) -> None:
            for result in printed:
                self.app.use_dataset(result["dataset"])
                self.sync()
                self.action_find("pool")

        def chosen(folder: Path) -> None:
            self.app.launch(["add", str(folder), "--unlabelled", *into, "--json"], folder.name, added)

        self.app.ask(PathPicker("A folder of unlabelled photos", self.app.project.folder), chosen)

    def action_find(self, kind: str) -> None:
        if (dataset := self.app.dataset) is None:
            raise SceneError("There are no photos yet. Press 2, and choose some.")
        if kind == "suspects" and dataset.multi_label:
            raise SceneError("Suspect labels are sought only where a photo has one label. See `scene mistakes`.")
        if self._launch is not None:
            self._launch.cancel()
        command = ["label", "--suggest", str(SUGGESTIONS)] if kind == "pool" else ["audit"]
        self.kind = kind
        self._begin([], "Looking through the photos…")
        self._launch = self.app.launch([*command, "--dataset", dataset.dataset, "--json"], dataset.dataset, self._heard)

    def _heard(self, launch: Launch, printed: list[Any]) -> None:
        if launch is not self._launch:
            return
        for result in printed:
            rows = result if self.kind == "pool" else result["suspect_labels"]
            cases = [
                Case(row["path"], row["hash"], row.get("label"), as_cell(row["suggested"]), row["confidence"])
                for row in rows
            ]
            pool = "Every photo has a label. Press A to bring more."
            if self.kind == "suspects" and (agreement := result["agreement"] or 1) < WEAK_AGREEMENT:
                doubt = f"{result['method']} bears out only {agreement:.0%} of the labels, so doubt these suspects."
                self.notify(f"{doubt} Train a stronger method first.", severity="warning", timeout=10)
            self._begin(cases, pool if self.kind == "pool" else "The audit doubts no label.")
        if launch.status in ("failed", "interrupted"):
            self._begin([], launch.error or "Cancelled.")

    def _begin(self, cases: list[Case], empty: str) -> None:
        self.decisions, self.cases.empty = [], empty
        self.cases.fill(cases)
        self.cases.go(0)
        self.set_class(not cases, "-empty")
        self.show_current()

    @on(Listing.Moved, "#cases")
    def show_current(self) -> None:
        case, cases = self.cases.current, self.cases.rows
        self.photo.show(Tile(case.path, case.hash, "", _question(case)) if case else None)
        decided = sum(each.verdict is not None for each in cases)
        self.cases.border_subtitle = f"{decided} of {len(cases)} done" if cases else ""
        self.cases.fit()

    def on_key(self, event: events.Key) -> None:
        if event.character in self.letters:
            event.stop()
            self.choose(self.letters[event.character])

    def action_accept(self) -> None:
        if (case := self.cases.current) is not None and case.verdict is not None and self.multi_label:
            self.action_keep()
        elif case is not None and case.suggested is not None:
            self.decide(case.suggested, suggested=True)
        else:
            self.action_choose_class()

    def action_keep(self) -> None:
        if (case := self.cases.current) is not None and case.label is not None and case.verdict is None:
            self.decide(case.label)
        else:
            self.cases.move_to(self.cases.cursor + 1)

    def action_choose_class(self) -> None:
        if self.cases.current is not None and self.app.dataset is not None:
            names = natural_order({*self.app.dataset.classes, *self.letters.values()})
            picker = ClassPicker("Label", [Choice(name, name) for name in names], self.cases.current.suggested)
            self.app.ask(picker, self.choose)

    @property
    def multi_label(self) -> bool:
        return self.app.dataset is not None and self.app.dataset.multi_label

    def choose(self, name: str) -> None:
        if not self.multi_label:
            self.decide(name)
        elif (case := self.cases.current) is not None:
            names = set(names_in_cell(case.verdict or "", ";")) ^ {name}
            self.decide(as_cell(natural_order(names)) or "", stay=True)

    def decide(self, label: str, suggested: bool = False, stay: bool = False) -> None:
        """The screen moves on at once, and the store follows."""
        if (case := self.cases.current) is None or self.app.dataset is None:
            return
        decision, project, dataset = Decision(case, case.verdict), self.app.project, self.app.dataset.dataset

        def store() -> None:
            decision.wrote = project.label(
                case.path, label, dataset=dataset, suggested=suggested, rescan=False
            ).undoable

        self.decisions.append(decision)
        case.verdict = label
        self.app.write(store, lambda _: None, partial(self._take_back, decision))
        self.cases.go(self.cases.cursor + (0 if stay else 1))
        self.show_current()
        if decision.before is None and all(each.verdict is not None for each in self.cases.rows):
            self.notify("Press t to train again, with these labels.", title="All done")

    def action_undo(self) -> None:
        if not self.decisions or self.app.dataset is None:
            raise SceneError("There is nothing to undo here. `scene label --undo` takes back earlier labels.")
        decision, project, dataset = self.decisions[-1], self.app.project, self.app.dataset.dataset

        def undone(result: Labelled | None) -> None:
            if result and result.changes and decision.case.path not in {change.path for change in result.changes}:
                self.notify(
                    "That took back a later change, made elsewhere. Press u again for this one.", severity="warning"
                )
                self.decisions.append(decision)
                decision.case.verdict = verdict
                self.show_current()

        verdict = decision.case.verdict
        self._take_back(decision)
        self.app.write(lambda: project.undo_label(dataset=dataset, rescan=False) if decision.wrote else None, undone)

    def _take_back(self, decision: Decision) -> None:
        self.decisions = [each for each in self.decisions if each is not decision]
        decision.case.verdict = decision.before
        if decision.case in self.cases.rows:
            self.cases.go(self.cases.rows.index(decision.case))
            self.show_current()

    def action_train(self) -> None:
        """As the latest run was trained. It waits its turn behind the labels that are still being stored."""
        if (dataset := self.app.dataset) is None:
            raise SceneError("There are no photos yet. Press 2, and choose some.")
        own = (run for run in self.app.snapshot.runs if (run.dataset, run.origin) == (dataset.dataset, "train"))
        latest = next((run.run for run in own if run.status == "finished"), None)

        def start(run: RunDetail | None) -> None:
            arguments = command_line.split(run.command)[1:] if run else ["train", "--dataset", dataset.dataset]
            self.app.launch(
                [*arguments, "--json"], f"{run.method if run else 'the default'} on {dataset.dataset}", self._trained
            )

        self.app.write(lambda: None if latest is None else self.app.project.show(latest), start)

    def _trained(self, launch: Launch, printed: list[Any]) -> None:
        for trained in printed:
            announce(self, trained)
            if self.kind == "pool" and all(case.verdict is not None for case in self.cases.rows):
                self.action_find("pool")

    def action_open(self) -> None:
        if self.photo.tile is not None:
            open_original(self.app, self.photo.tile.path)


def _label(case: Case) -> Text:
    if case.verdict is None:
        return plain(case.label, "" if case.label else "dim")
    return plain(f"✓ {case.verdict}", "green" if case.verdict != case.label else "dim")


def _question(case: Case) -> str:
    if case.verdict is not None:
        return f"✓ {case.verdict}"
    if case.suggested is None:
        return "Which class?"
    sure = "" if case.confidence is None else f" {confidence_text(case.confidence)}"
    return (f"{case.label} → " if case.label else "") + f"{case.suggested}?{sure}"
