"""classify."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Annotated

from typer import Argument, Exit, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.options import CLUSTER, RUNTIME, TABLE
from scenecli.errors import UsageError
from scenecli.results import as_json
from scenecli.results.classifying import Classification, Unreadable
from scenecli.wording import counted

SOME_UNREADABLE = 3
USUAL_TOP = 3


@command(TABLE, RUNTIME, CLUSTER)
def classify(
    call: Call,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files or folders; - reads paths from stdin.")],
    run: options.Run = None,
    top: Annotated[int | None, Option("--top", metavar="K", min=1, help="How many labels to give each photo.")] = None,
    dataset: options.Dataset = None,
    model: Annotated[str | None, Option("--model", metavar="FILE", help="An exported model; needs no store.")] = None,
    jsonl: Annotated[bool, Option("--jsonl", help="Stream one line of JSON per photo.")] = False,
) -> None:
    """Label new photos."""
    from scenecli.views.classifications import CSV_COLUMNS, classifications_view

    if jsonl and (call.json or call.csv):
        raise UsageError("Give only one of --json, --jsonl and --csv.")
    unreadable = []

    def watched(results: Iterable[Classification | Unreadable]) -> Iterator[Classification | Unreadable]:
        for result in results:
            if isinstance(result, Unreadable):
                unreadable.append(result)
            if (jsonl or call.csv) and sys.stdout.isatty():
                call.progress.clear()
            yield result

    files = _expanded(paths)
    results = watched(call.project.classify_each(files, run=run, top=top or USUAL_TOP, dataset=dataset, model=model))
    if jsonl:
        for result in results:
            print(json.dumps(as_json(result)), flush=True)
    elif call.csv:
        # Absolute paths keep the file a valid list for `add`, wherever it is saved.
        call.write_csv((vars(each) | {"path": os.path.abspath(each.path or "")} for each in results), CSV_COLUMNS)
    else:
        call.show(list(results), lambda listed: classifications_view(listed, every_guess=top is not None))
    if unreadable:
        call.progress.note(f"Could not read {counted(len(unreadable), 'file')}.")
        raise Exit(SOME_UNREADABLE)


def _expanded(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        yield from filter(None, (line.rstrip("\r\n") for line in sys.stdin)) if path == "-" else [path]
