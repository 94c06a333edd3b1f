"""What every command gets: its project, and a way to print its result in the format that was asked for."""

import functools
import inspect
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

import typer

from scenecli.cli import options
from scenecli.errors import UsageError
from scenecli.results import as_json

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from scenecli.cli.progress import TerminalProgress
    from scenecli.project import Project
    from scenecli.sources.reading import ReadingFlags


@dataclass
class Session:
    """What lasts from one command to the next in the shell: open projects with their models, and what `use` chose."""

    store: str | None = None
    dataset: str | None = None
    run: int | None = None
    # The store that the command in hand named, for the commands that its error suggests.
    last_store: str | None = None
    # Where `cd -` goes.
    previous_folder: str | None = None
    projects: dict[tuple[Any, ...], "Project"] = field(default_factory=dict)

    def project(self, **flags: Any) -> "Project":
        """The one that these flags ask for, opened once."""
        from scenecli.project import Project

        given = {name: value for name, value in flags.items() if value is not None}
        given.setdefault("store", self.store)
        key = tuple(sorted(given.items()))
        project = self.projects[key] = self.projects.get(key) or Project(**given)
        project.pinned_dataset, project.pinned_run = self.dataset, self.run
        return project

    def move_to(self, folder: str) -> None:
        """Change the working folder. A store that was named stays in use. Within one project, so do the loaded models
        and what `use` chose."""
        from scenecli.project import Project

        old = self.project()
        os.chdir(folder)
        self.previous_folder = str(old.folder)
        if self.store or os.environ.get("SCENE_STORE"):
            self.store = str(old.store_path)
        new = Project(store=self.store)
        # The others were opened with flags, whose relative paths now mean something else.
        for project in self.projects.values():
            project.close()
        if new.store_path == old.store_path:
            old.folder, new = new.folder, old
        else:
            self.dataset = self.run = None
        self.projects = {(("store", self.store),): new}


class Call:
    """One invocation of a command."""

    def __init__(self, context: typer.Context, flags: dict[str, Any]) -> None:
        self.context = context
        self.session = context.ensure_object(Session)
        self.json: bool = flags.pop("json", False)
        self.csv: bool = flags.pop("csv", False)
        if self.json and self.csv:
            raise UsageError("Give --json or --csv, not both.")
        self.reading = cast("ReadingFlags", {name: flags.pop(name, None) for name in options.READING})
        if len({flags["store"], context.find_root().params.get("store")} - {None}) > 1:
            raise UsageError("--store is given twice, with different values. Give one.")
        self.store: str | None = self.session.store if flags["store"] is None else flags["store"]
        self.session.last_store = self.store
        self._project_flags = flags

    @functools.cached_property
    def progress(self) -> "TerminalProgress":
        from scenecli.cli.progress import TerminalProgress

        return TerminalProgress(console(stderr=True), self.store)

    @functools.cached_property
    def project(self) -> "Project":
        project = self.session.project(**self._project_flags)
        project.progress = self.progress
        return project

    def show(
        self,
        result: Any,
        view: "Callable[[Any], RenderableType]",
        rows: Iterable[Any] | None = None,
        columns: Sequence[str] | None = None,
    ) -> None:
        """Print `result` as JSON, as CSV (of `rows`, or else of the result's own items), or through `view`."""
        self.progress.clear()
        if self.json:
            sys.stdout.write(json.dumps(as_json(result)) + "\n")
        elif self.csv:
            self.write_csv(map(as_json, result if rows is None else rows), columns)
        else:
            self.print(view(result))

    def print(self, view: "RenderableType", stderr: bool = False) -> None:
        from scenecli.cli.printing import print_view

        print_view(console(stderr), view, self.store)

    def flags_again(self, *names: str) -> list[str]:
        """Those of these options that were given, as words for a command that is suggested next."""
        words: list[str] = []
        for option in self.context.command.params:
            given = self.context.params.get(option.name or "") if option.name in names else None
            if isinstance(given, bool):
                words += option.opts[:1] if given else option.secondary_opts[:1]
            elif given is not None:
                values = given if isinstance(given, list | tuple) else [given]
                words += [word for value in values for word in (option.opts[0], str(value))]
        return words

    def show_photos(
        self,
        result: Any,
        view: "Callable[[Any], RenderableType]",
        rows: Iterable[Mapping[str, Any]],
        columns: Sequence[str],
    ) -> None:
        """As `show`, for rows whose `label` may be a list of names."""
        rows = list(rows) if self.csv else []
        if any(isinstance(row["label"], list) for row in rows):
            from scenecli.documents.spreadsheet import with_label_sets

            rows, columns = with_label_sets(rows, columns)
        self.show(result, view, rows, columns)

    def say(self, result: Any, line: str) -> None:
        """As `show`, for a result whose view is one line."""
        from scenecli.views.hints import hint

        self.show(result, lambda _: hint(line))

    def write_csv(self, rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None) -> None:
        from scenecli.documents.spreadsheet import csv_lines
        from scenecli.wording import printable

        for line in csv_lines(rows, columns):
            sys.stdout.write(printable(line[:-1]) + "\n" if sys.stdout.isatty() else line)

    def finish(self) -> None:
        if "progress" in vars(self):
            self.progress.clear()
        if "project" in vars(self):
            self.session.dataset, self.session.run = self.project.pinned_dataset, self.project.pinned_run


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def command(*extras: Mapping[str, Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Turn a function whose first parameter is a `Call` into one for Typer, with --store and the `extras`: groups of
    flags from `options`."""
    shared = {name: annotation for group in (*extras, options.STORE) for name, annotation in group.items()}

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        def invoke(context: typer.Context, **arguments: Any) -> None:
            call = Call(context, {name: arguments.pop(name) for name in shared})
            try:
                function(call, **arguments)
            finally:
                call.finish()

        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = [
            inspect.Parameter("context", keyword, annotation=typer.Context),
            *(own.replace(kind=keyword) for own in list(inspect.signature(function).parameters.values())[1:]),
            *(inspect.Parameter(name, keyword, annotation=kind, default=_off(kind)) for name, kind in shared.items()),
        ]
        invoke.__name__, invoke.__doc__ = function.__name__.removesuffix("_"), function.__doc__
        invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return invoke

    return decorate


def _off(annotation: Any) -> bool | None:
    return False if annotation.__origin__ is bool else None
