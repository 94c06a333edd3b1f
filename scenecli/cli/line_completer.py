"""Completion of a half-typed line in the shell."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from scenecli import command_line
from scenecli.cli.completion import BUILT_IN, Asked, Candidate, candidates
from scenecli.cli.partial_line import command_first, flags_of, split_typed, value_asked
from scenecli.wording import printable

if TYPE_CHECKING:
    from scenecli.project import Project


class LineCompleter(Completer):
    def __init__(self, commands: dict[str, Any], project: Callable[..., "Project"]) -> None:
        self._commands = commands
        self._project = project

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        words, typed, raw = split_typed(document.text_before_cursor)
        for value, about in self._candidates(command_first(words[1:] if words[:1] == ["scene"] else words), typed):
            shown = printable(value[value.replace(os.sep, "/").rstrip("/").rfind("/") + 1 :])
            yield Completion(_escaped(value), -len(raw), display=shown, display_meta=printable(about))

    def _candidates(self, words: Sequence[str], typed: str) -> list[Candidate]:
        if not words or words == ["help"]:
            listed = {name: (each.help or "").partition("\n")[0] for name, each in self._commands.items()} | BUILT_IN
            return [(name, about) for name, about in listed.items() if name.startswith(typed)]
        if words[0] == "use":
            kinds = {"use": ["DATASET", "RUN"], "use dataset": ["DATASET"], "use run": ["RUN"]}.get(" ".join(words), [])
            return [each for kind in kinds for each in candidates(Asked("use", "", kind, typed, {}), self._project())]
        if words[0] == "ls":
            return _paths(typed)
        if words == ["cd"]:
            return _folders(typed)
        if words[0] not in self._commands:
            return []

        if (asked := value_asked(self._commands, words, typed)) is None:
            flags = flags_of(self._commands[words[0]]) if typed.startswith("-") else {}
            return [
                (flag, each.help or "")
                for flag, each in flags.items()
                if flag.startswith("--") and flag.startswith(typed)
            ]
        if asked.metavar == "DIR":
            return _folders(typed)
        found = candidates(asked, self._project(store=asked.given.get("store")))
        return found + _paths(typed) if asked.takes_paths else found


def _escaped(value: str) -> str:
    """So that typing can go on after a folder's name: with backslashes, or on Windows with its quote left open."""
    if command_line.WINDOWS:
        quoted = command_line.quote(value)
        return quoted.removesuffix('"') if value.endswith("/") else quoted
    return "".join(f"\\{letter}" if letter in " \t'\"\\#" else letter for letter in value)


def _paths(typed: str) -> list[Candidate]:
    found = PathCompleter(expanduser=True).get_completions(Document(typed), CompleteEvent())
    hidden_too = os.path.basename(typed).startswith(".")
    return [
        (typed + each.text + ("/" if each.display_text.endswith("/") else ""), "")
        for each in found
        if hidden_too or not each.display_text.startswith(".")
    ]


def _folders(typed: str) -> list[Candidate]:
    return [(path, about) for path, about in _paths(typed) if path.endswith("/")]
