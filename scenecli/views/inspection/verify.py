"""Fast paths against their definitions, in the terminal."""

from rich.console import RenderableType

from scenecli.results.inspection import Verified
from scenecli.views.text import plain, table


def verified_view(verified: Verified) -> RenderableType:
    rows = [
        [
            each.check,
            each.measure,
            f"{each.value:.1e}",
            f"{each.tolerance:.0e}",
            plain("ok", "green") if each.passed else plain("FAILED", "bold red"),
        ]
        for each in verified.checks
    ]
    return table(["Check", "Measure", ">Found", ">Allowed", ">"], rows)
