"""Past results."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from scenecli.config import methods
from scenecli.errors import UsageError, unknown
from scenecli.jobs import lookup
from scenecli.jobs.runs import listing
from scenecli.jobs.runs import show as history
from scenecli.jobs.runs.show import train_arguments as train_arguments
from scenecli.jobs.workspace import RunName
from scenecli.project.scoring import Scores
from scenecli.results.runs import STATUSES, BestRun, RunDetail, RunSummary
from store import experiments, jobs, runs
from store.jobs import Job


class Runs(Scores):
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
        if status not in (None, *STATUSES):
            raise unknown("status", status or "", STATUSES)
        if classifier not in (None, *methods.CLASSIFIERS):
            raise unknown("classifier", classifier or "", methods.CLASSIFIERS)
        if any(count is not None and count < 1 for count in (best, limit)):
            raise UsageError("--best and --limit take a number from 1 up.")
        parts = method and methods.parts_of(method)
        first, last = listing.moment(since) if since else 0.0, listing.moment(until, end=True) if until else None
        if not self.exists:
            return []
        store = self._store()
        dataset_id = dataset and lookup.find_dataset(store, dataset).id
        every = (
            runs.of_experiment(store, lookup.find_experiment(store, experiment).id) if experiment else runs.where(store)
        )
        conditions = [listing.condition(text, every) for text in ([where] if isinstance(where, str) else where)]
        found = [
            run
            for run in every
            if (not dataset_id or run.dataset_id == dataset_id)
            and (not parts or methods.parts_of(run.method) == parts)
            and classifier in (None, run.classifier)
            and status in (None, run.status)
            and first <= run.created
            and (last is None or run.created < last)
            and all(holds(run) for holds in conditions)
        ]
        groups = {each.id: each for each in experiments.list_all(store)}
        rows = listing.summaries(found, groups, expand or experiment is not None)
        if status:
            # A row now stands for only those trials that have this status.
            rows = [replace(row, status=status) for row in rows]
        if best:
            rows = _ranked(rows)[:best]
        if sort:
            rows = listing.ordered(rows, sort)
        return (rows[::-1] if reverse else rows)[:limit]

    def best_runs(self, among: Sequence[RunSummary] | None = None) -> list[BestRun]:
        """The table of methods by datasets: for each method, classifier and dataset, the best run on validation."""
        cells = defaultdict(list)
        for row in _ranked(self.runs(expand=True) if among is None else among):
            cells[row.method, row.classifier, row.dataset].append(row)
        return [
            BestRun(method, classifier, dataset, top.run, top.validation_accuracy or 0.0, top.accuracy)
            for (method, classifier, dataset), (top, *_) in cells.items()
            if dataset
        ]

    def show(self, run: RunName | None = None, *, dataset: str | None = None) -> RunDetail:
        return history.detail_of(self._store(), self._run(run, dataset))

    def jobs(self) -> list[Job]:
        """The live and recent jobs of every process that uses this store, newest first."""
        return jobs.recent(self._store()) if self.exists else []


def _ranked(rows: Sequence[RunSummary]) -> list[RunSummary]:
    rivals = [row for row in rows if row.validation_accuracy is not None and row.experiment_kind != "repeat"]
    return listing.ordered(rivals, "validation")
