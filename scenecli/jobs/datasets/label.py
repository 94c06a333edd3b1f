"""Set, merge and undo labels. They live in the store, and no photo is moved or changed."""

import os
from collections.abc import Iterable, Sequence

from scenecli.documents.spreadsheet import csv_lines
from scenecli.errors import SceneError, UsageError
from scenecli.files import output_path, replacing
from scenecli.jobs.arguments import PathLike
from scenecli.jobs.datasets.editing import editing, photos_at, with_splits
from scenecli.progress import Progress
from scenecli.results.datasets import ExportedLabels, LabelChange, Labelled
from scenecli.sources.labels import class_key, class_named, clean_label
from scenecli.wording import some
from store import datasets, images, labels
from store.database import Store
from store.datasets import Dataset
from store.images import Photo

EXPORT_COLUMNS = ("path", "label", "split", "group", "label_origin")


def set_label(
    store: Store, dataset: Dataset, paths: Sequence[str], label: str, origin: str, progress: Progress
) -> Labelled:
    """A folder stands for the dataset's photos under it."""
    with editing(store):
        photos = images.find(store, dataset.id, state=None)
        named, classes = _named(photos, paths, dataset), _classes(photos)
        name = classes.get(class_key(label)) or _checked(label)
        if class_key(name) not in classes:
            progress.note(f"{name} is a new class.")
        # Typing the label that a model suggested makes it the user's own.
        vouched = {photo.id for photo in named if photo.label_origin == "suggested" and origin == "user"}
        edited = [p._replace(label=name, label_origin=origin) for p in named if p.label != name or p.id in vouched]
        return _save(store, dataset, photos, edited, len(named) - len(edited))


def merge(store: Store, dataset: Dataset, old: Sequence[str], into: str) -> Labelled:
    """Labels that came from the source become `merged`, from which `add` learns what their folder now means."""
    with editing(store):
        photos = images.find(store, dataset.id, state=None)
        classes = _classes(photos)
        keys = {class_key(class_named(name, classes.values())) for name in old}
        # A class that is merged into itself takes the new spelling.
        name = _checked(into) if class_key(into) in keys else classes.get(class_key(into)) or _checked(into)
        edited = [
            photo._replace(label=name, label_origin="merged" if photo.label_origin == "source" else photo.label_origin)
            for photo in photos
            if photo.label and photo.label != name and class_key(photo.label) in keys
        ]
        return _save(store, dataset, photos, edited)


def undo(store: Store, dataset: Dataset) -> Labelled:
    """Take back the newest batch. A photo that its source has relabelled since stays as it is."""
    with editing(store):
        if (last := labels.last_batch(store, dataset.id)) is None:
            raise SceneError(f"No label of {dataset.name} was set with `scene label`, so there is nothing to undo.")
        photos = {photo.id: photo for photo in images.find(store, dataset.id, state=None)}
        edits = {
            edit.image_id: edit
            for edit in last[1]
            if photos[edit.image_id].label_origin != "source" and photos[edit.image_id].label == edit.new_label
        }
        # Photos that arrived after a merge followed it, and follow its undoing too.
        merges = {_merged_from(photos[key]): edit for key, edit in edits.items() if _merged_from(photos[key])}
        restored = [
            photo._replace(
                label=edit.old_label,
                label_origin=edit.old_origin,
                split=photo.split if edit.old_label else photo.source_split,
            )
            for photo in photos.values()
            if (edit := edits.get(photo.id) or merges.get(_merged_from(photo)))
        ]
        labels.undo(store, last[0], restored)
    return Labelled(dataset.name, [_change(photos[photo.id], photo) for photo in restored])


def _merged_from(photo: Photo) -> str | None:
    return class_key(photo.source_label or "") if photo.label_origin == "merged" else None


def _save(store: Store, dataset: Dataset, photos: list[Photo], edited: list[Photo], unchanged: int = 0) -> Labelled:
    new = {photo.id: photo for photo in edited}
    after = with_splits([new.get(photo.id, photo) for photo in photos], dataset)
    pairs = [(old, photo) for old, photo in zip(photos, after, strict=True) if photo.id in new]
    edits = [labels.Edit(old.id, old.label, old.label_origin, photo.label) for old, photo in pairs]
    labels.save(store, edits, [photo for _, photo in pairs])
    return Labelled(dataset.name, [_change(*pair) for pair in pairs], unchanged)


def _change(old: Photo, new: Photo) -> LabelChange:
    return LabelChange(new.path, new.hash, old.label, new.label, new.split)


def _classes(photos: Iterable[Photo]) -> dict[str, str]:
    return {class_key(name): name for name in {photo.label for photo in photos if photo.state != "removed"} if name}


def _checked(label: str) -> str:
    if not (name := clean_label(label)):
        raise UsageError("A class needs a name.")
    return name


def _named(photos: Sequence[Photo], paths: Sequence[str], dataset: Dataset) -> list[Photo]:
    found, strangers = photos_at([photo for photo in photos if photo.state != "removed"], paths)
    if strangers:
        raise SceneError(
            f"Not among the photos of {dataset.name}: {some(strangers)}. Name another with --dataset, "
            f"or first run `scene add FOLDER --unlabelled --dataset {dataset.name}`."
        )
    return found


def export_labels(store: Store, found: Dataset, file: PathLike) -> ExportedLabels:
    path = output_path(file, ".csv")
    for each in datasets.list_all(store):
        if any(os.path.realpath(source.path) == os.path.realpath(path) for source in each.sources):
            raise UsageError(f"{os.fspath(file)} is a source of {each.name}. Export to another file.")
    if not (photos := [photo for photo in images.find(store, found.id) if photo.label]):
        raise SceneError(f"No photo of {found.name} has a label yet. Begin with `scene label --suggest 20`.")
    # Paths below the file's own folder are relative, so that the list can move with the photos.
    beside = os.path.join(os.path.realpath(path.parent), "")
    rows = (photo._asdict() | {"path": photo.path.removeprefix(beside), "group": photo.group_name} for photo in photos)
    with replacing(path) as output:
        output.writelines(line.encode(errors="surrogateescape") for line in csv_lines(rows, EXPORT_COLUMNS))
    return ExportedLabels(found.name, str(path), len(photos))
