"""Set, merge and undo labels. They live in the store, and no photo is moved or changed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from scenecli.documents.spreadsheet import csv_lines
from scenecli.errors import SceneError, UsageError
from scenecli.jobs.arguments import PathLike
from scenecli.jobs.datasets.add import refresh
from scenecli.jobs.datasets.editing import editing, photos_at, save_changes
from scenecli.jobs.datasets.facts import derived
from scenecli.jobs.workspace import Workspace
from scenecli.outputs import output_path, writing_output
from scenecli.paths import real_path
from scenecli.progress import Progress
from scenecli.results.datasets import ExportedLabels, LabelChange, Labelled
from scenecli.sources.labels import class_key, class_named, clean_label
from scenecli.wording import some
from store import datasets, images, labels
from store.database import Store
from store.datasets import Dataset
from store.images import Photo
from store.labels import Edit

EXPORT_COLUMNS = ("path", "label", "split", "group", "label_origin")


@contextmanager
def labelling(workspace: Workspace, dataset: str | None, rescan: bool) -> Iterator["Labels"]:
    """The disk comes first, so that a label goes to the picture that is there now, and outdates earlier moves."""
    store, found = workspace.open_store(), workspace.find_dataset(dataset)
    if rescan:
        with workspace.job("label", found.name) as job:
            refresh(job, found, quietly=True)
    with editing(store):
        found = workspace.find_dataset(found.name)
        yield Labels(store, found, images.find(store, found.id, state=None), workspace.progress)


@dataclass(frozen=True)
class Labels:
    store: Store
    dataset: Dataset
    photos: list[Photo]
    progress: Progress

    def set(self, paths: Sequence[str], label: str, suggested: bool) -> Labelled:
        """A folder stands for the dataset's photos under it. Copies are one picture, and get the label together."""
        named, classes = self._named(paths), self._classes()
        name = classes.get(class_key(label)) or _checked(label)
        if class_key(name) not in classes:
            self.progress.note(f"{name} is a new class.")
        pictures = {photo.hash for photo in named}

        def labelled(photo: Photo) -> Photo:
            if photo.hash not in pictures or (suggested and photo.label == name):
                return photo
            if suggested and not (photo.own_label or photo.source_label):
                return photo._replace(guess=name)
            return photo._replace(own_label=name, accepted=suggested)

        done = self._save(list(map(labelled, self.photos)), self.dataset.merges, "label")
        changed = {change.path for change in done.changes}
        return replace(done, unchanged=sum(photo.path not in changed for photo in named))

    def merge(self, old: Sequence[str], into: str) -> Labelled:
        classes = self._classes()
        keys = {class_key(class_named(name, classes.values())) for name in old}
        # A class that is merged into itself takes the new spelling.
        name = _checked(into) if class_key(into) in keys else classes.get(class_key(into)) or _checked(into)
        merges, after = dict(self.dataset.merges), []
        for photo in self.photos:
            if class_key(photo.label or "") not in keys or photo.label == name:
                after.append(photo)
            elif photo.own_label:
                after.append(photo._replace(own_label=name))
            elif photo.source_label:
                merges[class_key(photo.source_label)] = name
                after.append(photo)
            else:
                after.append(photo._replace(guess=name))
        return self._save(after, merges, "merge")

    def undo(self) -> Labelled:
        if (last := labels.last_batch(self.store, self.dataset.id)) is None:
            raise SceneError(f"No label of {self.dataset.name} has been changed, so there is nothing to undo.")
        batch, edits = last[0], {edit.image_id: edit for edit in last[1]}
        # A copy that came later took the label too.
        by_picture = {photo.hash: edits[photo.id] for photo in self.photos if photo.id in edits}
        merges, after = dict(self.dataset.merges), []
        for photo in self.photos:
            edit = edits.get(photo.id) or by_picture.get(photo.hash)
            if edit and (edit.image_id == photo.id or (photo.own_label or photo.guess) == edit.new_label):
                photo = _restored(photo, edit, merges)
            after.append(photo)
        return self._save(after, merges, undone=batch)

    def _save(self, after: list[Photo], merges: dict[str, str], kind: str = "", undone: int | None = None) -> Labelled:
        merged = merges != self.dataset.merges
        pairs = [
            (old, derived(new, merges) if new is not old or (merged and new.source_label) else new)
            for old, new in zip(self.photos, after, strict=True)
        ]
        edits = [
            Edit(old.id, kind, old.label, old.label_origin, new.label) for old, new in pairs if kind and old != new
        ]
        dataset, after = replace(self.dataset, merges=merges), [new for _, new in pairs]
        saved = save_changes(self.store, dataset, self.photos, after, self.progress, edits, undone)
        changes = [
            LabelChange(new.path, new.hash, old.label, new.label, new.split)
            for old, new in saved.changes
            if old and new.state != "replaced" and _differ(old, new)
        ]
        return Labelled(dataset.name, changes, undoable=bool(edits))

    def _classes(self) -> dict[str, str]:
        names = {photo.label for photo in self.photos if photo.in_dataset}
        return {class_key(name): name for name in names if name}

    def _named(self, paths: Sequence[str]) -> list[Photo]:
        found, strangers = photos_at([photo for photo in self.photos if photo.in_dataset], paths)
        if strangers:
            raise SceneError(
                f"Not among the photos of {self.dataset.name}: {some(strangers)}. Name another with --dataset, "
                f"or first run `scene add FOLDER --unlabelled --dataset {self.dataset.name}`."
            )
        return found


def _differ(old: Photo, new: Photo) -> bool:
    return (old.label, old.guessed) != (new.label, new.guessed)


def _restored(photo: Photo, edit: Edit, merges: dict[str, str]) -> Photo:
    """The photo's facts as they were before the edit. Undoing a merge also changes `merges`."""
    from_source = edit.old_origin in ("source", "merged")
    if from_source and edit.kind == "merge":
        merges.pop(key := class_key(photo.source_label or ""), None)
        if edit.old_origin == "merged" and edit.old_label:
            merges[key] = edit.old_label
        return derived(photo, merges)
    if from_source and edit.kind == "label":
        return photo._replace(own_label=None, accepted=False, guess=photo.guess if edit.old_label else None)
    if edit.old_origin == "suggested" and not photo.source_label:
        return photo._replace(own_label=None, accepted=False, guess=edit.old_label)
    return photo._replace(own_label=edit.old_label, accepted=edit.old_origin == "suggested")


def _checked(label: str) -> str:
    if not (name := clean_label(label)):
        raise UsageError("A class needs a name.")
    return name


def export_labels(store: Store, found: Dataset, file: PathLike) -> ExportedLabels:
    path = output_path(file, ".csv")
    for each in datasets.list_all(store):
        if any(real_path(source.path) == real_path(path) for source in each.sources):
            raise UsageError(f"{os.fspath(file)} is a source of {each.name}. Export to another file.")
    every = images.find(store, found.id, state=None)
    # A person's label is worth keeping even while its photo is away.
    photos = [
        each
        for each in every
        if each.label
        and (each.state == "present" or (each.state == "missing" and each.own_label and not os.path.lexists(each.path)))
    ]
    if not photos:
        raise SceneError(f"No photo of {found.name} has a label yet. Begin with `scene label --suggest 20`.")
    # Paths below the file's own folder are relative, so that the list can move with the photos.
    beside = os.path.join(real_path(path.parent), "")
    rows = (photo._asdict() | {"path": photo.path.removeprefix(beside), "group": photo.group_name} for photo in photos)
    with writing_output(path) as output:
        output.writelines(line.encode(errors="surrogateescape") for line in csv_lines(rows, EXPORT_COLUMNS))
    return ExportedLabels(found.name, str(path), len(photos))
