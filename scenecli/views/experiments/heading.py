"""What a sweep and a repeat both say of themselves."""

from rich.text import Text

from scenecli.results.experiments import Repeat, Sweep
from scenecli.views.text import STATUS_STYLES, plain
from scenecli.wording import short_path


def heading(kind: str, result: Sweep | Repeat) -> list[tuple[str, Text]]:
    title = plain(result.name + (f" on {result.dataset}" if result.dataset else ""), "bold")
    status = [] if result.status == "finished" else [("Status", plain(result.status, STATUS_STYLES[result.status]))]
    return [(kind, title), *status]


def written(result: Sweep | Repeat) -> list[tuple[str, str]]:
    return [("Plot", short_path(result.out))] if result.out else []
