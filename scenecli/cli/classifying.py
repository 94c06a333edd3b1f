"""classify."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.options import CLUSTER, RUNTIME, TABLE
from scenecli.errors import UsageError
from scenecli.results import as_json
from scenecli.results.scoring import USUAL_TOP, Classification, Unreadable
from scenecli.wording import counted

if TYPE_CHECKING:
    from scenecli.project.classifying import ModelChoice

SOME_UNREADABLE = 3
_SORTING: dict[str, Any] = {"rich_help_panel": "Sorting into folders"}


@command(TABLE, RUNTIME, CLUSTER)
def classify(
    call: Call,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files or folders; - reads paths from stdin.")],
    run: options.Run = None,
    top: Annotated[int | None, Option("--top", metavar="K", min=1, help="How many labels to give each photo.")] = None,
    dataset: options.Dataset = None,
    model: Annotated[str | None, Option("--model", metavar="FILE", help="An exported model; needs no store.")] = None,
    labels: Annotated[
        str | None, Option("--labels", metavar="A,B,C", help="Choose among these words; needs no training.")
    ] = None,
    prompt: Annotated[
        str | None, Option("--prompt", metavar="TEXT", help="The sentence that each of --labels is put in, at {}.")
    ] = None,
    no_unfamiliar: Annotated[bool, Option("--no-unfamiliar", help="Call no photo unknown.")] = False,
    into: Annotated[
        str | None, Option("--into", metavar="DIR", help="Copy the photos here, one folder per label.", **_SORTING)
    ] = None,
    link: Annotated[bool, Option("--link", help="Make symbolic links in place of copies.", **_SORTING)] = False,
    min_confidence: Annotated[
        float | None, Option("--min-confidence", metavar="P", help="Set apart photos under this, 0 to 1.", **_SORTING)
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say where each photo would go.", **_SORTING)] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Stream one line of JSON per photo.")] = False,
) -> None:
    """Label new photos."""
    from scenecli.views.scoring.classify import CSV_COLUMNS, classifications_view, placed_view

    if jsonl and (call.json or call.csv):
        raise UsageError("Give only one of --json, --jsonl and --csv.")
    if into is None and (link or dry_run or min_confidence is not None):
        raise UsageError("--link, --min-confidence and --dry-run go with --into DIR.")
    unreadable = []

    def watched(results: Iterable[Classification | Unreadable]) -> Iterator[Classification | Unreadable]:
        for result in results:
            if isinstance(result, Unreadable):
                unreadable.append(result)
            if (jsonl or call.csv) and sys.stdout.isatty():
                call.progress.clear()
            yield result

    files, project, guesses = with_stdin(paths), call.project, top or USUAL_TOP
    choice: ModelChoice = {"run": run, "dataset": dataset, "model": model, "labels": labels, "prompt": prompt}
    choice["unfamiliar"] = not no_unfamiliar
    results = watched(
        project.classify_each(files, top=guesses, **choice)
        if into is None
        else project.classify_into(
            files, into, link=link, min_confidence=min_confidence, dry_run=dry_run, top=guesses, **choice
        )
    )
    if jsonl:
        for result in results:
            print(json.dumps(as_json(result)), flush=True)
    elif call.csv:
        call.write_csv(map(_csv_row, results), CSV_COLUMNS + (() if into is None else ("destination", "action")))
    elif into is None:
        call.show(list(results), lambda listed: classifications_view(listed, every_guess=top is not None))
    else:
        call.show(list(results), lambda listed: placed_view(listed, into, dry_run))
    if unreadable:
        call.progress.note(f"Could not read {counted(len(unreadable), 'file')}.")
        raise Exit(SOME_UNREADABLE)


def _csv_row(result: Classification | Unreadable) -> dict[str, Any]:
    """A row of a list for `add`: its path holds wherever the file is saved, and its label is marked as a guess."""
    return vars(result) | {"path": os.path.abspath(result.path or ""), "label_origin": result.label and "suggested"}


def with_stdin(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        yield from filter(None, (line.rstrip("\r\n") for line in sys.stdin)) if path == "-" else [path]
