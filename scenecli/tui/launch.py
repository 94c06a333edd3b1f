"""A `scene` command in a process of its own, which outlives the dashboard."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import IO, Any

from scenecli.config.scenes_toml import find_store
from scenecli.project import Project
from store.jobs import Job

# Finished, and `classify` finished but could not read some files.
DONE = (0, 3)
# As `scene` reports an interruption, and as the system does when the signal came before `scene` was ready for it.
INTERRUPTED = (130, -15, -2)


class Launch:
    def __init__(self, project: Project, arguments: Sequence[str], title: str) -> None:
        self.kind, self.title, self.started = arguments[0], title, time.time()
        self.arguments = list(arguments)
        self.status = "running"
        self.error: str | None = None
        # Whether a screen is showing how it ends, so that a failure needs no message of its own.
        self.watched = False
        self._notes: list[str] = []
        # Files, since a pipe would stall the job when full and break it when the dashboard quits.
        with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
            self._out, self._err = _reader(out.name), _reader(err.name)
            self._process = _start(project, arguments, out, err)
        self._taken = 0
        self._cancelled = False

    def poll(self) -> list[Any]:
        """Bring `status` up to date, and return the lines of JSON that were printed since the last call."""
        code = self._process.poll()
        whole, newline, _ = _read(self._out, self._taken).rpartition(b"\n")
        self._taken += len(whole + newline)
        if code is not None:
            notes = self.notes()
            interrupted = self._cancelled or code in INTERRUPTED
            self.status = "finished" if code in DONE else "interrupted" if interrupted else "failed"
            if self.status == "failed":
                killed = f"It was ended by signal {-code}, as happens when memory runs out."
                self.error = notes[-1].removeprefix("Error: ") if notes and code > 0 else killed
            self.close()
        return [json.loads(line) for line in whole.splitlines() if line.startswith((b"{", b"["))]

    def notes(self) -> list[str]:
        """What it has said on standard error."""
        if not self._err.closed:
            self._notes = _read(self._err, 0).decode(errors="replace").splitlines()
        return self._notes

    def cancel(self) -> None:
        """`scene` takes this signal as it takes Ctrl-C. Windows ends the process at once, as if it had failed."""
        self._cancelled = True
        self._process.terminate()

    def close(self) -> None:
        self._out.close()
        self._err.close()

    def is_doing(self, arguments: Sequence[str]) -> bool:
        """Not once it has printed, since a new listener would miss that."""
        return self.status == "running" and not (self._cancelled or self._taken) and self.arguments == list(arguments)

    def owns(self, job: Job) -> bool:
        return job.pid == self._process.pid and job.started >= self.started

    def as_job(self) -> Job:
        """What stands for it until it has a job in the store, and for good if it ends before that."""
        times = dict.fromkeys(("started", "stage_started", "updated"), self.started)
        where = {"id": 0, "run_id": None, "pid": self._process.pid, "lock": "", "done": 0, "total": None}
        state = {"status": self.status, "error": self.error, "stage": "Starting"}
        fields: dict[str, Any] = times | where | state
        return Job(kind=self.kind, title=self.title, **fields)


def store_to_name(project: Project) -> str | None:
    """Suggested commands repeat --store, so it is given only where a user would need it too."""
    return None if find_store(project.folder, None) == project.store_path else str(project.store_path)


def _start(project: Project, arguments: Sequence[str], out: IO[bytes], err: IO[bytes]) -> subprocess.Popen[bytes]:
    python, flags = sys.executable, 0
    settings = {"TTY_COMPATIBLE": "0", "TTY_INTERACTIVE": "0", "SCENE_NOTES_ONLY": "1"}
    settings["SCENE_STORE"] = str(project.store_path)
    named = [] if (store := store_to_name(project)) is None else ["--store", store]
    if sys.platform == "win32":
        # A virtual environment's python.exe only starts the real one, whose process number the job would then have.
        python, settings["__PYVENV_LAUNCHER__"] = sys._base_executable, sys.executable
        flags = subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(
        # -P keeps Python files in the project's folder from standing in for modules.
        [python, "-P", "-m", "scenecli", *named, *arguments],
        cwd=project.folder,
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        stdout=out,
        stderr=err,
        start_new_session=True,
        creationflags=flags,
    )


def _reader(name: str) -> IO[bytes]:
    """It has a position of its own, apart from the writer's. Windows opens a temporary file again only as one."""
    return os.fdopen(os.open(name, os.O_RDONLY | getattr(os, "O_TEMPORARY", 0)), "rb")


def _read(file: IO[bytes], start: int) -> bytes:
    file.seek(start)
    return file.read()
