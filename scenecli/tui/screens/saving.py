"""Classify's answers on disk: a list, folders of copies, or keywords. The last two say first what they will do."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from scenecli.documents.answers import answers_as_rows
from scenecli.documents.spreadsheet import csv_lines
from scenecli.outputs import output_path, writing_output
from scenecli.results.scoring import Classification, Unreadable
from scenecli.tui.launch import Launch
from scenecli.tui.project_app import ProjectApp
from scenecli.tui.screens.dialogs import Confirm, Prompt
from scenecli.tui.tally import tally
from scenecli.wording import counted, short_path, some

# The JSON of each photo that could be read.
Rows = list[dict[str, Any]]


def save_list(app: ProjectApp, results: Sequence[Classification | Unreadable]) -> None:
    def save(name: str) -> str:
        path = output_path(name and app.project.folder / os.path.expanduser(name), ".csv")
        with writing_output(path) as file:
            lines = csv_lines(*answers_as_rows(results, (), runners_up=True))
            file.writelines(line.encode(errors="surrogateescape") for line in lines)
        return f"Saved {counted(len(results), 'row')} to {short_path(str(path))}."

    prompt = Prompt("Save the answers as", "answers.csv", f"A CSV file, in {app.project.folder} unless you give a path")
    app.ask(prompt, lambda name: app.write(lambda: save(name), app.notify))


def sort_into_folders(app: ProjectApp, command: Sequence[str]) -> None:
    def chosen(name: str) -> None:
        def question(rows: Rows) -> list[str]:
            if not (going := [row for row in rows if row["action"] in ("copy", "move")]):
                return []
            asked = f"Put copies of {_photos(going)} into {name}? The originals stay as they are."
            return [asked, *tally(row["folder"] for row in going)]

        def report(rows: Rows) -> str:
            placed = [row for row in rows if row["action"] in ("copy", "move")]
            return f"Sorted {_photos(placed)} into {name}." if placed else f"Nothing new for {name}."

        _plan_then_do(app, "Sort into folders", [*command, f"--into={name}"], question, report)

    where = f"A folder, in {app.project.folder} unless you give a path. It gets a folder for each label."
    app.ask(Prompt("Copy the photos into", "sorted", where), chosen)


def write_keywords(app: ProjectApp, command: Sequence[str]) -> None:
    def question(rows: Rows) -> list[str]:
        if not (changing := [row for row in rows if row["action"] in ("create", "update")]):
            return []
        new = sum(row["action"] == "create" for row in changing)
        return [
            f"Write the keywords of {_photos(changing)} to XMP sidecars beside them ({new:,} new)? "
            "The photos are not changed.",
            *tally(keyword for row in changing for keyword in row["keywords"]),
            _not_written(rows),
        ]

    def report(rows: Rows) -> str:
        written = [row for row in rows if row["action"] in ("create", "update")]
        said = f"Wrote the keywords of {_photos(written)}." if written else "No sidecar needs to change."
        return f"{said} {_not_written(rows)}".strip()

    _plan_then_do(app, "Write keywords", [*command, "--xmp"], question, report)


def _plan_then_do(
    app: ProjectApp,
    title: str,
    command: Sequence[str],
    question: Callable[[Rows], list[str]],
    report: Callable[[Rows], str],
) -> None:
    """A dry run gives the `question`, which has no lines if there is nothing to do."""
    asker = app.screen

    def launch(flags: Sequence[str], then: Callable[[Rows], object]) -> None:
        def heard(launch: Launch, printed: list[Any]) -> None:
            for rows in printed:
                then([row for row in rows if "action" in row])

        app.launch([*command, *flags, "--json"], title.lower(), heard)

    def planned(rows: Rows) -> None:
        if not (lines := question(rows)):
            app.notify(report(rows))
        elif app.screen is not asker:
            # A question that sprang up on another screen could be answered by a key that was meant for that.
            app.notify("Nothing was written, since you left the screen before it could ask.", title=title)
        else:
            app.ask(Confirm(title, *lines), lambda _: launch([], lambda done: app.notify(report(done))))

    app.notify("Working out what that would write…", title=title, timeout=2)
    launch(["--dry-run"], planned)


def _photos(rows: Rows) -> str:
    return counted(len({row["path"] for row in rows}), "photo")


def _not_written(rows: Rows) -> str:
    doubtful = [row for row in rows if not row["keywords"]]
    reasons = [row["reason"] for row in rows if row["action"] == "skip"]
    notes = [f"Too doubtful for a keyword: {_photos(doubtful)}."] if doubtful else []
    return " ".join([*notes, f"Left alone: {some(reasons, 2)}."] if reasons else notes)
