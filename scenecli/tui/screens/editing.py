"""The keys that change a photo, wherever it shows: label, remove and undo."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Static

from scenecli import command_line
from scenecli.errors import SceneError, nearest_name
from scenecli.label_sets import NO_LABELS, as_cell, names_in
from scenecli.results.datasets import Label, Standing
from scenecli.sources.label_cells import names_meant
from scenecli.sources.labels import class_key, clean_label, natural_order
from scenecli.tui.edits import Step, label_cell, verdict
from scenecli.tui.screens.dialogs import Choice, Confirm, Picker
from scenecli.tui.screens.page import Page
from scenecli.tui.widgets.photo import Tile
from scenecli.views.text import plain
from scenecli.wording import short_path

FLATTERS = "Changing test photos where a model disagrees with them makes its score look better than it is."


@dataclass(frozen=True)
class Scope:
    """What the keys work with on a screen, and on those that they open from it."""

    dataset: str | None
    # The run that explains a photo, and whose features find similar ones.
    run: int | None
    # Where to look for photos, in place of the dataset.
    folder: str | None = None


class ClassPicker(Picker[str]):
    """A name that is no class can become one, but a class that it nearly spells is offered first."""

    def __init__(self, title: str, choices: Sequence[Choice[str]], current: str | None, caution: str) -> None:
        super().__init__(title, choices, current)
        self.caution = caution

    def parts(self) -> Sequence[Widget]:
        return [*([Static(plain(self.caution, "yellow"))] if self.caution else []), *super().parts()]

    def matches(self, typed: str) -> list[Choice[str]]:
        name = clean_label(typed)
        found = super().matches(name)
        if not name or any(class_key(choice.name) == class_key(name) for choice in found):
            return found
        # With a semicolon it may be several labels.
        parts = [part.strip() for part in name.split(";")]
        if not found and (meant := list(map(self._meant, parts))) != parts:
            found = [Choice(near := ";".join(meant), near, "did you mean this?")]
        return [*found, Choice(name, name, "as typed" if ";" in name else "a new class")]

    def _meant(self, part: str) -> str:
        classes = [choice.name for choice in self.choices]
        return part if class_key(part) in map(class_key, classes) else nearest_name(part, classes) or part


class EditingPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("L", "relabel", "label", tooltip="give the photo another label"),
        Binding("D,delete", "remove", "remove", tooltip="take it out of the dataset; its file stays"),
        Binding("u", "undo", "undo", tooltip="undo the last label or removal"),
    ]

    @property
    def tile(self) -> Tile | None:
        """The photo that the keys act on."""
        raise NotImplementedError

    @property
    def scope(self) -> Scope:
        runs = [run for run in self.app.snapshot.runs if run.dataset == self.app.dataset_name and run.dataset]
        adviser = self.app.project.adviser(runs)
        return Scope(self.app.dataset_name, adviser.run if adviser else None)

    def edited(self, said: str, done: bool) -> None:
        """After each change. The photo is not `done` with while more labels may be put on it."""
        self.notify(f"{said} Press u to undo.")

    def undone(self, step: Step) -> None:
        """After `u`."""

    def chosen_tile(self) -> Tile:
        if (tile := self.tile) is None:
            raise SceneError("There is no photo here yet.")
        return tile

    def standing(self) -> Standing:
        """Of the photo that the keys act on, which must be one that they can change."""
        tile = self.chosen_tile()
        photo, name = self.app.edits.standings([tile.path], self.scope.dataset).get(tile.path), _name(tile.path)
        if photo is None and not os.path.exists(tile.path):
            raise SceneError(f"{name} has been moved or renamed since this list was made. Make the list again.")
        if photo is None:
            raise SceneError(
                f"{name} is in no dataset, so there is nothing to change. To label it, first add its folder: "
                "press 6, and then A."
            )
        if tile.hash not in (None, photo.hash):
            raise SceneError(f"{name} has changed since this list was made. Find it again in Photos: press 4.")
        if photo.removed:
            quoted, flag = command_line.quote(short_path(photo.path)), command_line.dataset_flag(photo.dataset)
            raise SceneError(f"{name} is removed. Press u, or run `scene rm image {quoted} --restore{flag}`.")
        return photo

    def is_multi_label(self, photo: Standing) -> bool:
        return any(each.multi_label for each in self.app.snapshot.datasets if each.dataset == photo.dataset)

    def classes_for(self, photo: Standing) -> list[str]:
        """With any that is so new that the snapshot lacks it."""
        known = {name for each in self.app.snapshot.datasets if each.dataset == photo.dataset for name in each.classes}
        recent = (each for each in self.app.edits.decided().values() if each.dataset == photo.dataset)
        return natural_order(known.union(*(names_in(each.label) for each in recent)))

    def action_relabel(self) -> None:
        photo = self.standing()
        own, several = names_in(photo.label), self.is_multi_label(photo)
        mark = "✓ Enter takes it off" if several else "✓ its label now"
        choices = [Choice(name, name, mark if name in own else "") for name in self.classes_for(photo)]
        picker = ClassPicker(
            f"Label of {_name(photo.path)} in {photo.dataset}" + (f", {photo.split}" if photo.split else ""),
            [*choices, Choice(NO_LABELS, NO_LABELS)] if several else choices,
            current=next(iter(own), None),
            caution=f"{_as_tested(photo)} {FLATTERS}" if photo.tested else "",
        )
        self.app.ask(picker, lambda name: self.choose_class(photo, name))

    def choose_class(self, photo: Standing, name: str) -> None:
        """Where a photo can have several labels, this puts one on or takes it off."""
        if not self.is_multi_label(photo):
            self.give_label(photo, name)
        elif name == NO_LABELS:
            self.give_label(photo, [])
        else:
            known = {class_key(each): each for each in self.classes_for(photo)}
            named = {known.get(class_key(each), each) for each in names_meant(name, known.keys())}
            self.give_label(photo, natural_order(set(names_in(photo.label)) ^ named), done=False)

    def give_label(self, photo: Standing, label: Label, suggested: bool = False, done: bool = True) -> None:
        said = f"{_name(photo.path)}: {label_cell(photo.label)} → {as_cell(label)}."
        self.app.edits.relabel([photo], {photo.path: label}, suggested, said)
        self.edited(said, done)

    def action_remove(self, twin: Standing | None = None) -> None:
        """With a `twin`, only if that copy is still in the dataset."""
        photo = self.standing()
        said = f"Removed {_name(photo.path)} from {photo.dataset}; its file stays."

        def remove() -> None:
            self.app.edits.remove([photo], said, {photo.path: twin.path} if twin else None)
            self.edited(said, done=True)

        if photo.split == "test":
            self.confirm_if_tested(photo, f"Remove it from {photo.dataset}?", remove)
        else:
            remove()

    def confirm_if_tested(self, photo: Standing, question: str, act: Callable[[], object]) -> None:
        if photo.tested:
            self.app.ask(Confirm("A test photo", f"{_as_tested(photo)} {FLATTERS}", "", question), lambda _: act())
        else:
            act()

    def action_undo(self) -> None:
        self.undone(self.app.edits.undo())


def marked(tile: Tile, photo: Standing | None) -> Tile:
    """The tile, saying so if its photo has been removed, or has another label than it was listed with."""
    if photo is None or tile.hash not in (None, photo.hash):
        return tile
    if photo.removed:
        return tile._replace(caption=verdict(photo), about=f"✗ removed from {photo.dataset}", wrong=False)
    if (label := label_cell(photo.label)) != tile.label:
        return tile._replace(caption=verdict(photo), about=f"✓ now {label}; was {tile.about}", wrong=False)
    return tile


def _as_tested(photo: Standing) -> str:
    copy = "" if photo.split == "test" else "a copy of "
    return f"{_name(photo.path)} is {copy}a test photo."


def _name(path: str) -> str:
    return os.path.basename(path)
