"""What was or would be freed, in the terminal."""

from rich.console import Group, RenderableType
from rich.filesize import decimal

from scenecli.results.runs import Collected
from scenecli.views.runs.status import space_view
from scenecli.views.text import plain


def collected_view(collected: Collected) -> RenderableType:
    if not collected.unused:
        return plain("Nothing is unused.")
    if collected.done:
        return plain(f"Freed {decimal(collected.bytes)}.")
    return Group(space_view(collected.unused), plain(f"To free: {decimal(collected.bytes)}, which no run uses."))
