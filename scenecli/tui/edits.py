"""The changes that were made to photos in this dashboard. Screens show one at once, and the store follows."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from scenecli.command_line import dataset_flag
from scenecli.errors import SceneError
from scenecli.label_sets import as_cell, names_in
from scenecli.results.datasets import Label, Standing
from scenecli.sources.labels import class_key
from scenecli.wording import some

if TYPE_CHECKING:
    from scenecli.tui.project_app import ProjectApp

ByPath = dict[str, Standing]
CHANGED = "Left alone, since changed elsewhere"


@dataclass(eq=False)
class Step:
    """What one `u` takes back."""

    number: int
    said: str
    before: ByPath
    after: ByPath
    # It returns the paths that it had to leave alone.
    take_back: Callable[[Any], list[str]]
    # What the store answered, which `take_back` is given. Nothing until then, or if the store had nothing to change.
    receipt: Any = None


class Edits:
    def __init__(self, app: "ProjectApp") -> None:
        self._app = app
        self._steps: list[Step] = []
        self._unwritten: list[ByPath] = []
        # It rises whenever a screen may have something new to show. It also numbers the steps.
        self.version = 0
        # By path, the version at which a photo was last changed here, or had a change undone.
        self.touched: dict[str, int] = {}

    def unwritten(self) -> ByPath:
        """How photos will stand once the store has caught up."""
        return {path: photo for photos in list(self._unwritten) for path, photo in photos.items()}

    def standings(self, paths: Sequence[str], dataset: str | None) -> ByPath:
        # Taken first, so that a write which ends meanwhile is in one or the other.
        coming = self.unwritten()
        stored = self._app.project.standings(paths, dataset=dataset)
        return {
            path: coming[path] if path in coming and coming[path].dataset == photo.dataset else photo
            for path, photo in stored.items()
        }

    def decided(self, since: int = 0) -> ByPath:
        """The photos that were changed or kept from that `version` on."""
        return {path: photo for step in list(self._steps) if step.number >= since for path, photo in step.after.items()}

    def relabel(self, photos: Sequence[Standing], labels: Mapping[str, Label], suggested: bool, said: str) -> None:
        """The `photos` are of one dataset, and their `labels` are by path."""
        project, dataset = self._app.project, photos[0].dataset

        def store(paths: list[str]) -> object:
            given = {path: labels[path] for path in paths}
            return project.label_each(given, dataset=dataset, suggested=suggested, rescan=False).stamp

        def take_back(stamp: float) -> list[str]:
            """Told by their pictures, since a file may have been renamed."""
            undone = {each.hash for each in project.undo_label(dataset=dataset, rescan=False, only_of=stamp).changes}
            relabelled = (photo for photo in photos if photo.label != labels[photo.path])
            return [photo.path for photo in relabelled if photo.hash not in undone]

        self._take(
            said,
            photos,
            after=[replace(photo, label=labels[photo.path]) for photo in photos],
            store=store,
            take_back=take_back,
        )

    def remove(self, photos: Sequence[Standing], said: str, twins: Mapping[str, str] | None = None) -> None:
        """`twins` are, by path, the copies for whose sake photos go. Without its twin, a photo stays."""
        project, dataset = self._app.project, photos[0].dataset

        def take_back(paths: list[str]) -> list[str]:
            project.remove_images(paths, dataset=dataset, restore=True)
            return []

        self._take(
            said,
            photos,
            after=[replace(photo, removed=True) for photo in photos],
            store=lambda paths: project.remove_images(paths, dataset=dataset).images and paths,
            take_back=take_back,
            twins=twins,
        )

    def keep(self, photo: Standing, said: str) -> None:
        """It writes nothing, but is a step, so that `u` goes back through a review in order."""
        self._take(said, [photo], after=[photo], store=lambda _: False, take_back=lambda _: [])

    def undo(self) -> Step:
        if not self._steps:
            flag = dataset_flag(self._app.dataset_name)
            raise SceneError(f"There is nothing to undo here. `scene label --undo{flag}` takes back earlier labels.")
        step = self._steps.pop()
        left: list[str] = []

        def take_back() -> None:
            if step.receipt:
                left.extend(path for path in step.take_back(step.receipt) if path in step.before)

        def tell() -> None:
            if len(left) < len(step.before):
                self._app.notify(f"Undone: {step.said}")
            self._tell_of(left, CHANGED)

        self._write(step.before, take_back, then=tell)
        return step

    def _take(
        self,
        said: str,
        before: Sequence[Standing],
        *,
        after: Sequence[Standing],
        store: Callable[[list[str]], object],
        take_back: Callable[[Any], list[str]],
        twins: Mapping[str, str] | None = None,
    ) -> None:
        """What was decided about a photo as it stood holds only if it still stands so when its turn comes."""
        step = Step(self.version, said, _by_path(before), _by_path(after), take_back)
        changed: list[str] = []
        last_copies: list[str] = []

        def write() -> None:
            self._app.project.catch_up(list(step.before), dataset=before[0].dataset)
            changed.extend(self._no_longer(step.before))
            last_copies.extend(self._without_twin(twins or {}, before[0].dataset))
            left = {*changed, *last_copies}
            paths = [path for path in step.before if path not in left]
            step.before, step.after = ({path: photos[path] for path in paths} for photos in (step.before, step.after))
            step.receipt = paths and store(paths)

        def forget() -> None:
            self._steps = [each for each in self._steps if each is not step]

        def tell() -> None:
            if not step.after:
                forget()
            elif left := len({*changed, *last_copies}):
                step.said += f" Of those, {left:,} had been left alone."
            self._tell_of(changed, CHANGED)
            self._tell_of(last_copies, "Not removed, since the copy that was to stay has gone")

        self._steps.append(step)
        self._write(step.after, write, then=tell, otherwise=forget)

    def _no_longer(self, photos: ByPath) -> list[str]:
        """The paths of those that the store has otherwise."""
        dataset = next(iter(photos.values())).dataset
        now = self._app.project.standings(list(photos), dataset=dataset)
        return [path for path, photo in photos.items() if path not in now or _state(now[path]) != _state(photo)]

    def _without_twin(self, twins: Mapping[str, str], dataset: str) -> list[str]:
        now = self._app.project.standings(list(twins.values()), dataset=dataset)
        return [
            path for path, twin in twins.items() if twin not in now or now[twin].removed or not os.path.exists(twin)
        ]

    def _tell_of(self, paths: Sequence[str], what: str) -> None:
        if paths:
            self._app.notify(f"{what}: {some([os.path.basename(path) for path in paths])}.", severity="warning")

    def _write(
        self,
        outcome: ByPath,
        work: Callable[[], object],
        then: Callable[[], object] = lambda: None,
        otherwise: Callable[[], object] = lambda: None,
    ) -> None:
        def ended(last: Callable[[], object]) -> None:
            self._unwritten.remove(outcome)
            self.touched |= dict.fromkeys(outcome, self.version)
            last()
            self._announce()

        self._unwritten.append(outcome)
        self.touched |= dict.fromkeys(outcome, self.version)
        self._app.write(work, lambda _: ended(then), lambda: ended(otherwise))
        self._announce()

    def _announce(self) -> None:
        self.version += 1
        if self._app.is_running:
            self._app.redraw()


def label_cell(label: Label | None) -> str:
    return as_cell(label) or "unlabelled"


def verdict(photo: Standing) -> str:
    return "✗ removed" if photo.removed else f"✓ {label_cell(photo.label)}"


def _state(photo: Standing) -> object:
    """Without the split, which a photo may get with its label, and however the store has spelled that."""
    names = None if photo.label is None else set(map(class_key, names_in(photo.label)))
    return photo.dataset, photo.hash, photo.removed, names


def _by_path(photos: Sequence[Standing]) -> ByPath:
    return {photo.path: photo for photo in photos}
