"""The store's state, and what was or would be removed, in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.filesize import decimal

from scenecli.results.datasets import Resplit
from scenecli.results.runs import Collected, Exported, Removal, Status
from scenecli.views.datasets.add import balance_view
from scenecli.views.text import bar, facts, plain, table
from scenecli.wording import counted, short_path, some
from store.records import Usage


def status_view(status: Status) -> RenderableType:
    holds = {"dataset": status.datasets, "photo": status.images, "run": status.runs, "evaluation": status.evaluations}
    rows = [
        ("Store", plain(f"{status.store} (format {status.format})")),
        ("Settings", plain(status.config or "no scenes.toml")),
        ("Holds", plain(", ".join(counted(count, noun) for noun, count in holds.items()))),
        ("Running", plain(counted(status.running_jobs, "job"))),
        ("On disk", plain(decimal(status.bytes))),
    ]
    if status.problems is not None:
        rows += [("Check", plain(problem, "red")) for problem in status.problems] or [("Check", plain("ok", "green"))]
    return Group(facts(rows), *(["", _space_view(status.space)] if status.space else []))


def removal_view(removal: Removal) -> RenderableType:
    kinds = {
        "run": list(map(str, removal.runs)),
        "sweep": removal.sweeps,
        "dataset": removal.datasets,
        "photo": list(map(short_path, removal.images)),
    }
    verb = "Removed" if removal.done else "To remove:"
    lines = [f"{verb} {counted(len(names), noun)} ({some(names, 10)})" for noun, names in kinds.items() if names]
    if removal.runs_kept:
        lines.append(f"Kept, and still able to classify: {counted(len(removal.runs_kept), 'run')}.")
    if removal.datasets or removal.images:
        lines.append("Only the store's labels and splits go. The files stay where they are.")
    return Group(*map(plain, lines))


def collected_view(collected: Collected) -> RenderableType:
    if not collected.unused:
        return plain("Nothing is unused.")
    if collected.done:
        return plain(f"Freed {decimal(collected.bytes)}.")
    return Group(_space_view(collected.unused), plain(f"To free: {decimal(collected.bytes)}, which no run uses."))


def resplit_view(resplit: Resplit) -> RenderableType:
    return Group(
        balance_view(resplit), "", plain(f"{resplit.dataset}: {counted(resplit.moved, 'photo')} moved", "bold")
    )


def exported_view(exported: Exported) -> RenderableType:
    files = some([short_path(file) for file in exported.files], 12)
    return plain(f"Run {exported.run} is written to {files} ({decimal(exported.bytes)}).")


def _space_view(space: Sequence[Usage]) -> RenderableType:
    largest = max(each.bytes for each in space) or 1
    rows = [[each.what, each.items, decimal(each.bytes), bar(each.bytes / largest, 20, "cyan")] for each in space]
    return table(["What", ">Items", ">Size", ""], rows)
