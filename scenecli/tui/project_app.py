"""What screens and widgets ask of the app: it follows the store, reads and writes it, and starts jobs."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from textual.dom import DOMNode
from textual.screen import Screen

from scenecli.errors import unknown
from scenecli.project import Project
from scenecli.results.datasets import DatasetSummary
from scenecli.tui import snapshot
from scenecli.tui.edits import Edits
from scenecli.tui.launch import Launch, store_to_name
from scenecli.tui.typeahead import TypeaheadApp
from scenecli.views.hints import command_for_store, sentence_for_store
from scenecli.wording import printable
from store.jobs import Job

T = TypeVar("T")

POLL_SECONDS = 0.25
# Called at each look at a launch, with the lines of JSON that it has printed since the last.
Listener = Callable[[Launch, list[Any]], object]


class ProjectApp(TypeaheadApp):
    def __init__(self, project: Project, dataset: str | None) -> None:
        # Before the terminal is taken over, so that an unusable store is refused as every command refuses it.
        self.snapshot = snapshot.take(project, snapshot.Snapshot())
        if dataset is not None and dataset not in (names := [each.dataset for each in self.snapshot.datasets]):
            raise unknown("dataset", dataset, names)
        super().__init__()
        self.project = project
        self.named_store = store_to_name(project)
        self.edits = Edits(self)
        self.launches: dict[Launch, Listener | None] = {}
        self.chosen_dataset = dataset or next((each.dataset for each in self.snapshot.datasets), None)
        self._reading, self._writing = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._watching = ThreadPoolExecutor(2)
        self._stale = asyncio.Event()

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    def on_unmount(self) -> None:
        # No thread may still be in the store when the project is closed, and no worker may ask for one after that.
        self.workers.cancel_all()
        self._watching.shutdown(cancel_futures=True)
        self._reading.shutdown(cancel_futures=True)
        self._writing.shutdown()
        for launch in self.launches:
            launch.close()

    @property
    def dataset(self) -> DatasetSummary | None:
        """At first the current one. It changes only from here, not when another terminal trains on another."""
        known = self.snapshot.datasets
        return next((each for each in known if each.dataset == self.chosen_dataset), next(iter(known), None))

    @property
    def dataset_name(self) -> str | None:
        return self.dataset.dataset if self.dataset else None

    @property
    def jobs(self) -> list[Job]:
        """The live ones first. A launch is among them even if it never got as far as the store."""
        jobs = list(self.snapshot.jobs)
        for launch in self.launches:
            if (own := next((job for job in jobs if launch.owns(job)), None)) is None:
                jobs.append(launch.as_job())
            elif launch.error:
                jobs[jobs.index(own)] = replace(own, status="failed", error=launch.error)
        return sorted(jobs, key=lambda job: (job.status != "running", -job.started))

    async def survey(self, look: Callable[[], T]) -> T:
        """For looks at the whole store, which must not hold up what the user asked for."""
        return await asyncio.get_running_loop().run_in_executor(self._watching, look)

    async def _follow(self) -> None:
        last_fault = None
        while True:
            self._stale.clear()
            timer = asyncio.get_running_loop().call_later(POLL_SECONDS, self._stale.set)
            try:
                # Launches come first, so that the store is read after any of them has ended.
                printed = {launch: launch.poll() for launch in self.launches if launch.status == "running"}
                before = self.snapshot
                try:
                    self.snapshot = await self.survey(partial(snapshot.take, self.project, before))
                finally:
                    for launch, lines in printed.items():
                        self._hear(launch, lines)
                if printed or self.snapshot is not before:
                    self.redraw()
                last_fault = None
            except Exception as error:
                if str(error) != last_fault:
                    self.report(error)
                last_fault = str(error)
            if last_fault is not None or not self.snapshot.lists_due:
                await self._stale.wait()
            timer.cancel()

    def _hear(self, launch: Launch, lines: list[Any]) -> None:
        if launch.error and not launch.watched:
            self.notify(launch.error, title=f"{launch.kind} failed: {launch.title}", severity="error")
        if self.is_running and (listener := self.launches[launch]):
            with self.reporting():
                listener(launch, lines)

    def notify(self, message: str, **options: Any) -> None:
        super().notify(sentence_for_store(message, self.named_store), **options)

    def copy_command(self, line: str) -> None:
        self.copy_to_clipboard(printable(command_for_store(line, self.named_store)))
        self.notify("Copied the command.")

    def redraw(self) -> None:
        """Called when the snapshot, the launches or the chosen dataset have changed."""
        self.chosen_dataset = self.dataset_name

    def ask(self, dialog: Screen[T | None], then: Callable[[T], object]) -> None:
        """`then` gets the answer, unless the dialog is closed without one."""

        def answered(answer: T | None) -> None:
            if answer is not None:
                with self.reporting():
                    then(answer)

        self.push_screen(dialog, answered)

    def read(self, asker: DOMNode, work: Callable[[], T], then: Callable[[T], object], topic: str = "read") -> None:
        """Do `work` off the screen's thread and pass its result to `then`, unless asked again on the same topic."""

        async def answer() -> None:
            with self.reporting():
                then(await asyncio.get_running_loop().run_in_executor(self._reading, work))

        asker.run_worker(answer, group=topic, exclusive=True)  # type: ignore[arg-type]

    def write(
        self, work: Callable[[], T], then: Callable[[T], object], otherwise: Callable[[], object] = lambda: None
    ) -> None:
        """As `read`, but every write is done, in order, even if the dashboard quits first."""
        pending = asyncio.get_running_loop().run_in_executor(self._writing, work)

        async def answer() -> None:
            with self.reporting():
                try:
                    result = await asyncio.shield(pending)
                except Exception:
                    otherwise()
                    raise
                self._stale.set()
                then(result)

        self.run_worker(answer)  # type: ignore[arg-type]

    async def written(self, work: Callable[[], T]) -> T:
        """As `write`, for a dialog that stays open until it knows the outcome."""
        result = await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._writing, work))
        self._stale.set()
        return result

    def launch(self, arguments: Sequence[str], title: str, listener: Listener | None = None) -> Launch:
        """A command that is already under way is not started again. The new listener takes it over."""
        twin = next((each for each in self.launches if each.is_doing(arguments)), None)
        started = twin or Launch(self.project, arguments, title)
        self.launches[started] = listener
        self.redraw()
        return started

    def launch_of(self, job: Job) -> Launch | None:
        return next((launch for launch in self.launches if launch.owns(job)), None)

    async def action_go(self, name: str) -> None:
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        await self.switch_mode(name)

    def open_run(self, run: int) -> None:
        """Screens lead to one another through the app, so that none has to import the next."""
        raise NotImplementedError

    def open_experiment(self, name: str) -> None:
        raise NotImplementedError

    def use_dataset(self, name: str) -> None:
        self.chosen_dataset = name
        self.redraw()
