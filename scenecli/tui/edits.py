"""The changes that were made to photos in this dashboard. Screens show one at once, and the store follows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from scenecli.command_line import dataset_flag
from scenecli.errors import SceneError
from scenecli.label_sets import as_cell
from scenecli.results.datasets import Label, Standing

if TYPE_CHECKING:
    from scenecli.tui.project_app import ProjectApp

ByPath = dict[str, Standing]


@dataclass(eq=False)
class Step:
    """What one `u` takes back."""

    number: int
    said: str
    before: ByPath
    after: ByPath
    take_back: Callable[[Any], object]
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
        self._take(
            said,
            photos,
            after=[replace(photo, label=labels[photo.path]) for photo in photos],
            store=lambda: project.label_each(labels, dataset=dataset, suggested=suggested, rescan=False).stamp,
            take_back=lambda stamp: project.undo_label(dataset=dataset, rescan=False, only_of=stamp),
        )

    def remove(self, photos: Sequence[Standing], said: str) -> None:
        project, dataset, paths = self._app.project, photos[0].dataset, [photo.path for photo in photos]
        self._take(
            said,
            photos,
            after=[replace(photo, removed=True) for photo in photos],
            store=lambda: bool(project.remove_images(paths, dataset=dataset).images),
            take_back=lambda _: project.remove_images(paths, dataset=dataset, restore=True),
        )

    def keep(self, photo: Standing, said: str) -> None:
        """It writes nothing, but is a step, so that `u` goes back through a review in order."""
        self._take(said, [photo], after=[photo], store=lambda: False, take_back=lambda _: None)

    def undo(self) -> Step:
        if not self._steps:
            flag = dataset_flag(self._app.dataset_name)
            raise SceneError(f"There is nothing to undo here. `scene label --undo{flag}` takes back earlier labels.")
        step = self._steps.pop()
        self._write(
            step.before,
            lambda: step.receipt and step.take_back(step.receipt),
            then=lambda: self._app.notify(step.said, title="This change is undone"),
        )
        return step

    def _take(
        self,
        said: str,
        before: Sequence[Standing],
        *,
        after: Sequence[Standing],
        store: Callable[[], object],
        take_back: Callable[[Any], object],
    ) -> None:
        step = Step(self.version, said, _by_path(before), _by_path(after), take_back)

        def write() -> None:
            step.receipt = store()

        def failed() -> None:
            self._steps = [each for each in self._steps if each is not step]

        self._steps.append(step)
        self._write(step.after, write, otherwise=failed)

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


def _by_path(photos: Sequence[Standing]) -> ByPath:
    return {photo.path: photo for photo in photos}
