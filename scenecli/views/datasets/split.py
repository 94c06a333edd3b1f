"""A new split in the terminal."""

from rich.console import Group, RenderableType

from scenecli.results.datasets import Resplit
from scenecli.views.datasets.add import balance_view
from scenecli.views.text import plain
from scenecli.wording import counted


def resplit_view(resplit: Resplit) -> RenderableType:
    return Group(
        balance_view(resplit), "", plain(f"{resplit.dataset}: {counted(resplit.moved, 'photo')} moved", "bold")
    )
