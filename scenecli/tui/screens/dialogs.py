"""Small questions: yes or no, a line of text, one of a list."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar, Generic, NamedTuple, TypeVar

from rich.console import RenderableType
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Static

from scenecli.errors import explain
from scenecli.tui.project_app import ProjectApp
from scenecli.tui.widgets.bars import KeyBar
from scenecli.tui.widgets.listing import Column, Listing
from scenecli.views.faults import EXPECTED
from scenecli.views.hints import sentence_for_store
from scenecli.views.text import plain
from scenecli.wording import printable

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Escape answers None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "close")]

    def __init__(self, title: str) -> None:
        super().__init__()
        self.box = Vertical(id="box")
        self.box.border_title = plain(title)

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.parts()
            yield KeyBar()

    def parts(self) -> Sequence[Widget]:
        raise NotImplementedError

    def answer(self, value: T) -> None:
        # A second Enter may already be on its way.
        if self.is_active:
            self.dismiss(value)


class Notice(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,q,question_mark", "dismiss", show=False)]

    def __init__(self, title: str, body: RenderableType) -> None:
        super().__init__(title)
        self.body = body

    def parts(self) -> Sequence[Widget]:
        return [VerticalScroll(Static(self.body))]


class Confirm(Dialog[bool]):
    """No is no answer."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "yes", "yes"), Binding("n", "dismiss", "no")]

    def __init__(self, title: str, *lines: str) -> None:
        super().__init__(title)
        self.lines = lines

    def parts(self) -> Sequence[Widget]:
        return [Static(plain(line)) for line in self.lines]

    def action_yes(self) -> None:
        self.answer(True)


class Line(Input):
    """One line of text, into which no control character can be pasted."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "accept")]

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(printable(value), placeholder, restrict=r"[^\x00-\x1f\x7f-\x9f]*", compact=True)
        self.cursor_blink = False


class Prompt(Dialog[str]):
    """Enter first runs `attempt` on the text, off the screen's thread. If that refuses it, the editor stays open."""

    app: ProjectApp

    def __init__(
        self, title: str, value: str = "", help: str = "", attempt: Callable[[str], object] | None = None
    ) -> None:
        super().__init__(title)
        self.line, self.help, self.attempt = Line(value), help, attempt
        self.refusal = Static(classes="refusal")
        self.refusal.display = False

    def parts(self) -> Sequence[Widget]:
        return [self.line, *([Static(plain(self.help, "dim"))] if self.help else []), self.refusal]

    async def on_input_submitted(self) -> None:
        text = self.line.value.strip()
        try:
            if self.attempt is not None and self.is_active:
                await self.app.written(partial(self.attempt, text))
        except EXPECTED as error:
            self.refusal.update(plain(sentence_for_store(explain(error), self.app.named_store)))
            self.refusal.display = True
        else:
            self.answer(text)


class Choice(NamedTuple, Generic[T]):
    value: T
    name: str
    about: str = ""


class Picker(Dialog[T]):
    """Typing narrows the list."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
    ]

    def __init__(self, title: str, choices: Sequence[Choice[T]], current: T | None = None) -> None:
        super().__init__(title)
        self.choices = choices
        self.line = Line(placeholder="Type to narrow the list")
        columns: list[Column[Choice[T]]] = [
            Column("", lambda choice: choice.name),
            Column("", lambda choice: plain(choice.about, "dim"), 1),
        ]
        self.listing = Listing(columns, empty="Nothing matches.")
        self.listing.can_focus = False
        self.listing.cursor = next((place for place, choice in enumerate(choices) if choice.value == current), 0)
        self._typed = ""

    def parts(self) -> Sequence[Widget]:
        return [self.line, self.listing]

    def on_mount(self) -> None:
        self.listing.fill(self.matches(""))

    def matches(self, typed: str) -> list[Choice[T]]:
        """An exact name first, then those that begin so, then those that hold it."""
        wanted = typed.casefold()
        found = [choice for choice in self.choices if wanted in printable(choice.name).casefold()]
        return sorted(found, key=lambda each: (each.name != typed, not each.name.casefold().startswith(wanted)))

    def on_input_changed(self) -> None:
        self.narrow()

    def narrow(self) -> None:
        if self.line.value != self._typed:
            self._typed = self.line.value
            self.listing.fill(self.matches(self._typed))
            self.listing.go(0)

    def action_move(self, rows: int) -> None:
        self.narrow()
        self.listing.go(self.listing.cursor + rows)

    @on(Input.Submitted)
    @on(Listing.Chosen)
    def choose(self) -> None:
        self.narrow()
        if self.listing.current is not None:
            self.answer(self.listing.current.value)
