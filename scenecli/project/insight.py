"""Checking and improving the photos, their labels and the model."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from scenecli.errors import SceneError, UsageError
from scenecli.project.datasets import checked_split
from scenecli.project.workspace import PathLike, RunName, Workspace
from scenecli.recipe import resolve
from scenecli.results.auditing import Audit
from scenecli.results.labelling import Labelled, Suggestion
from store import runs
from store.datasets import Dataset

if TYPE_CHECKING:
    from scenecli.jobs.lens import Lens

MOST_SUGGESTIONS = 1000


class Insight(Workspace):
    def label(
        self, paths: PathLike | Iterable[PathLike], label: str, *, dataset: str | None = None, suggested: bool = False
    ) -> Labelled:
        """Give photos, or the photos under folders, a label. `suggested` records that a model proposed it."""
        from scenecli.jobs.label import set_label

        named = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        origin = "suggested" if suggested else "user"
        return set_label(self._store(), self._dataset(dataset), named, label, origin, self.progress)

    def merge_classes(self, classes: str | Iterable[str], into: str, *, dataset: str | None = None) -> Labelled:
        """Rename classes to `into`, which may exist or be new. Later photos of theirs follow."""
        from scenecli.jobs.label import merge

        old = [classes] if isinstance(classes, str) else list(classes)
        return merge(self._store(), self._dataset(dataset), old, into)

    def undo_label(self, *, dataset: str | None = None) -> Labelled:
        """Take back the dataset's latest `label` or `merge_classes`. Call it again for the one before."""
        from scenecli.jobs.label import undo

        return undo(self._store(), self._dataset(dataset))

    def suggest(
        self, count: int, *, run: RunName | None = None, dataset: str | None = None, method: str | None = None
    ) -> list[Suggestion]:
        """The unlabelled photos most worth labelling, each with the model's guess if there is a model yet."""
        from scenecli.jobs.add import refresh
        from scenecli.jobs.selection import present_photos
        from scenecli.jobs.suggest import pool_of, suggest

        if not 1 <= count <= MOST_SUGGESTIONS:
            raise UsageError(f"Ask for 1 to {MOST_SUGGESTIONS:,} suggestions, not {count}.")
        found = self._dataset(dataset)
        with self._job("suggest", found.name) as job:
            if not (pool := pool_of(present_photos(job, refresh(job, found)))):
                job.note(
                    f"Every photo of {found.name} has a label. "
                    f"Bring more with `scene add FOLDER --unlabelled --dataset {found.name}`."
                )
                return []
            return suggest(job, self._lens(run, method, found), pool, count)

    def audit(
        self,
        *,
        dataset: str | None = None,
        run: RunName | None = None,
        method: str | None = None,
        split: str | None = None,
    ) -> Audit:
        """Copies, leaks, doubtful labels, outliers and imbalance, in a dataset or in one split of it."""
        from scenecli.jobs.add import refresh
        from scenecli.jobs.audit import audit
        from scenecli.jobs.selection import present_photos

        split, found = checked_split(split), self._dataset(dataset)
        with self._job("audit", found.name) as job:
            photos = [photo for photo in present_photos(job, refresh(job, found)) if split in (None, photo.split)]
            if not photos:
                raise SceneError(f"{found.name} has no {split} photos. Leave out --split.")
            return audit(job, found.name, self._lens(run, method, found), photos)

    def _lens(self, run: RunName | None, method: str | None, dataset: Dataset | None) -> "Lens":
        """The features of the run or method that is named; else of the latest run; else of the default method."""
        from scenecli.jobs.lens import Lens

        if run is not None and method is not None:
            raise UsageError("Give --run or --method, not both.")
        if run is None and method is None and self.exists:
            latest = runs.latest(self._store(), dataset.id if dataset else None, imports=True)
            run = self.pinned_run or (latest.id if latest else None)
        if run is None:
            lens = Lens.of_recipe(resolve(self.config, method), self.runtime, self.progress)
        else:
            lens = Lens.of_model(self._model(self._run(run)), self.progress)
        where = f"Dataset {dataset.name}, by" if dataset else "By"
        self.progress.note(f"{where} the features of " + (f"run {lens.run}: " if lens.run else "") + lens.method)
        return lens
