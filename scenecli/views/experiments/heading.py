"""What a sweep and a repeat both say of themselves."""

from collections.abc import Iterable

from rich.text import Text

from scenecli.results.experiments import Repeat, Sweep
from scenecli.views.hints import hint
from scenecli.views.text import STATUS_STYLES, path_text, plain


def heading(kind: str, result: Sweep | Repeat) -> list[tuple[str, Text]]:
    title = plain(result.name + (f" on {result.dataset}" if result.dataset else ""), "bold")
    status = [] if result.status == "finished" else [("Status", plain(result.status, STATUS_STYLES[result.status]))]
    return [(kind, title), *status]


def with_hints(rows: Iterable[tuple[str, str]]) -> list[tuple[str, Text]]:
    """A failed run's error may suggest a command."""
    return [(name, hint(said)) for name, said in rows]


def written(result: Sweep | Repeat) -> list[tuple[str, Text]]:
    return [("Plot", path_text(result.out))] if result.out else []
