"""runs, show, tag, rename, export, import, rm, gc and status."""

import os
from collections.abc import Sequence
from dataclasses import fields
from datetime import date

from scenecli.errors import UsageError
from scenecli.jobs.arguments import PathLike, RunName
from scenecli.jobs.runs import listing
from scenecli.jobs.runs.gc import gc
from scenecli.jobs.runs.show import detail_of, summary_of
from scenecli.jobs.runs.show import train_arguments as train_arguments
from scenecli.jobs.runs.status import status
from scenecli.jobs.runs.tag import rename, tag, untag
from scenecli.jobs.workspace import Workspace
from scenecli.outputs import output_folder, output_path
from scenecli.results.runs import BestRun, Collected, Exported, Removal, RunDetail, RunSummary, Status
from scenecli.typechecks import checked_methods
from store import jobs
from store.database import beside
from store.jobs import Job


@checked_methods
class Runs(Workspace):
    def runs(
        self,
        *,
        dataset: str | None = None,
        method: str | None = None,
        classifier: str | None = None,
        status: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        where: Sequence[str] = (),
        experiment: str | None = None,
        expand: bool = False,
        best: int | None = None,
        sort: str | None = None,
        reverse: bool = False,
        limit: int | None = None,
    ) -> list[RunSummary]:
        """The runs that pass every filter, newest first. `where` holds conditions on settings, such as "C>=10".

        A sweep or repeat is one row, unless `expand` is set or `experiment` names it. `best` keeps so many, by
        validation accuracy; the draws of a repeat are not ranked, as they learned from other photos.
        """
        if any(count is not None and count < 1 for count in (best, limit)):
            raise UsageError("--best and --limit take a number from 1 up.")
        wanted = listing.Filter(dataset, method, classifier, status, since, until, where, experiment)
        rows = listing.list_runs(self, wanted, expand)
        rows = listing.ranked(rows)[:best] if best else rows
        rows = listing.ordered(rows, sort) if sort else rows
        return (rows[::-1] if reverse else rows)[:limit]

    def sorted_runs(self, rows: Sequence[RunSummary], key: str, reverse: bool = False) -> list[RunSummary]:
        """Sort rows from `runs` by a column or a setting, with the rows that lack it last."""
        return listing.ordered(rows, key, reverse)

    def leaderboard(self, among: Sequence[RunSummary]) -> list[RunSummary]:
        """Rank rows from `runs`, the best on validation first. A sweep is there by its winner."""
        return listing.leaders(among, lambda row: row.experiment or row.run)

    def adviser(self, among: Sequence[RunSummary]) -> RunSummary | None:
        """Of one dataset's rows from `runs`, the one to ask about labels: the latest that is not clearly worse than
        another on validation."""
        return listing.adviser(among)

    def best_runs(self, among: Sequence[RunSummary] | None = None) -> list[BestRun]:
        """The table of methods by datasets: for each method, classifier and dataset, the best run on validation."""
        rows = self.runs(expand=True) if among is None else among
        return [
            BestRun(**{field.name: vars(top)[field.name] for field in fields(BestRun)})
            for top in listing.leaders(rows, lambda row: (row.method, row.classifier, row.dataset))
            if top.dataset
        ]

    def show(self, run: RunName | None = None, *, dataset: str | None = None) -> RunDetail:
        """All that is stored about a run: its settings, its evaluations, and the command that trains it again."""
        return detail_of(self.open_store(), self.find_run(run, dataset))

    def jobs(self) -> list[Job]:
        """The live and recent jobs of every process that uses this store, newest first."""
        return jobs.recent(self.open_store()) if self.exists else []

    def tag(self, run: RunName, name: str) -> int:
        """Point a tag at a finished run, moving it if need be. A tagged run cannot be removed. Returns the run's id."""
        return tag(self.open_store(), self.find_run(run), name)

    def untag(self, name: str) -> int:
        """Remove a tag. Returns the id of the run that had it."""
        return untag(self.open_store(), name)

    def rename(self, run: RunName, name: str | None) -> int:
        """Give a run a name, or with None take it away. Returns the run's id."""
        return rename(self.open_store(), self.find_run(run), name)

    def export(
        self,
        run: RunName | None = None,
        file: PathLike | None = None,
        *,
        with_weights: bool = False,
        arrays: PathLike | None = None,
    ) -> Exported:
        """Write a run's model to one portable `file`, or its `arrays` to a folder of .npy files, or both.

        A `file` that ends in .onnx is written as ONNX, and checked against the model.
        """
        from scenecli.jobs.runs.export import export_arrays, export_model
        from scenecli.model.model_file import SUFFIXES

        if file is None and (arrays is None or with_weights):
            raise UsageError("Name the file to write, as in `scene export RUN model.scene`, or a folder with --arrays.")
        path = None if file is None else output_path(file, ".onnx", *SUFFIXES)
        folder = None if arrays is None else output_folder(arrays)
        found = self.find_run(run)
        model = self.load_model(found)
        written, agreement = [], None
        if folder is not None:
            with self.job("export", f"run {found.id}") as job:
                written += export_arrays(job, found, model, folder)
        if path is not None:
            if model.broken_promise:
                self.progress.note(f"Warning: {model.broken_promise}")
            if path.suffix.lower() == ".onnx":
                from scenecli.jobs.runs.export_onnx import export_onnx

                agreement = export_onnx(self.open_store(), self.progress, found, model, path)
            else:
                export_model(self.open_store(), self.progress, found, model, path, with_weights)
            written.append(path)
        size = sum(each.stat().st_size for each in written)
        return Exported(found.id, found.dataset, list(map(str, written)), size, model.classes, agreement)

    def import_(self, file: PathLike, *, name: str | None = None) -> RunSummary:
        """Bring an exported model into the store, where it becomes the latest run."""
        from scenecli.jobs.runs.export import import_model
        from scenecli.model.model_file import read_model

        self.check_name(name)
        content = read_model(file, self.runtime, beside(self.store_path.resolve(), "weights"))
        with self.job("import", os.path.basename(file), create=True) as job:
            run_id = import_model(job, content, name)
        self.pinned_run = None
        return summary_of(self.find_run(run_id))

    def remove(
        self,
        *,
        runs: Sequence[RunName] = (),
        sweeps: Sequence[str] = (),
        datasets: Sequence[str] = (),
        dry_run: bool = False,
    ) -> Removal:
        """Remove runs, whole sweeps or repeats, and datasets. A dataset's runs stay, and still classify."""
        from scenecli.jobs.runs.rm import remove

        return remove(self, runs, sweeps, datasets, dry_run)

    def remove_images(
        self, paths: Sequence[PathLike], *, dataset: str | None = None, restore: bool = False, dry_run: bool = False
    ) -> Removal:
        """Leave photos, or all under a folder, out of a dataset, however often it is added again; or `restore` them."""
        from scenecli.jobs.runs.rm import remove_images

        return remove_images(self, paths, dataset, restore, dry_run)

    def gc(self, dry_run: bool = False) -> Collected:
        """Remove the cached descriptors, vocabularies, thumbnails and checkpoints that no run, photo or job uses."""
        return gc(self.open_store(), dry_run)

    def status(self, check: bool = False) -> Status:
        """Where the store is and what it holds. `check` also reads all of it, looking for damage."""
        return status(self, check)
