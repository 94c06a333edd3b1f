"""Set, merge and undo labels. They live in the store, and no photo is moved or changed."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from scenecli.command_line import dataset_flag
from scenecli.documents.spreadsheet import csv_lines, with_label_sets
from scenecli.errors import SceneError, UsageError, nearest_name
from scenecli.jobs.arguments import PathLike
from scenecli.jobs.datasets.absence import how_to_reconnect
from scenecli.jobs.datasets.add import refresh
from scenecli.jobs.datasets.editing import editing, photos_at, save_changes
from scenecli.jobs.datasets.facts import derived
from scenecli.jobs.datasets.kinds import how_to_allow_several
from scenecli.jobs.datasets.undo import in_present_kind, merges_before, photos_before
from scenecli.jobs.workspace import Workspace
from scenecli.label_sets import for_results, joined, members, names_of
from scenecli.outputs import output_path, writing_output
from scenecli.paths import real_path
from scenecli.progress import Progress
from scenecli.results.datasets import ExportedLabels, LabelChange, Labelled
from scenecli.sources.label_cells import names_meant
from scenecli.sources.labels import class_key, class_named, clean_label
from scenecli.wording import some
from store import datasets, images, labels
from store.database import Store
from store.datasets import Dataset
from store.images import Photo
from store.labels import Edit

Change = Literal["set", "add", "remove"]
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

    def set(self, paths: Sequence[str], given: str | Sequence[str], suggested: bool, change: Change) -> Labelled:
        """A folder stands for the dataset's photos under it. Copies are one picture, and get the label together."""
        named, names = self._named(paths), self._names(given, change)
        return self._set(named, {photo.hash: names for photo in named}, suggested, change)

    def set_each(self, given: Mapping[str, str | Sequence[str]], suggested: bool) -> Labelled:
        """Each path gets its own label, and all of it is one change."""
        paths = defaultdict(list)
        for path, label in given.items():
            paths[label if isinstance(label, str) else tuple(label)].append(path)
        named: list[Photo] = []
        pictures: dict[str, list[str]] = {}
        for label, own in paths.items():
            photos, names = self._named(own), self._names(label, "set")
            named += photos
            pictures |= {photo.hash: names for photo in photos}
        return self._set(named, pictures, suggested, "set")

    def _set(self, named: list[Photo], pictures: Mapping[str, list[str]], suggested: bool, change: Change) -> Labelled:
        def labelled(photo: Photo) -> Photo:
            if (names := pictures.get(photo.hash)) is None:
                return photo
            label = _changed(photo.label, names, change) if self.dataset.multi_label else names[0]
            # Adding a label to a guess, or taking one off, says nothing of the others.
            guessed = suggested or (photo.guessed and change != "set")
            if photo.label == label and (guessed or change != "set"):
                return photo
            if guessed and not (photo.own_label or photo.source_label):
                return photo._replace(guess=label)
            return photo._replace(own_label=label, accepted=guessed)

        done = self._save(list(map(labelled, self.photos)), self.dataset.merges, "label")
        changed = {each.path for each in done.changes}
        return replace(done, unchanged=sum(photo.path not in changed for photo in named if photo.state != "copy"))

    def _names(self, given: str | Sequence[str], change: Change) -> list[str]:
        """As the dataset spells them. A new one is announced."""
        classes = self._classes()
        if isinstance(given, str):
            given = names_meant(_checked(given), classes.keys()) if self.dataset.multi_label else [given]
        if not self.dataset.multi_label and (len(given) != 1 or change != "set"):
            raise UsageError(how_to_allow_several(self.dataset))
        if change == "remove":
            return [class_named(name, classes.values()) for name in given]
        names = [classes.get(class_key(name)) or _checked(name) for name in given]
        for name in names:
            if class_key(name) not in classes:
                self.progress.note(f"{name} is a new class.")
        return names

    def merge(self, old: Sequence[str], into: str) -> Labelled:
        classes = self._classes()
        keys = {class_key(class_named(name, classes.values())) for name in old}
        # A class that is merged into itself takes the new spelling.
        name = _checked(into) if class_key(into) in keys else classes.get(class_key(into)) or _checked(into)
        if self.dataset.multi_label:
            return self._merge_in_sets(keys, name)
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

    def _merge_in_sets(self, keys: Set[str], into: str) -> Labelled:
        def merged(label: str | None) -> str | None:
            return label and joined(into if class_key(name) in keys else name for name in members(label))

        old = self.dataset.merges
        said = {class_key(name) for photo in self.photos for name in names_of(photo.source_label, True)}
        changed = {key: into for key in said if class_key(old.get(key, key)) in keys}
        after = [
            photo._replace(own_label=merged(photo.own_label))
            if photo.own_label
            else photo
            if photo.source_label
            else photo._replace(guess=merged(photo.guess))
            for photo in self.photos
        ]
        return self._save(after, old | changed, "merge", old_merges={key: old.get(key) for key in changed})

    def undo(self, only_of: float | None = None) -> Labelled:
        """A change that is not the latest is taken back only for the photos that no later one has touched."""
        if (batch := labels.last_batch(self.store, self.dataset.id, only_of)) is None:
            if only_of is not None:
                raise SceneError("That change has already been undone.")
            raise SceneError(f"No label of {self.dataset.name} has been changed, so there is nothing to undo.")
        edits = labels.edits_in(self.store, batch)
        later = labels.pictures_edited_after(self.store, self.dataset.id, batch)
        if later and edits[0].kind != "label":
            raise SceneError(
                f"The labels of {self.dataset.name} have changed since that merge, so nothing was undone. "
                f"`scene label --undo{dataset_flag(self.dataset.name)}` takes changes back, the latest first."
            )
        merges = merges_before(edits, self.photos, self.dataset)
        superseded = {photo.id for photo in self.photos if photo.hash in later}
        edits = [edit for edit in edits if edit.image_id not in superseded]
        if batch.multi_label != self.dataset.multi_label:
            edits = in_present_kind(edits, self.photos, self.dataset)
        return self._save(photos_before(edits, self.photos, self.dataset), merges, undone=batch.number)

    def _save(
        self,
        after: list[Photo],
        merges: dict[str, str],
        kind: str = "",
        undone: int | None = None,
        old_merges: dict[str, str | None] | None = None,
    ) -> Labelled:
        dataset, merged = replace(self.dataset, merges=merges), merges != self.dataset.merges
        pairs = [
            (old, derived(new, dataset) if new is not old or (merged and new.source_label) else new)
            for old, new in zip(self.photos, after, strict=True)
        ]
        edits = [
            Edit(old.id, kind, old.label, old.label_origin, new.label, old_merges)
            for old, new in pairs
            if kind and old != new
        ]
        after = [new for _, new in pairs]
        saved = save_changes(self.store, dataset, self.photos, after, self.progress, edits, undone)
        shown = partial(for_results, multi_label=dataset.multi_label)
        changes = [
            LabelChange(new.path, new.hash, shown(old.label), shown(new.label), new.split)
            for old, new in saved.changes
            if old and new.state not in ("replaced", "copy") and _differ(old, new)
        ]
        batch = labels.last_batch(self.store, dataset.id) if edits else None
        near = self._near_classes(after) if edits else {}
        return Labelled(dataset.name, changes, stamp=batch.stamp if batch else None, near_classes=near)

    def _near_classes(self, after: list[Photo]) -> dict[str, str]:
        """A class that the change emptied is not offered, since that is how one is renamed."""
        before, now = self._classes(), replace(self, photos=after)._classes()
        older = sorted(now[key] for key in now.keys() & before.keys())
        new = sorted(now[key] for key in now.keys() - before.keys())
        return {name: near for name in new if (near := nearest_name(name, older))}

    def _classes(self) -> dict[str, str]:
        labels = {photo.label for photo in self.photos if photo.in_dataset}
        return {class_key(name): name for label in labels for name in names_of(label, self.dataset.multi_label)}

    def _named(self, paths: Sequence[str]) -> list[Photo]:
        found, strangers = photos_at([photo for photo in self.photos if photo.in_dataset], paths)
        if strangers:
            raise SceneError(
                f"Not among the photos of {self.dataset.name}: {some(strangers)}. Name another with --dataset, "
                f"or first run `scene add FOLDER --unlabelled{dataset_flag(self.dataset.name)}`."
            )
        return found


def _changed(label: str | None, names: Sequence[str], change: Change) -> str | None:
    if change == "remove":
        return label and joined(set(members(label)) - set(names))
    return joined([*names, *names_of(label if change == "add" else None, multi_label=True)])


def _differ(old: Photo, new: Photo) -> bool:
    return (old.label, old.guessed) != (new.label, new.guessed)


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
    written = {each.id for each in photos}
    left_out = sum(each.id not in written for each in every if each.label and each.state == "missing")
    if left_out and not photos:
        raise SceneError(f"Every labelled photo of {found.name} is missing from the disk. {how_to_reconnect(found)}.")
    if not photos:
        begin = f"Begin with `scene label --suggest 20{dataset_flag(found.name)}`."
        raise SceneError(f"No photo of {found.name} has a label yet. {begin}")
    # Paths below the file's own folder are relative, so that the list can move with the photos.
    beside = os.path.join(real_path(path.parent), "")
    rows = (photo._asdict() | {"path": photo.path.removeprefix(beside), "group": photo.group_name} for photo in photos)
    table = csv_lines(rows, EXPORT_COLUMNS)
    if found.multi_label:
        table = csv_lines(*with_label_sets((row | {"label": members(row["label"])} for row in rows), EXPORT_COLUMNS))
    with writing_output(path) as output:
        output.writelines(line.encode(errors="surrogateescape") for line in table)
    return ExportedLabels(found.name, str(path), len(photos), left_out)
