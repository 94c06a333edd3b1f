"""The store's state in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.filesize import decimal

from scenecli.results.runs import Status
from scenecli.views.hints import hint
from scenecli.views.text import bar, facts, plain, table, whole
from scenecli.wording import counted
from store.records import Usage


def status_view(status: Status) -> RenderableType:
    holds = {"dataset": status.datasets, "photo": status.images, "run": status.runs, "evaluation": status.evaluations}
    rows = [
        ("Store", whole(f"{status.store}")),
        ("Format", plain(status.format)),
        ("Settings", whole(f"{status.config or 'no scenes.toml'}")),
        ("Holds", plain(", ".join(counted(count, noun) for noun, count in holds.items()))),
        ("Running", plain(counted(status.running_jobs, "job"))),
        ("On disk", plain(decimal(status.bytes))),
    ]
    if status.problems is not None:
        rows += [("Check", hint(problem, "red")) for problem in status.problems] or [("Check", plain("ok", "green"))]
    return Group(facts(rows), *(["", space_view(status.space)] if status.space else []))


def space_view(space: Sequence[Usage]) -> RenderableType:
    largest = max(each.bytes for each in space) or 1
    rows = [[each.what, each.items, decimal(each.bytes), bar(each.bytes / largest, 20, "cyan")] for each in space]
    return table(["What", ">Items", ">Size", ""], rows)
