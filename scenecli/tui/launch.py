"""A `scene` command in a process of its own, which outlives the dashboard."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import IO, Any

from scenecli.project import Project
from store.jobs import Job

# Finished, and `classify` finished but could not read some files.
DONE = (0, 3)
# As `scene` reports an interruption, and as the system does when the signal came before `scene` was ready for it.
INTERRUPTED = (130, -15, -2)


class Launch:
    def __init__(self, project: Project, arguments: Sequence[str], title: str) -> None:
        self.kind, self.title, self.started = arguments[0], title, time.time()
        self.status = "running"
        self.error: str | None = None
        self._notes: list[str] = []
        # Files, since a pipe would stall the job when full and break it when the dashboard quits.
        self._out, self._err = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._taken = 0
        self._process = subprocess.Popen(
            # -P keeps Python files in the project's folder from standing in for modules.
            [sys.executable, "-P", "-m", "scenecli", "--store", project.store_path, *arguments],
            cwd=project.folder,
            env=os.environ | {"TTY_COMPATIBLE": "0", "TTY_INTERACTIVE": "0"},
            stdin=subprocess.DEVNULL,
            stdout=self._out,
            stderr=self._err,
            start_new_session=True,
        )

    def poll(self) -> list[Any]:
        """Bring `status` up to date, and return the lines of JSON that were printed since the last call."""
        code = self._process.poll()
        whole, newline, _ = _read(self._out, self._taken).rpartition(b"\n")
        self._taken += len(whole + newline)
        if code is not None:
            notes = self.notes()
            self.status = "finished" if code in DONE else "interrupted" if code in INTERRUPTED else "failed"
            if self.status == "failed":
                killed = f"It was ended by signal {-code}, as happens when memory runs out."
                self.error = notes[-1].removeprefix("Error: ") if notes and code > 0 else killed
            self.close()
        return [json.loads(line) for line in whole.splitlines()]

    def notes(self) -> list[str]:
        """What it has said on standard error."""
        if not self._err.closed:
            self._notes = _read(self._err, 0).decode(errors="replace").splitlines()
        return self._notes

    def cancel(self) -> None:
        """`scene` takes this signal as it takes Ctrl-C."""
        self._process.terminate()

    def close(self) -> None:
        self._out.close()
        self._err.close()

    def owns(self, job: Job) -> bool:
        return job.pid == self._process.pid and job.started >= self.started

    def as_job(self) -> Job:
        """What stands for it until it has a job in the store, and for good if it ends before that."""
        times = dict.fromkeys(("started", "stage_started", "updated"), self.started)
        where = {"id": 0, "run_id": None, "pid": self._process.pid, "lock": "", "done": 0, "total": None}
        state = {"status": self.status, "error": self.error, "stage": "Starting"}
        fields: dict[str, Any] = times | where | state
        return Job(kind=self.kind, title=self.title, **fields)


def _read(file: IO[bytes], start: int) -> bytes:
    """Without moving the file's position, which the process shares."""
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size - start, start)
