"""Write docs/api.md from the Python API's own signatures, docstrings and comments: python scripts/api_reference.py"""

import ast
import dataclasses
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, get_args

import scenecli
from scenecli.model.model import Model
from scenecli.project.scoring import ModelChoice
from scenecli.results.label_sets import MultiLabelEvaluation
from scenecli.results.scoring import Classification, Evaluation, Guess, Unreadable
from scenecli.results.training import Extracted, Trained
from scenecli.sources.reading import ReadingFlags

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
WIDTH = 116
# The results that most programs read. Of the others, only the fields are named.
EXPLAINED = (Classification, Guess, Unreadable, Trained, Evaluation, MultiLabelEvaluation, Extracted)

PREFACE = """\
# Python reference

`scripts/api_reference.py` makes this page from the docstrings. Begin with the [guide](python.md). An argument that is
not explained here means what the [flag](commands.md) of that name does.

- A `PathLike` is a path, as text or a `Path`. `Paths` is one or several.
- A `Photo` is a path, bytes, a binary file, a Pillow image or an [array](python.md#photos-in-memory). `Photos` is one
  or several.
- A `Table` is a [data frame](python.md#training-on-a-table), a dict of columns, or a list of paths or of
  (path, label) pairs.
- A `RunName` is a run's id, name or tag. Left out, the run and the dataset are the
  [current ones](scripting.md#which-dataset-and-run)."""


def parsed(thing: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def signature(function: Callable[..., Any], name: str) -> str:
    """As it is written in the source, where types have their short names."""
    node = parsed(function)
    arguments = re.sub(r"^self(, )?", "", ast.unparse(node.args))
    arguments = re.sub(r"Unpack\[(\w+)\]", r"\1", re.sub(r"(?<=\S)=", " = ", arguments))
    result = ast.unparse(node.returns).strip("'")
    # Lines break only between arguments.
    text = f"{name}({arguments})" + ("" if result == "None" else f" -> {result}")
    joined = re.sub(r" (?!\*|\w+: )", "\0", text)
    return textwrap.fill(joined, WIDTH, subsequent_indent="    ", break_long_words=False).replace("\0", " ")


def entry(function: Callable[..., Any], name: str) -> str:
    if not function.__doc__:
        raise SystemExit(f"{name} has no docstring.")
    return f"### `{name}`\n\n```text\n{signature(function, name)}\n```\n\n{inspect.getdoc(function)}"


def methods(kind: type) -> dict[str, Callable[..., Any]]:
    """The API is what has its arguments checked."""
    return {name: member for name, member in vars(kind).items() if getattr(member, "is_checked", False)}


def comments(kind: type) -> dict[str, str]:
    """Its own fields, each with the comment above it."""
    lines = inspect.getsource(kind).splitlines()
    found = {}
    for node in parsed(kind).body:
        if isinstance(node, ast.AnnAssign) and "InitVar" not in ast.unparse(node.annotation):
            above = takewhile(lambda line: line.startswith("#"), map(str.strip, reversed(lines[: node.lineno - 1])))
            found[node.target.id] = " ".join(line.removeprefix("# ") for line in reversed(list(above)))
    return found


def names(kind: type) -> str:
    inherited = [f"Those of `{base.__name__}`" for base in kind.__bases__ if dataclasses.is_dataclass(base)]
    return ", ".join([*inherited, *(f"`{name}`" for name in comments(kind))])


def record(kind: type) -> str:
    properties = {name: member.__doc__ for name, member in vars(kind).items() if isinstance(member, property)}
    notes = "\n".join(f"- `{name}`: {text}" for name, text in (comments(kind) | properties).items() if text)
    parts = [f"### `{kind.__name__}`", textwrap.fill(f"{names(kind)}.", WIDTH), ast.get_docstring(parsed(kind)), notes]
    return "\n\n".join(filter(None, parts))


def results_in(kind: Any) -> Iterator[type]:
    """The dataclasses of `scenecli.results` that a type names, and those that they hold."""
    for inner in get_args(kind):
        yield from results_in(inner)
    if dataclasses.is_dataclass(kind) and kind.__module__.startswith("scenecli.results"):
        yield kind
        for field in dataclasses.fields(kind):
            yield from results_in(field.type)


def reference() -> str:
    subjects = scenecli.Project.__bases__
    common = methods(subjects[0].__bases__[0])
    sections = [PREFACE, "## Opening a project", entry(common.pop("__init__"), "Project")]
    sections += [entry(function, name) for name, function in common.items()]
    returned = []
    for subject in subjects:
        sections.append(f"## {subject.__name__}")
        for name, function in methods(subject).items():
            sections.append(entry(function, name))
            returned += results_in(function.__annotations__["return"])
    sections += ["## A model without a project", entry(scenecli.load, "scenecli.load"), inspect.getdoc(Model)]
    sections += [entry(function, f"Model.{name}") for name, function in methods(Model).items()]
    sections += ["## Shared keywords", record(ModelChoice), record(ReadingFlags)]
    sections += ["## Progress", inspect.getdoc(scenecli.Progress)]
    reports = {name: member for name, member in vars(scenecli.Progress).items() if inspect.isfunction(member)}
    sections.append("\n".join(f"- `{signature(each, name)}`: {each.__doc__}" for name, each in reports.items()))
    errors = (scenecli.SceneError, scenecli.UsageError, scenecli.WrongType, scenecli.StoreError)
    sections += ["## Errors", "\n".join(f"- `{each.__name__}`: {each.__doc__}" for each in errors)]
    sections += ["## Results", *map(record, EXPLAINED), "### Other results"]
    others = sorted(set(returned) - set(EXPLAINED), key=lambda kind: kind.__name__)
    rows = (f"| `{kind.__name__}` | {names(kind)} |" for kind in others)
    sections.append("\n".join(["| Result | Fields |", "| --- | --- |", *rows]))
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
