"""A dialog that runs one command, and stays open to show its progress and its result or refusal."""

from collections.abc import Sequence
from typing import Any, ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from scenecli.errors import explain
from scenecli.tui.launch import Launch
from scenecli.tui.project_app import ProjectApp
from scenecli.tui.screens.dialogs import Dialog, Line
from scenecli.tui.screens.job_list import progress_line
from scenecli.views.faults import EXPECTED
from scenecli.views.hints import ForStore
from scenecli.views.text import plain


class CommandDialog(Dialog[None]):
    """One line of text goes into the command. After a refusal it can be edited and tried again."""

    app: ProjectApp
    AUTO_FOCUS = "Line"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "close", "done"),
        Binding("x", "cancel", "cancel"),
    ]

    def __init__(self, title: str, job_title: str, value: str, help: str) -> None:
        super().__init__(title)
        self._title, self.job_title = title, job_title
        self.outcome = Static()
        self.panel, self.line, self.help = VerticalScroll(self.outcome), Line(value), Static(plain(help, "dim"))
        self.panel.display = False
        self.launch: Launch | None = None
        self.result: dict[str, Any] | None = None

    def parts(self) -> Sequence[Widget]:
        return [self.panel, self.line, self.help]

    def arguments(self, text: str) -> list[str]:
        """The command, which prints its result as JSON."""
        raise NotImplementedError

    def view(self, result: dict[str, Any], notes: list[str]) -> RenderableType:
        raise NotImplementedError

    def on_input_submitted(self) -> None:
        self.start()

    def start(self) -> None:
        try:
            self.launch = self.app.launch(self.arguments(self.line.value.strip()), self.job_title, self._heard)
        except EXPECTED as error:
            self.refused(explain(error))
            return
        self.result, self.launch.watched = None, True
        self.show(plain("Starting…", "dim"), editing=False)

    def _heard(self, launch: Launch, printed: list[Any]) -> None:
        self.result = printed[-1] if printed else self.result
        if launch.status == "finished" and self.result is not None:
            self.finished(self.result, launch.notes())
        elif self.is_attached and launch.status == "running":
            self.outcome.update(progress_line(self.app, launch))
        elif self.is_attached:
            self.refused(launch.error or "Nothing was done.")

    def finished(self, result: dict[str, Any], notes: list[str]) -> None:
        if self.is_attached:
            self.show(ForStore(self.view(result, notes), self.app.named_store), editing=False)
        else:
            self.app.notify(f"{self._title}: done.")

    def refused(self, message: str) -> None:
        self.show(Text.assemble(("Error: ", "bold red"), plain(message)), editing=True)

    def show(self, outcome: RenderableType, editing: bool) -> None:
        self.outcome.update(outcome)
        self.panel.display, self.line.display, self.help.display = True, editing, editing
        self.line.select_on_focus = False
        self.set_focus(self.line if editing else self.panel)
        self.refresh_bindings()

    @property
    def busy(self) -> bool:
        return self.launch is not None and self.launch.status == "running"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"close": not self.busy and not self.line.display, "cancel": self.busy}.get(action, True)

    def action_close(self) -> None:
        self.answer(None)

    def action_cancel(self) -> None:
        if self.launch is not None:
            self.launch.cancel()

    def on_unmount(self) -> None:
        """The job goes on."""
        if self.launch is not None:
            self.launch.watched = False
