"""Runs, as the rows of a picker."""

from collections.abc import Iterable

from scenecli.documents.captions import run_title
from scenecli.results.runs import RunSummary
from scenecli.tui.screens.dialogs import Choice
from scenecli.tui.widgets.run_columns import names
from scenecli.wording import score


def run_choices(runs: Iterable[RunSummary]) -> list[Choice[int]]:
    finished = (run for run in runs if run.status == "finished")
    return [Choice(run.run, f"{run_title(run)} {names(run)}", validation_of(run)) for run in finished]


def validation_of(run: RunSummary) -> str:
    return score(run.validation_accuracy, run.validation_images) + (" exact match" if run.multi_label else "")
