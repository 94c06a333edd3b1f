"""A long piece of work. It reports to the front end that started it, and to the store for every other."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from scenecli.config.runtime import Runtime
from scenecli.progress import Epoch, Progress
from scenecli.results.datasets import Skipped
from store import jobs, runs
from store.database import Store

if TYPE_CHECKING:
    from scenecli.jobs.cluster import Cluster

REPORT_SECONDS = 0.25
SKIPPED_NAMED = 20


class Job(Progress):
    def __init__(
        self, store: Store, job_id: int, runtime: Runtime, front_end: Progress, cluster: "Cluster | None"
    ) -> None:
        self.store = store
        self.id = job_id
        self.runtime = runtime
        self.cluster = cluster
        self.run_id: int | None = None
        self.skipped: list[Skipped] = []
        self._front_end = front_end
        self._started = self._stage_started = self._reported = time.monotonic()
        self._stage: str | None = None
        self._done = 0
        self._said: set[str] = set()
        self._timings: dict[str, float] = {}

    def silenced(self) -> "Job":
        """The same job, for a trial whose notes nobody should hear."""
        return Job(self.store, self.id, self.runtime, Progress(), self.cluster)

    def seconds(self) -> float:
        return time.monotonic() - self._started

    def timings(self) -> dict[str, float]:
        """Seconds by stage, so far."""
        if self._stage is None:
            return {}
        current = self._timings.get(self._stage, 0.0) + time.monotonic() - self._stage_started
        return self._timings | {self._stage: current}

    def stage(self, name: str, total: int | None = None) -> None:
        self._timings = self.timings()
        self._stage, self._stage_started, self._done = name, time.monotonic(), 0
        jobs.report(self.store, self.id, stage=name, done=0, total=total, stage_started=time.time())
        self._front_end.stage(name, total)

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if time.monotonic() - self._reported > REPORT_SECONDS:
            self._reported = time.monotonic()
            jobs.report(self.store, self.id, done=self._done)
        self._front_end.advance(steps)

    def note(self, text: str) -> None:
        self._front_end.note(text)

    def note_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.note(text)

    def epoch(self, epoch: Epoch) -> None:
        if self.run_id is not None:
            runs.add_epoch(self.store, self.run_id, asdict(epoch))
        self._front_end.epoch(epoch)

    def skip(self, files: Sequence[Skipped]) -> None:
        """Name files that the job goes on without."""
        self.skipped += files
        for file in files[:SKIPPED_NAMED]:
            self.note(f"Skipped {file.path}: {file.reason}")
        if len(files) > SKIPPED_NAMED:
            self.note(f"Skipped {len(files) - SKIPPED_NAMED:,} more files; --json lists them all.")
