"""What `?` shows: what the screen is for, and the keys that are in force."""

from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from textual.binding import Binding
from textual.screen import Screen

from scenecli.tui.widgets.bars import keys_in_force
from scenecli.tui.widgets.cells import Cells
from scenecli.views.text import plain

MOVING = [("↑↓←→", "move; also k j h l"), ("g G", "first, last"), ("pgup pgdn", "a page at a time")]


def help_view(screen: Screen[Any]) -> RenderableType:
    moves = {each.action for each in Binding.make_bindings([*Cells.BINDINGS, *Cells.SIDEWAYS])} - {"choose"}
    here, everywhere = [], []
    for node, binding, *_ in keys_in_force(screen):
        row = (screen.app.get_key_display(binding), binding.tooltip or binding.description)
        if node is not screen.app and binding.action not in moves:
            here.append(row)
        elif node is screen.app and not binding.action.startswith("go("):
            everywhere.append(row)
    columns = [_keys("Here", here), _keys("Everywhere", [("1–6", "go to a screen"), *MOVING, *everywhere])]
    both = Table.grid(padding=(0, 3))
    both.add_row(*columns)
    about = plain(" ".join((screen.HELP or "").split()))
    return Group(about, "", both if screen.size.width >= 70 else Group(columns[0], "", columns[1]))


def _keys(title: str, rows: list[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_row("", plain(title, "dim"))
    for key, does in rows:
        table.add_row(plain(key, "bold yellow"), plain(does))
    return table
