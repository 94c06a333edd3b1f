"""Progress and notes on standard error."""

import os
import time

from rich import progress as bars
from rich.console import Console
from rich.table import Column
from rich.text import Text

from scenecli.cli.printing import print_view
from scenecli.progress import Epoch, Progress
from scenecli.views.hints import hint
from scenecli.views.text import counts_line, plain
from scenecli.wording import percent

LOG_SECONDS = 10


class _Counts(bars.ProgressColumn):
    def render(self, task: bars.Task) -> Text:
        return Text(counts_line(int(task.completed), task.total, task.elapsed or 0.0))


class TerminalProgress(Progress):
    """One live bar on a terminal. In a log, a line every few seconds."""

    def __init__(self, console: Console, store: str | None = None) -> None:
        self._console, self._store = console, store
        self._bars = bars.Progress(
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(bar_width=24),
            _Counts(Column(no_wrap=True)),
            console=console,
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
        )
        self._logged = time.monotonic()
        # The dashboard reads its jobs' counts and epochs from the store, and wants only their notes.
        self._notes_only = "SCENE_NOTES_ONLY" in os.environ

    def stage(self, name: str, total: int | None = None) -> None:
        for task in self._bars.task_ids:
            self._bars.remove_task(task)
        self._bars.add_task(plain(name).plain, total=total)
        if self._console.is_interactive:
            self._bars.start()

    def advance(self, steps: int = 1) -> None:
        for task in self._bars.tasks:
            self._bars.advance(task.id, steps)
            if not self._console.is_interactive and time.monotonic() - self._logged > LOG_SECONDS:
                self._logged = time.monotonic()
                self._log(f"{task.description}: {counts_line(int(task.completed), task.total, task.elapsed or 0.0)}")

    def note(self, text: str) -> None:
        print_view(self._console, hint(text, "dim"), self._store)

    def epoch(self, epoch: Epoch) -> None:
        line = f"Epoch {epoch.epoch:>3}  loss {epoch.loss:.3f}  accuracy {percent(epoch.accuracy)}"
        if epoch.validation_loss is not None:
            line += f"   validation loss {epoch.validation_loss:.3f}  accuracy {percent(epoch.validation_accuracy)}"
        self._log(line)

    def _log(self, line: str) -> None:
        if not self._notes_only:
            self.note(line)

    def clear(self) -> None:
        """Take the bar away, before anything else is printed."""
        if self._bars.live.is_started:
            self._bars.stop()
