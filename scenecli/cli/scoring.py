"""evaluate, mistakes, compare and classify."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.exit_status import NOT_SHOWN, SOME_UNREADABLE
from scenecli.cli.options import CLUSTER, READING, RUNTIME, TABLE, with_stdin
from scenecli.errors import UsageError
from scenecli.results import as_json
from scenecli.results.scoring import USUAL_TOP, Classification, Tagged, Unreadable
from scenecli.wording import counted

if TYPE_CHECKING:
    from scenecli.project.scoring import ModelChoice

MISTAKE_COLUMNS = ("path", "true", "predicted", "confidence", "unfamiliar", "run")
USUAL_MISTAKES = 40
KeepDuplicates = Annotated[
    bool, Option("--keep-duplicates", help="Count photos that the model has seen, and their relatives.")
]
On = Annotated[str | None, Option("--on", metavar="SOURCE", help="Score these photos; nothing is added.")]
_SORTING: dict[str, Any] = {"rich_help_panel": "Folders and keywords"}


@command(TABLE, READING, RUNTIME, CLUSTER)
def evaluate(
    call: Call,
    run: options.RunArgument = None,
    split: options.Split = None,
    on: Annotated[str | None, Option("--on", metavar="SOURCE", help="Score these photos; nothing is added.")] = None,
    keep_duplicates: KeepDuplicates = False,
    dataset: options.Dataset = None,
    named_run: options.Run = None,
) -> None:
    """Score a model: accuracy by class, and its confusions."""
    from scenecli.views.scoring.evaluate import evaluation_view

    if len({run, named_run} - {None}) > 1:
        raise UsageError("Name the run once: as the argument, or with --run.")
    result = call.project.evaluate(
        run or named_run, split=split, on=on, keep_duplicates=keep_duplicates, dataset=dataset, **call.reading
    )
    photo_flags = call.flags_again("split", "on", "keep_duplicates", *READING)
    call.show(result, partial(evaluation_view, photo_flags=photo_flags), result.per_class)


@command(TABLE, READING, RUNTIME)
def mistakes(
    call: Call,
    run: options.RunArgument = None,
    true: Annotated[str | None, Option("--true", "--class", metavar="CLASS", help="Only photos of this class.")] = None,
    predicted: Annotated[str | None, Option(metavar="CLASS", help="Only photos taken for this class.")] = None,
    limit: Annotated[
        int | None, Option("--limit", "-n", metavar="N", min=1, help=f"The first N; {USUAL_MISTAKES} on a terminal.")
    ] = None,
    split: options.Split = None,
    on: On = None,
    keep_duplicates: KeepDuplicates = False,
    dataset: options.Dataset = None,
) -> None:
    """List the misclassified photos, most confident first."""
    from scenecli.documents.captions import run_title
    from scenecli.views.scoring.mistakes import mistake_row, mistakes_view

    if run and call.project.experiment_kinds().get(run) == "repeat":
        multi_label = call.project.experiment(run).multi_label
    else:
        shown = call.project.show(run, dataset=dataset)
        call.progress.note(f"Run {run_title(shown)}")
        run, multi_label = str(shown.run), shown.multi_label
    found = call.project.mistakes(
        run,
        true=true,
        predicted=predicted,
        split=split,
        on=on,
        keep_duplicates=keep_duplicates,
        dataset=dataset,
        **call.reading,
    )
    most = limit or (USUAL_MISTAKES if sys.stdout.isatty() else None)
    columns = (*MISTAKE_COLUMNS, "missed", "extra") if multi_label else MISTAKE_COLUMNS
    rows = map(mistake_row, found[:limit])
    call.show(found[:limit], lambda _: mistakes_view(found, most), rows, columns)


@command(TABLE, READING, RUNTIME)
def compare(
    call: Call,
    runs: Annotated[list[str], Argument(metavar="RUN...", help="Two or more. The first is the baseline.")],
    split: options.Split = None,
    on: On = None,
    no_worse_than: Annotated[
        float | None, Option(metavar="POINTS", help="Exit with 4 unless each run is shown to be this near the first.")
    ] = None,
) -> None:
    """Compare runs, and say whether the difference could be chance."""
    from scenecli.views.scoring.compare import comparison_view

    result = call.project.compare(runs, split=split, on=on, no_worse_than=no_worse_than, **call.reading)
    titles = [f"run {run.run}" for run in result.runs]
    rows = (
        {"class": row.class_, "images": row.images, **dict(zip(titles, row.figures, strict=True))}
        for row in result.per_class
    )
    call.show(result, comparison_view, rows)
    if not all(gate.passed for gate in result.gates):
        raise Exit(NOT_SHOWN)


@command(TABLE, RUNTIME, CLUSTER)
def classify(
    call: Call,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files or folders; - reads paths from stdin.")],
    run: options.Run = None,
    top: Annotated[int | None, Option("--top", metavar="K", min=1, help="How many labels to give each photo.")] = None,
    dataset: options.Dataset = None,
    model: Annotated[str | None, Option("--model", metavar="FILE", help="An exported model; needs no store.")] = None,
    builtin: Annotated[bool, Option("--builtin", help="Name the built-in scenes, even if there is a model.")] = False,
    labels: Annotated[
        str | None, Option("--labels", metavar="A,B,C", help="Choose among these words; needs no training.")
    ] = None,
    labels_file: Annotated[
        str | None, Option("--labels-file", metavar="FILE", help="The same, from a file with one label a line.")
    ] = None,
    method: options.TextMethod = None,
    prompt: Annotated[
        str | None, Option("--prompt", metavar="TEXT", help="The sentence that each label is put in, at {}.")
    ] = None,
    no_unfamiliar: Annotated[bool, Option("--no-unfamiliar", help="Call no photo unknown.")] = False,
    min_confidence: Annotated[
        float | None,
        Option(
            "--min-confidence",
            metavar="P",
            parser=options.fraction,
            help="Accept no answer under this, such as 80% or 0.8.",
        ),
    ] = None,
    into: Annotated[
        str | None, Option("--into", metavar="DIR", help="Copy the photos here, one folder per label.", **_SORTING)
    ] = None,
    link: Annotated[bool, Option("--link", help="Make symbolic links in place of copies.", **_SORTING)] = False,
    xmp: Annotated[bool, Option("--xmp", help="Write the labels to XMP sidecars, as keywords.", **_SORTING)] = False,
    exiftool_args: Annotated[
        str | None,
        Option("--exiftool-args", metavar="FILE", help="Also write ExifTool's arguments to embed them.", **_SORTING),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would be written.", **_SORTING)] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Stream one line of JSON per photo.")] = False,
) -> None:
    """Label photos, with your model or with the built-in scenes."""
    from scenecli.documents.answers import answers_as_rows
    from scenecli.views.scoring.classify import classifications_view, placed_view
    from scenecli.views.scoring.keywords import tagged_view

    if jsonl and (call.json or call.csv):
        raise UsageError("Give only one of --json, --jsonl and --csv.")
    if xmp and into is not None:
        raise UsageError("Give --into or --xmp, not both.")
    if exiftool_args is not None and not xmp:
        raise UsageError("--exiftool-args goes with --xmp.")
    if into is None and (link or (dry_run and not xmp)):
        raise UsageError("--link and --dry-run go with --into DIR. --dry-run also goes with --xmp.")
    if labels is not None:
        _check_quoted(labels, paths)
    unreadable, left_alone = [], []

    def watched(results: Iterable[Classification | Unreadable]) -> Iterator[Classification | Unreadable]:
        for result in results:
            if isinstance(result, Unreadable):
                unreadable.append(result)
            elif isinstance(result, Tagged) and result.action == "skip":
                left_alone.append(result)
            if (jsonl or call.csv) and sys.stdout.isatty():
                call.progress.clear()
            yield result

    files, project, guesses = with_stdin(paths), call.project, top or USUAL_TOP
    choice: ModelChoice = {
        "run": run,
        "dataset": dataset,
        "model": model,
        "builtin": builtin,
        "labels": labels,
        "labels_file": labels_file,
        "prompt": prompt,
        "method": method,
        "unfamiliar": not no_unfamiliar,
        "min_confidence": min_confidence,
    }
    if xmp:
        tagged = project.classify_to_sidecars(
            files, exiftool_args=exiftool_args, dry_run=dry_run, top=guesses, **choice
        )
        results = watched(tagged)
    elif into is not None:
        results = watched(project.classify_into(files, into, link=link, dry_run=dry_run, top=guesses, **choice))
    else:
        results = watched(project.classify_each(files, top=guesses, **choice))
    if jsonl:
        for result in results:
            print(json.dumps(as_json(result)), flush=True)
    elif call.csv:
        placed = ("action", "reason") if xmp else () if into is None else ("destination", "action")
        call.write_csv(*answers_as_rows(results, placed, runners_up=top is not None))
    elif xmp:
        call.show(list(results), lambda listed: tagged_view(listed, dry_run))
    elif into is None:
        call.show(list(results), lambda listed: classifications_view(listed, every_guess=top is not None))
    else:
        call.show(list(results), lambda listed: placed_view(listed, into, dry_run))
    if unreadable:
        call.progress.note(f"Could not read {counted(len(unreadable), 'file')}.")
    if unreadable or left_alone:
        raise Exit(SOME_UNREADABLE)


def _check_quoted(labels: str, paths: list[str]) -> None:
    """A shell cuts `--labels kitchen, desert` at the space, and the rest arrives as paths."""
    absent = [path for path in paths if path != "-" and not os.path.lexists(os.path.expanduser(path))]
    if absent and (labels.endswith(",") or "," not in labels or any("," in path for path in absent)):
        raise UsageError(
            f'There is no file {absent[0]}. Put quotes around labels that have spaces: --labels "kitchen, living room"'
        )
