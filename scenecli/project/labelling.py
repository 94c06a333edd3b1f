"""Setting, merging, undoing and exporting labels."""

import os
from collections.abc import Iterable

from scenecli.errors import SceneError, UsageError
from scenecli.files import output_path, replacing
from scenecli.jobs.workspace import PathLike, Workspace
from scenecli.project.classifying import Paths, listed
from scenecli.results.datasets import ExportedLabels, Labelled
from store import datasets, images

EXPORT_COLUMNS = ("path", "label", "split", "group", "label_origin")


class Labelling(Workspace):
    def label(self, paths: Paths, label: str, *, dataset: str | None = None, suggested: bool = False) -> Labelled:
        """Give photos, or the photos under folders, a label. `suggested` records that a model proposed it."""
        from scenecli.jobs.datasets.label import set_label

        origin = "suggested" if suggested else "user"
        return set_label(self._store(), self._dataset(dataset), listed(paths), label, origin, self.progress)

    def merge_classes(self, classes: str | Iterable[str], into: str, *, dataset: str | None = None) -> Labelled:
        """Rename classes to `into`, which may exist or be new. Later photos of theirs follow."""
        from scenecli.jobs.datasets.label import merge

        return merge(self._store(), self._dataset(dataset), listed(classes), into)

    def undo_label(self, *, dataset: str | None = None) -> Labelled:
        """Take back the dataset's latest `label` or `merge_classes`. Call it again for the one before."""
        from scenecli.jobs.datasets.label import undo

        return undo(self._store(), self._dataset(dataset))

    def export_labels(self, file: PathLike, *, dataset: str | None = None) -> ExportedLabels:
        """Write the labelled photos as a CSV list that `add` takes."""
        from scenecli.documents.spreadsheet import csv_lines

        path, found = output_path(file, ".csv"), self._dataset(dataset)
        for each in datasets.list_all(self._store()):
            if any(os.path.realpath(source.path) == os.path.realpath(path) for source in each.sources):
                raise UsageError(f"{os.fspath(file)} is a source of {each.name}. Export to another file.")
        if not (photos := [photo for photo in images.find(self._store(), found.id) if photo.label]):
            raise SceneError(f"No photo of {found.name} has a label yet. Begin with `scene label --suggest 20`.")
        # Paths below the file's own folder are relative, so that the list can move with the photos.
        beside = os.path.join(os.path.realpath(path.parent), "")
        rows = (
            photo._asdict() | {"path": photo.path.removeprefix(beside), "group": photo.group_name} for photo in photos
        )
        with replacing(path) as output:
            output.writelines(line.encode(errors="surrogateescape") for line in csv_lines(rows, EXPORT_COLUMNS))
        return ExportedLabels(found.name, str(path), len(photos))
