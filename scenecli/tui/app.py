"""The application: it follows the store, starts and cancels jobs, and turns every fault into a message."""

import asyncio
import os
import pkgutil
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, TypeVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.screen import Screen

from scenecli.errors import SceneError, explain, unknown
from scenecli.project import Project
from scenecli.results.datasets import DatasetSummary
from scenecli.tui import snapshot, themes
from scenecli.tui.launch import Launch
from scenecli.tui.screens.dialogs import Choice, Confirm, Dialog, Notice, Picker
from scenecli.tui.screens.help import help_view
from scenecli.tui.screens.page import Page
from scenecli.tui.typeahead import TypeaheadApp
from scenecli.tui.widgets.bars import PAGES, keys_in_force
from scenecli.views.faults import EXPECTED
from scenecli.wording import counted, printable
from store.jobs import Job

T = TypeVar("T")

# The class that a screen has in the stylesheet, from each size up.
WIDTHS = [(0, "-tiny"), (70, "-narrow"), (120, "-wide")]
HEIGHTS = [(0, "-flat"), (18, "-short"), (36, "-tall")]
POLL_SECONDS = 0.25
ERROR_SECONDS = 10
# Called at each look at a launch, with the lines of JSON that it has printed since the last.
Listener = Callable[[Launch, list[Any]], object]


def _page(name: str) -> Screen[None]:
    """A screen is imported when it is first opened."""
    return pkgutil.resolve_name(f"scenecli.tui.screens.{name}:{name.title()}")()


class Dashboard(TypeaheadApp):
    TITLE = "scene"
    CSS_PATH = "dashboard.tcss"
    MODES: ClassVar = {name: partial(_page, name) for name in PAGES}
    DEFAULT_MODE = PAGES[0]
    HORIZONTAL_BREAKPOINTS = WIDTHS
    VERTICAL_BREAKPOINTS = HEIGHTS
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"go('{name}')", f"go to {name}", show=False) for number, name in enumerate(PAGES, 1)),
        Binding("d", "choose_dataset", "dataset", tooltip="choose another dataset"),
        Binding("x", "cancel_job", "cancel job", show=False),
        Binding("T", "toggle_theme", "light or dark theme", show=False),
        Binding("colon", "command_palette", "command palette", show=False),
        Binding("question_mark", "help", "help"),
        Binding("q", "quit", "quit", tooltip="quit; jobs go on"),
        Binding("ctrl+c", "quit", show=False),
    ]

    def __init__(self, project: Project, dataset: str | None = None, light: bool = False) -> None:
        # Before the terminal is taken over, so that an unusable store is refused as every command refuses it.
        self.snapshot = snapshot.take(project, snapshot.Snapshot())
        if dataset is not None and dataset not in (names := [each.dataset for each in self.snapshot.datasets]):
            raise unknown("dataset", dataset, names)
        super().__init__()
        self.project = project
        self.launches: dict[Launch, Listener | None] = {}
        self.chosen_dataset = dataset or next((each.dataset for each in self.snapshot.datasets), None)
        self._reading, self._writing = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._watching = ThreadPoolExecutor(2)
        self._stale = asyncio.Event()
        self.animation_level = "none"
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.ansi_theme_dark, self.ansi_theme_light = map(themes.named_colours, (themes.DARK, themes.LIGHT))
        self.theme = (themes.LIGHT if light else themes.DARK).name

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    def on_unmount(self) -> None:
        # No thread may still be in the store when the project is closed.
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
            timer = asyncio.get_running_loop().call_later(POLL_SECONDS, self._stale.set)
            await self._stale.wait()
            timer.cancel()

    def _hear(self, launch: Launch, lines: list[Any]) -> None:
        if launch.error:
            self.notify(launch.error, title=f"{launch.kind} {launch.title} failed", severity="error")
        if self.is_running and (listener := self.launches[launch]):
            with self.reporting():
                listener(launch, lines)

    def redraw(self) -> None:
        """Screens that are out of sight catch up when they come back."""
        self.chosen_dataset = self.dataset_name
        pages = [screen for screen in self.screen_stack if isinstance(screen, Page)]
        if pages and pages[-1].is_mounted:
            pages[-1].catch_up()

    def ask(self, dialog: Dialog[T], then: Callable[[T], object]) -> None:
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

    def launch(self, arguments: Sequence[str], title: str, listener: Listener | None = None) -> Launch:
        started = Launch(self.project, arguments, title)
        self.launches[started] = listener
        self.redraw()
        return started

    def launch_of(self, job: Job) -> Launch | None:
        return next((launch for launch in self.launches if launch.owns(job)), None)

    def cancel(self, job: Job) -> None:
        def interrupt() -> None:
            # Only a job that still holds its lock is sure to be the process with that number.
            if any(each.id == job.id for each in snapshot.live(self.project.jobs())):
                os.kill(job.pid, signal.SIGINT)

        def confirmed(_: bool) -> None:
            if own := self.launch_of(job):
                own.cancel()
            else:
                self.write(interrupt, lambda _: None)

        question = f"Cancel {job.kind} {job.title} (process {job.pid})? Finished work stays in the cache."
        self.ask(Confirm("Cancel job", question), confirmed)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.report(error)

    def report(self, error: Exception) -> None:
        if isinstance(error, EXPECTED):
            self.notify(explain(error), severity="error")
        else:
            self.notify(f"{type(error).__name__}: {error}", title="A fault in scene", severity="error")

    def notify(self, message: str, *, title: str = "", **options: Any) -> None:
        """Messages quote users' names, so they are never markup."""
        options = {"timeout": ERROR_SECONDS if options.get("severity") == "error" else None} | options
        options["markup"] = False
        super().notify(printable(message), title=printable(title), **options)

    async def run_action(self, *action: Any, **options: Any) -> bool:
        with self.reporting():
            return await super().run_action(*action, **options)
        return True

    async def action_go(self, name: str) -> None:
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        await self.switch_mode(name)

    def use_dataset(self, name: str) -> None:
        self.chosen_dataset = name
        self.redraw()

    def action_choose_dataset(self) -> None:
        if self.dataset is None:
            raise SceneError("There is no dataset yet. Press 2, and choose your photos.")
        choices = [Choice(each.dataset, each.dataset, counted(each.images, "photo")) for each in self.snapshot.datasets]
        self.ask(Picker("Dataset", choices, self.dataset.dataset), self.use_dataset)

    def action_cancel_job(self) -> None:
        live = snapshot.live(self.jobs)
        if len(live) > 1:
            choices = [Choice(job, f"{job.kind} {job.title}", job.stage) for job in live]
            self.ask(Picker("Cancel which job?", choices), self.cancel)
        elif live:
            self.cancel(live[0])
        else:
            self.notify("No job is running.")

    def action_toggle_theme(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def action_help(self) -> None:
        self.push_screen(Notice("Help", help_view(self.screen)))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Whatever a key does here, the palette does too."""
        for node, binding, *_ in keys_in_force(screen):
            if (binding.show or node in (self, screen)) and "palette" not in binding.action:
                does, key = binding.tooltip or binding.description, self.get_key_display(binding)
                yield SystemCommand(f"{does.capitalize()} ({key})", "", partial(self.run_action, binding.action, node))
