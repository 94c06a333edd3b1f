"""The lines at the top and the foot of a screen. A click on a key's name presses that key."""

from typing import Any

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import ActiveBinding
from textual.screen import Screen
from textual.widget import Widget

from scenecli.views.text import plain

PAGES = ("overview", "train", "runs", "photos", "classify", "review")


def pressing(key: str, *parts: str | Text | tuple[str, str]) -> Text:
    text = Text.assemble(*parts)
    text.stylize(Style(meta={"press": key}))
    return text


def hint(key: str, does: str | Text, shown: str | None = None) -> Text:
    return pressing(key, (shown or key, "bold yellow"), " ", does)


def keys_in_force(screen: Screen[Any]) -> list[ActiveBinding]:
    """Ours, not Textual's own, and only the first key of each."""
    first: dict[str, ActiveBinding] = {}
    for active in screen.active_bindings.values():
        if active.binding.description[:1].islower():
            first.setdefault(active.binding.description, active)
    return list(first.values())


class KeyLine(Widget):
    """Text in which the parts that were made by `pressing` answer to the mouse."""

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.text = Text()

    def update(self, text: Text) -> None:
        if text != self.text:
            self.text = text
            self.refresh(layout=self.styles.is_auto_height)

    def render(self) -> Text:
        return self.text

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("press"):
            self.app.simulate_key(key)

    def spread(self, left: Text, right: Text) -> Text:
        return Text.assemble(left, " " * max(0, self.size.width - left.cell_len - right.cell_len), right)


class TopBar(KeyLine):
    """The screens, and then the live job or else the dataset."""

    def render(self) -> Text:
        for brief in (False, True):
            tabs = Text.assemble(*(self._tab(number, page, brief) for number, page in enumerate(PAGES, 1)))
            if tabs.cell_len + 10 < self.size.width:
                break
        right = self.text.copy()
        right.truncate(max(1, self.size.width - tabs.cell_len - 2), overflow="ellipsis")
        return self.spread(tabs, right + " ")

    def _tab(self, number: int, page: str, brief: bool) -> Text:
        if page == self.app.current_mode:
            return pressing(str(number), (f" {number} {page.title()} ", "bold reverse blue"))
        return pressing(str(number), (f" {number} ", "yellow"), "" if brief else f"{page.title()} ")


class KeyBar(KeyLine):
    """As many of the keys in force as fit, and always the key for help."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Text:
        hints = {
            binding.key: hint(binding.key, plain(binding.description), self.app.get_key_display(binding))
            for _, binding, *_ in keys_in_force(self.screen)
            if binding.show
        }
        last, quit = hints.pop("question_mark", Text()) + " ", hints.pop("q", None)
        line = Text(" " if self.parent is self.screen else "")
        for each in hints.values():
            if line.cell_len + each.cell_len + 2 + last.cell_len <= self.size.width:
                line += each + "  "
        if quit and line.cell_len + quit.cell_len + 2 + last.cell_len <= self.size.width:
            last = quit + "  " + last
        return self.spread(line, last)
