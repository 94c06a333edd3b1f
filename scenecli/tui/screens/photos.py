"""A dataset's photos, by class, split or mistake."""

import os
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from scenecli.errors import SceneError, UsageError
from scenecli.results.datasets import SPLITS, DatasetSummary, ImageRow
from scenecli.results.label_sets import AnyEvaluation
from scenecli.results.runs import RunDetail
from scenecli.tui.edits import label_cell
from scenecli.tui.scoring import evaluate
from scenecli.tui.screens.dialogs import Choice, Picker
from scenecli.tui.screens.editing import Scope, marked
from scenecli.tui.screens.gallery import GridPage, with_marks
from scenecli.tui.widgets.bars import KeyLine, hint
from scenecli.tui.widgets.listing import Column, Listing
from scenecli.tui.widgets.photo import Tile
from scenecli.tui.widgets.photo_grid import Album
from scenecli.views.text import plain

EVERY_CLASS = "All classes"


class Photos(GridPage):
    HELP = """The dataset's photos, drawn from the store, so they show even when their drive is away. Mistakes are those
        of the latest run, each captioned true → predicted."""
    AUTO_FOCUS = "#grid"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right_square_bracket", "step(1)", "next class", show=False),
        Binding("left_square_bracket", "step(-1)", "previous class", show=False),
        Binding("c", "choose_class", "choose a class", show=False),
        Binding("s", "next_split", "next split", show=False),
        Binding("m", "mistakes", "only mistakes, or all", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.label: str | None = None
        self.split: str | None = None
        # While only its mistakes are shown.
        self.evaluation: AnyEvaluation | None = None
        self.filters = KeyLine(id="headline")
        columns: list[Column[tuple[str | None, int]]] = [
            Column("", lambda row: row[0] or plain(EVERY_CLASS, "bold")),
            Column(">", lambda row: row[1]),
        ]
        self.sidebar = Listing(columns, key=lambda row: row[0], id="sidebar", title="Classes")

    def body(self) -> ComposeResult:
        yield self.filters
        yield Horizontal(self.sidebar, self.grid, self.grid.preview)

    @property
    def scope(self) -> Scope:
        return Scope(self.app.dataset_name, self.evaluation.run) if self.evaluation else super().scope

    def sync(self) -> None:
        if (dataset := self.app.dataset) is None:
            self.grid.fill(Album.of([]), "No photos yet. Press 2, and choose some.")
            return
        if self.changed("dataset", dataset.dataset):
            self.split = self.evaluation = None
        counts = self._counts(dataset)
        self.label = self.label if self.label in counts else None
        versions = self.app.edits.version, self.app.snapshot.version
        if not self.changed("photos", dataset, self.label, self.split, self.evaluation, versions):
            return
        self.sidebar.fill(list(counts.items()))
        self.sidebar.go_to(self.label)
        project, edits = self.app.project, self.app.edits
        label, split, scored = self.label, self.split, self.evaluation

        def fetch(offset: int, limit: int) -> list[Tile]:
            coming = edits.unwritten()
            try:
                rows = project.images(dataset=dataset.dataset, label=label, split=split, limit=limit, offset=offset)
            except UsageError:
                # The class has just lost its last photo.
                return []
            return [marked(_tile(row, by_class=label is None), coming.get(row.path)) for row in rows]

        def album() -> Album:
            if scored is None:
                return Album(counts[label], fetch)
            mistakes = project.mistakes(scored.run, true=label, rescan=False)
            return with_marks([*map(Tile.of_prediction, mistakes)], edits, dataset.dataset)

        self.load((dataset.dataset, label, split, scored), album)
        self.grid.border_title = plain(f"Mistakes of run {scored.run}" if scored else dataset.dataset)
        states = {"c": ("class", label), "s": ("split", scored.split if scored else split)}
        hints = [hint(key, plain(f"{name}: ") + plain(value or "all", "bold")) for key, (name, value) in states.items()]
        hints.append(hint("m", plain("mistakes: ") + plain("only" if scored else "no", "bold")))
        self.filters.update(Text("   ").join(hints))

    def _counts(self, dataset: DatasetSummary) -> dict[str | None, int]:
        """The photos that the other filters let through, by class, after the total."""
        if (scored := self.evaluation) is not None:
            wrong, missed = scored.mistakes_by_class()
            return dict(zip([None, *scored.classes], [wrong, *missed], strict=True))
        by_class: dict[str | None, int] = {
            name: row[self.split] if self.split else sum(row.values()) for name, row in dataset.counts.items()
        }
        return {None: dataset.splits[self.split] if self.split else dataset.images, **by_class}

    def narrow_to(self, label: str | None) -> None:
        self.label = label
        self.catch_up()

    @on(Listing.Moved, "#sidebar")
    def class_moved(self) -> None:
        self.narrow_to(self.sidebar.current and self.sidebar.current[0])

    @on(Listing.Chosen, "#sidebar")
    def class_chosen(self) -> None:
        self.grid.focus()

    def action_step(self, by: int) -> None:
        if rows := self.sidebar.rows:
            self.narrow_to(rows[(self.sidebar.cursor + by) % len(rows)][0])

    def action_choose_class(self) -> None:
        choices = [Choice(name or "", name or EVERY_CLASS, f"{count:,}") for name, count in self.sidebar.rows]
        picker = Picker("Class", choices, self.label or "")
        self.app.ask(picker, lambda name: self.narrow_to(name or None))

    def action_next_split(self) -> None:
        if (dataset := self.app.dataset) is not None:
            splits = [None, *(split for split in SPLITS if dataset.splits[split] or split == self.split)]
            self.split, self.evaluation = splits[(splits.index(self.split) + 1) % len(splits)], None
            self.sync()

    def action_mistakes(self) -> None:
        if (dataset := self.app.dataset) is None:
            raise SceneError("There is no run yet. Press 2 to train one.")

        def show(evaluation: AnyEvaluation | None) -> None:
            if self.app.dataset_name == dataset.dataset:
                self.evaluation = evaluation
                self.catch_up()

        def found(run: RunDetail) -> None:
            if (evaluation := run.own_evaluation) is None:
                self.notify(f"Evaluating run {run.run} first.")
                evaluate(self.app, run.run, show)
            else:
                show(evaluation)

        if self.evaluation is None:
            self.app.read(self, lambda: self.app.project.show(dataset=dataset.dataset), found, "run")
        else:
            show(None)


def _tile(row: ImageRow, by_class: bool) -> Tile:
    label = label_cell(row.label)
    about = f"{label}, {row.split}" if row.split else label
    return Tile(row.path, row.hash, label if by_class else os.path.basename(row.path), about, label=label)
