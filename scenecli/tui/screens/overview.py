"""Datasets, the leaderboard and the jobs at a glance."""

import time
from typing import ClassVar

from rich.filesize import decimal
from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from scenecli.results.datasets import SPLITS, DatasetSummary
from scenecli.results.runs import RunSummary
from scenecli.tui.screens.job_list import JobList
from scenecli.tui.screens.page import Page
from scenecli.tui.snapshot import live
from scenecli.tui.widgets import run_columns as runs
from scenecli.tui.widgets.bars import hint
from scenecli.tui.widgets.curves import Curves
from scenecli.tui.widgets.listing import Bar, Column, Listing
from scenecli.views.text import plain

# Adding up the cache reads much of the store, so under a live job it is done only this often.
CACHE_SECONDS = 30

NO_RUNS = "No runs yet. Press t to train one."
NO_LABELS = "Training needs labels: press 6 to give some. Or press 5, to classify photos with no training."
WELCOME = Text.assemble(
    ("There are no photos here yet.\n\n", "bold"),
    "Put them in one folder per class, such as\n",
    ("photos/beach/  photos/forest/  photos/street/\n\n", "dim"),
    hint("a", "add that folder, or a list or a zip\n"),
    hint("question_mark", "see the keys\n\n", "?"),
    "No photos at hand? Quit, and run ",
    ("scene demo", "bold"),
    ".",
)


class Overview(Page):
    HELP = """The leaderboard ranks the dataset's runs on validation, never on test. Jobs from every terminal appear
        below it. Enter opens a run, or the photos of a class."""
    AUTO_FOCUS = "#leaderboard"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "panel", tooltip="next panel"),
        Binding("a", "add", "add photos"),
        Binding("t", "app.go('train')", "train"),
        Binding("x", "app.cancel_job", "cancel job"),
    ]

    def body(self) -> ComposeResult:
        self.datasets: Listing[DatasetSummary] = Listing(
            [
                Column("Name", lambda each: each.dataset),
                Column(">Classes", lambda each: len(each.classes), 1),
                Column(">Photos", lambda each: each.images),
                Column(">Unlabelled", lambda each: each.unlabelled or "", 2),
                Column(">Missing", lambda each: each.missing or "", 3),
            ],
            key=lambda each: each.dataset,
            id="datasets",
            title="Datasets",
        )
        self.balance: Listing[tuple[str, dict[str, int], float]] = Listing(
            [
                Column("Class", lambda row: row[0]),
                *map(_split_column, SPLITS),
                Column(">All", lambda row: sum(row[1].values())),
                Column("", lambda row: Bar(row[2], "cyan")),
            ],
            id="balance",
            title="Class balance",
            empty="No labels yet. Press 6 to give some.",
        )
        self.leaderboard: Listing[RunSummary] = Listing(
            [
                runs.RUN,
                runs.NAME,
                runs.METHOD,
                runs.CLASSIFIER,
                runs.SETTINGS,
                runs.VAL,
                runs.VAL_BAR,
                runs.TEST,
                runs.TIME,
            ],
            id="leaderboard",
            title="Leaderboard",
        )
        self.curves, self.jobs = Curves(), JobList()
        self._measured = 0.0
        yield Static(WELCOME, id="welcome")
        with Horizontal(id="main"):
            with Vertical(id="left"):
                yield from (self.datasets, self.balance)
            with Vertical(id="right"):
                yield from (self.leaderboard, self.curves)
        yield self.jobs

    def sync(self) -> None:
        snapshot, dataset, jobs = self.app.snapshot, self.app.dataset, self.app.jobs
        self.set_class(dataset is None, "-empty")
        self.jobs.show(jobs)
        self.curves.follow(snapshot)
        if dataset is None:
            return
        if self.changed("datasets", snapshot.datasets, dataset):
            self.datasets.fill(sorted(snapshot.datasets, key=lambda each: each.dataset.casefold()))
            self.datasets.go_to(dataset.dataset)
            largest = max([1, *(sum(row.values()) for row in dataset.counts.values())])
            self.balance.fill([(name, row, sum(row.values()) / largest) for name, row in dataset.counts.items()])
        if self.changed("runs", snapshot.runs, dataset.dataset, dataset.classes):
            self.leaderboard.empty = NO_RUNS if dataset.classes else NO_LABELS
            own = [run for run in snapshot.runs if run.dataset == dataset.dataset]
            self.leaderboard.fill(self.app.project.leaderboard(own))
            measure = ", by exact match" if dataset.multi_label else ""
            self.leaderboard.border_title = plain(f"Leaderboard of {dataset.dataset}{measure}")
        if self.focused is None:
            self.leaderboard.focus()
        rested = not live(jobs) or time.monotonic() - self._measured > CACHE_SECONDS
        if rested and self.changed("cache", [(job.id, job.status, job.done) for job in jobs[:1]], len(snapshot.runs)):
            self._measured = time.monotonic()
            self.measure_cache()

    @work(exclusive=True)
    async def measure_cache(self) -> None:
        with self.app.reporting():
            status = await self.app.survey(self.app.project.status)
            self.datasets.border_subtitle = f"cache {decimal(status.cache_bytes)}"

    @on(Listing.Moved, "#datasets")
    def dataset_moved(self) -> None:
        if self.datasets.current is not None:
            self.app.use_dataset(self.datasets.current.dataset)

    @on(Listing.Chosen, "#datasets, #balance")
    async def open_photos(self, event: Listing.Chosen) -> None:
        from scenecli.tui.screens.photos import Photos

        row = self.balance.current if event.control is self.balance else None
        await self.app.action_go("photos")
        if isinstance(photos := self.app.screen, Photos):
            photos.narrow_to(row[0] if row else None)

    @on(Listing.Chosen, "#leaderboard")
    def open_run(self) -> None:
        if self.leaderboard.current is not None:
            self.app.open_run(self.leaderboard.current.run)

    def action_add(self) -> None:
        from scenecli.tui.screens.adding import add_photos

        add_photos(self.app)


def _split_column(split: str) -> Column[tuple[str, dict[str, int], float]]:
    return Column(f">{split.title()}", lambda row: row[1][split] or "", 1)
