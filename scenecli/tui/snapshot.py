"""What the store holds, read again only as far as it may have changed."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

from scenecli.project import Project
from scenecli.results.datasets import DatasetSummary
from scenecli.results.runs import RunSummary
from store.jobs import Job

# A live job writes several times a second. Meanwhile the long lists are read this often, and when a job starts or ends.
LIST_SECONDS = 3


@dataclass(frozen=True)
class Snapshot:
    datasets: list[DatasetSummary] = field(default_factory=list)
    runs: list[RunSummary] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    # Of the networks that are training, or else of the one that the last job trained, by run.
    epochs: dict[int, list[dict[str, Any]]] = field(default_factory=dict)
    # The store's version when the lists were read, and the time.
    version: int | None = None
    listed: float = 0.0
    # A new job is shown at once, and the long lists are left for the next look.
    lists_due: bool = False


def take(project: Project, last: Snapshot) -> Snapshot:
    version = project.version()
    if version == last.version and not live(last.jobs):
        return last
    if version is None:
        # The store was deleted. A new one in its place must be opened anew.
        project.close()
    jobs = project.jobs()
    new = replace(last, jobs=jobs, lists_due=False)
    if last.version is not None and not last.lists_due and _only_started(jobs, last.jobs):
        return replace(new, lists_due=True)
    due = last.lists_due or time.monotonic() - last.listed > LIST_SECONDS
    if due or not live(jobs) or _outline(jobs) != _outline(last.jobs):
        datasets, runs = project.datasets(), project.runs(expand=True)
        # An equal list keeps its identity, which is how screens know that they have nothing to redraw.
        datasets, runs = (
            last.datasets if datasets == last.datasets else datasets,
            last.runs if runs == last.runs else runs,
        )
        new = replace(new, datasets=datasets, runs=runs, version=version, listed=time.monotonic())
    training = [job.run_id for job in live(jobs) or jobs[:1] if job.run_id is not None]
    return replace(new, epochs={run: epochs for run in training if (epochs := project.show(run).epochs)})


def live(jobs: list[Job]) -> list[Job]:
    return [job for job in jobs if job.status == "running"]


def _only_started(jobs: list[Job], before: list[Job]) -> bool:
    news = set(_outline(jobs)) - set(_outline(before))
    return {status for _, status in news} == {"running"}


def _outline(jobs: list[Job]) -> list[tuple[int, str]]:
    return [(job.id, job.status) for job in jobs]
