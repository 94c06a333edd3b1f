"""The live and recent jobs of every process, and how to cancel one."""

import os
import signal
import time
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from scenecli.tui.launch import Launch
from scenecli.tui.project_app import ProjectApp
from scenecli.tui.screens.dialogs import Choice, Confirm, Notice, Picker
from scenecli.tui.snapshot import live
from scenecli.tui.widgets.listing import NARROWEST_BAR, Column, Listing
from scenecli.views.text import STATUS_STYLES, counts_line, plain
from scenecli.wording import duration
from store.jobs import Job

MOST_NOTES = 500
MARKS = {"running": "●", "finished": "✓", "failed": "✗", "interrupted": "■"}


class JobList(Listing[Job]):
    app: ProjectApp
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "cancel", "cancel", tooltip="cancel this job"),
        Binding("n", "notes", "notes", tooltip="what this job has said"),
    ]

    def __init__(self) -> None:
        columns: list[Column[Job]] = [Column("", self._title), Column("", self._state)]
        super().__init__(columns, id="jobs", title="Jobs", empty="No jobs yet. Those of other terminals show here too.")

    def show(self, jobs: list[Job], brief: bool = False) -> None:
        """The list grows for the live jobs, up to half the screen. If `brief`, it keeps no room for earlier ones."""
        lines = self.app.size.height
        self.styles.max_height = min(lines // 2, 2 + max(1 if brief else lines // 8, len(live(jobs))))
        self.fill(jobs)

    def fit(self) -> None:
        self._needs_room_for_bars = any(job.status == "running" for job in self.rows)
        self._title_width = max((self._title(job).cell_len for job in self.rows), default=0)
        super().fit()

    def _title(self, job: Job) -> Text:
        title = Text.assemble((MARKS[job.status], STATUS_STYLES[job.status]), " ", plain(f"{job.kind} {job.title}"))
        if self._needs_room_for_bars:
            title.truncate(max(8, self.room // 3), overflow="ellipsis")
        return title

    def _state(self, job: Job) -> Text:
        if job.status != "running":
            took = f" after {duration(job.updated - job.started)}" if job.id else ""
            return plain(job.error or job.status + took, "red" if job.error else "dim")
        counts = _counts(job)
        if not job.total:
            return Text.assemble(plain(job.stage), "  ", (counts, "dim"))
        # The bar keeps its width while the figures change, and the stage's name gives way to both.
        room = self.room - self._title_width - 4 - 2 * len(f"{job.total:,}") - 22
        stage = plain(job.stage)
        stage.truncate(max(10, room - NARROWEST_BAR), overflow="ellipsis")
        width = max(NARROWEST_BAR, min(40, room - stage.cell_len))
        full = round(width * min(1, job.done / job.total))
        return Text.assemble(stage, " ", ("━" * full, "green"), ("━" * (width - full), "black"), "  ", counts)

    def action_cancel(self) -> None:
        if self.current is not None and self.current.status == "running":
            cancel(self.app, self.current)
        else:
            cancel_any(self.app)

    def action_choose(self) -> None:
        if (job := self.current) is None:
            return
        if job.error or job.run_id is None:
            self.action_notes()
        else:
            self.app.open_run(job.run_id)

    def action_notes(self) -> None:
        if (job := self.current) is not None:
            own = self.app.launch_of(job)
            elsewhere = "It was started elsewhere, and its notes went there."
            notes = (own and own.notes()[-MOST_NOTES:]) or [job.error or ("It has said nothing." if own else elsewhere)]
            self.app.push_screen(Notice(f"{job.kind} {job.title}", Text("\n").join(map(plain, notes))))


def progress_line(app: ProjectApp, launch: Launch) -> Text:
    """The stage that it is at, and how far."""
    job = next((job for job in app.jobs if launch.owns(job)), launch.as_job())
    return Text.assemble(plain(job.stage), "  ", (_counts(job), "dim"))


def _counts(job: Job) -> str:
    return counts_line(job.done, job.total, max(0.0, time.time() - job.stage_started))


def cancel(app: ProjectApp, job: Job) -> None:
    def interrupt() -> None:
        # Only a job that still holds its lock is sure to be the process with that number.
        if any(each.id == job.id for each in live(app.project.jobs())):
            os.kill(job.pid, signal.SIGINT)

    def confirmed(_: bool) -> None:
        if own := app.launch_of(job):
            own.cancel()
        else:
            app.write(interrupt, lambda _: None)

    if job.pid == os.getpid():
        app.notify("The dashboard is reading the photos again, so as to store a label. That cannot be cancelled.")
        return
    question = f"Cancel {job.kind} {job.title} (process {job.pid})? Finished work stays in the cache."
    app.ask(Confirm("Cancel job", question), confirmed)


def cancel_any(app: ProjectApp) -> None:
    running = live(app.jobs)
    if len(running) > 1:
        choices = [Choice(job, f"{job.kind} {job.title}", job.stage) for job in running]
        app.ask(Picker("Cancel which job?", choices), partial(cancel, app))
    elif running:
        cancel(app, running[0])
    else:
        app.notify("No job is running.")
