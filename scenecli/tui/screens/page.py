"""What every full screen has: the two bars, and a call when the store has changed."""

from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from scenecli.tui.project_app import ProjectApp
from scenecli.tui.snapshot import live
from scenecli.tui.widgets.bars import KeyBar, TopBar, pressing
from scenecli.views.text import plain


class Page(Screen[None]):
    app: ProjectApp

    def __init__(self) -> None:
        super().__init__()
        self._top = TopBar()
        self._seen: dict[str, tuple[Any, ...]] = {}

    def compose(self) -> ComposeResult:
        yield self._top
        yield from self.body()
        yield KeyBar()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def sync(self) -> None:
        """Show what the app's snapshot now holds."""

    def changed(self, part: str, *sources: Any) -> bool:
        """Whether what `part` is drawn from differs from the last time of asking."""
        before, self._seen[part] = self._seen.get(part), sources
        return before != sources

    def on_screen_resume(self) -> None:
        self.catch_up()

    def on_resize(self) -> None:
        if self.is_active:
            self.catch_up()

    def catch_up(self) -> None:
        corner = Text()
        if running := live(self.app.jobs):
            shares = (f" {job.done / job.total:.0%}" if job.total else "" for job in running[:3])
            corner = pressing("1", ("".join(f"●{share} " for share in shares), "green"))
        dataset = self.app.dataset
        self._top.update(corner + pressing("d", plain(dataset.dataset if dataset else "", "bold")))
        with self.app.reporting():
            self.sync()


class Subpage(Page):
    """A screen that is opened from another."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,backspace", "dismiss", "back")]
