"""Past results."""

import shlex
from datetime import datetime
from typing import Any

from scenecli.project.workspace import RunName, Workspace
from scenecli.results.evaluating import Evaluation
from scenecli.results.runs import RunDetail, RunSummary
from scenecli.settings import format_value
from store import evaluations, jobs, runs
from store.jobs import Job
from store.runs import Run


class Runs(Workspace):
    def runs(self) -> list[RunSummary]:
        """Newest first."""
        return [summary_of(run) for run in runs.where(self._store())] if self.exists else []

    def show(self, run: RunName | None = None, *, dataset: str | None = None) -> RunDetail:
        found, store = self._run(run, dataset), self._store()
        return RunDetail(
            **vars(summary_of(found)),
            seed=found.seed,
            training_error=found.training_error,
            error=found.error,
            command=shlex.join(
                ["scene", *train_arguments(found.dataset, found.method, found.classifier, found.seed, **found.request)]
            ),
            details=found.details,
            epochs=runs.epochs_of(store, found.id),
            evaluations=[Evaluation.from_json(each.summary) for each in evaluations.of_run(store, found.id)],
        )

    def jobs(self) -> list[Job]:
        """The live and recent jobs of every process that uses this store, newest first."""
        return jobs.recent(self._store()) if self.exists else []


def summary_of(run: Run) -> RunSummary:
    return RunSummary(
        run=run.id,
        name=run.name,
        dataset=run.dataset,
        method=run.method,
        classifier=run.classifier,
        status=run.status,
        validation_accuracy=run.validation_accuracy,
        accuracy=run.accuracy,
        tags=run.tags,
        settings=run.settings,
        seconds=run.seconds,
        created=datetime.fromtimestamp(run.created).astimezone().isoformat(timespec="seconds"),
    )


def train_arguments(
    dataset: str | None,
    method: str,
    classifier: str,
    seed: int,
    settings: dict[str, Any],
    per_class: int | None = None,
    all: bool = False,
) -> list[str]:
    """The `scene train` command line that asks for this."""
    arguments = ["train", *(["--dataset", dataset] if dataset else [])]
    arguments += ["--method", method, "--classifier", classifier, "--seed", str(seed)]
    arguments += ["--per-class", str(per_class)] if per_class else []
    arguments += ["--all"] if all else []
    return arguments + [word for key, value in settings.items() for word in ("--set", f"{key}={format_value(value)}")]
